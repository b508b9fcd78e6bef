//! Playing: the controls of the caller's avatar, other than its verbs.

use std::time::Duration;

use axum::Json;
use axum::extract::Path;
use dee_brain::{Aim, HeadlessPlayer, MAX_PRESS, Target};
use dee_model::ids::EntityId;
use dee_model::input::Controls;
use dee_model::interface::PlayerRefusal;
use dee_model::space::{Vector, in_range};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::play::{Me, Outcome, declared_verb, play, sighted};
use crate::hypermedia::Linked;
use crate::problem::{Problem, Result};
use crate::state::{Players, Routes, Who};

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(walk))
        .routes(routes!(move_along))
        .routes(routes!(steer))
        .routes(routes!(hold_mode, release_mode))
        .routes(routes!(set_aim, clear_aim))
        .routes(routes!(press_verb))
}

/// Works the controls once any earlier request has let go of them.
async fn control(
    players: Players,
    who: Who,
    action: impl FnOnce(&HeadlessPlayer) -> Result<()> + Send + 'static,
) -> Outcome {
    let _walking = players.lock_walking(&who).await?;
    play(players, who, action).await
}

fn refused(PlayerRefusal(reason): PlayerRefusal) -> Problem {
    Problem::conflict(reason)
}

fn duration(seconds: f64) -> Result<Duration> {
    let duration = Duration::try_from_secs_f64(seconds).ok().filter(|it| *it <= MAX_PRESS);
    duration.ok_or_else(|| Problem::invalid(format!("`seconds` must be from 0 to {}", MAX_PRESS.as_secs())))
}

fn vector(name: &str, given: [f64; 3]) -> Result<Vector> {
    let vector = Some(Vector::from(given)).filter(|it| in_range(*it));
    vector.ok_or_else(|| Problem::invalid(format!("`{name}` is larger than any world")))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Walk {
    to: Goal,
}

/// An entity's id, or a position.
#[derive(Deserialize, ToSchema)]
#[serde(untagged)]
enum Goal {
    Entity(u64),
    Position([f64; 3]),
}

/// Walk, by a path round obstacles, or swim, ride or drive there. The reply comes on arrival.
#[utoipa::path(post, path = "/api/me/walks", request_body = Walk, security(("bearer" = ["player"])),
    responses((status = OK, body = Linked<Me>)))]
async fn walk(players: Players, who: Who, Json(Walk { to }): Json<Walk>) -> Outcome {
    control(players, who, move |player| {
        let target = match to {
            Goal::Entity(id) => Target::Entity(sighted(player, id)?.entity),
            Goal::Position(position) => Target::Position(reachable(player, position.into())?),
        };
        player.go_to(target).then_some(()).ok_or_else(|| Problem::conflict("There is no way there."))
    })
    .await
}

fn reachable(player: &HeadlessPlayer, goal: Vector) -> Result<Vector> {
    let in_view =
        player.with(|it, _| Some((goal - it.movement()?.position).norm() <= it.world()?.view_distance));
    let fits = in_range(goal) && in_view == Some(true);
    fits.then_some(goal).ok_or_else(|| Problem::conflict("That is further than you can see."))
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct Move {
    /// In world axes. A length of 1 or more is full speed. Its y swims or flies up or down.
    direction: [f64; 3],
    /// Whether to begin with a jump.
    jump: bool,
    #[schema(minimum = 0, maximum = 30)]
    seconds: f64,
}

/// Press straight along a direction for a time, to jump, dive, rise or climb. The reply comes afterwards.
#[utoipa::path(post, path = "/api/me/moves", request_body = Move, security(("bearer" = ["player"])),
    responses((status = OK, body = Linked<Me>)))]
async fn move_along(
    players: Players,
    who: Who,
    Json(Move { direction, jump, seconds }): Json<Move>,
) -> Outcome {
    let (direction, duration) = (vector("direction", direction)?, duration(seconds)?);
    control(players, who, move |player| player.move_for(direction, jump, duration).map_err(refused)).await
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct Steering {
    /// Forward, or else braking and then back.
    #[schema(minimum = -1, maximum = 1)]
    throttle: f64,
    /// To the left.
    #[schema(minimum = -1, maximum = 1)]
    turn: f64,
    /// Upward.
    #[schema(minimum = -1, maximum = 1)]
    lift: f64,
    #[schema(minimum = 0, maximum = 30)]
    seconds: f64,
}

/// Work the controls of the vehicle or the mount that the avatar steers, for a time. The reply comes afterwards.
#[utoipa::path(post, path = "/api/me/steering", request_body = Steering, security(("bearer" = ["player"])),
    responses((status = OK, body = Linked<Me>)))]
async fn steer(players: Players, who: Who, Json(steering): Json<Steering>) -> Outcome {
    let Steering { throttle, turn, lift, seconds } = steering;
    if [throttle, turn, lift].iter().any(|it| it.abs() > 1.0) {
        return Err(Problem::invalid("`throttle`, `turn` and `lift` must each be from -1 to 1"));
    }
    let (controls, duration) = (Controls::new(throttle, turn, lift), duration(seconds)?);
    control(players, who, move |player| player.steer_for(controls, duration).map_err(refused)).await
}

/// Hold one of the modes of the avatar or of its mount, such as sprinting, until it is released.
#[utoipa::path(put, path = "/api/me/modes/{name}", params(("name" = String, Path)),
    security(("bearer" = ["player"])), responses((status = OK, body = Linked<Me>)))]
async fn hold_mode(players: Players, who: Who, Path(name): Path<String>) -> Outcome {
    control(players, who, move |player| player.set_mode(&name, true).map_err(refused)).await
}

/// Release a mode.
#[utoipa::path(delete, path = "/api/me/modes/{name}", params(("name" = String, Path)),
    security(("bearer" = ["player"])), responses((status = OK, body = Linked<Me>)))]
async fn release_mode(players: Players, who: Who, Path(name): Path<String>) -> Outcome {
    control(players, who, move |player| player.set_mode(&name, false).map_err(refused)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Aiming {
    at: Goal,
}

/// Aim at something. Aimed verbs that are given no `aim` go toward it, and an avatar that faces its aim turns to it.
#[utoipa::path(put, path = "/api/me/aim", request_body = Aiming, security(("bearer" = ["player"])),
    responses((status = OK, body = Linked<Me>)))]
async fn set_aim(players: Players, who: Who, Json(Aiming { at }): Json<Aiming>) -> Outcome {
    control(players, who, move |player| {
        player.set_aim(Some(Aim::At(match at {
            Goal::Entity(id) => Target::Entity(sighted(player, id)?.entity),
            Goal::Position(position) => Target::Position(vector("at", position)?),
        })));
        Ok(())
    })
    .await
}

/// Stop aiming, so that aimed verbs go the way that the avatar faces.
#[utoipa::path(delete, path = "/api/me/aim", security(("bearer" = ["player"])),
    responses((status = OK, body = Linked<Me>)))]
async fn clear_aim(players: Players, who: Who) -> Outcome {
    control(players, who, |player| {
        player.set_aim(None);
        Ok(())
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Press {
    entity: u64,
    verb: String,
}

/// Press the key of a held verb, such as a bow's. The server times it from now until that verb is used.
#[utoipa::path(post, path = "/api/me/presses", request_body = Press, security(("bearer" = ["player"])),
    responses((status = OK, body = Linked<Me>)))]
async fn press_verb(players: Players, who: Who, Json(Press { entity, verb }): Json<Press>) -> Outcome {
    play(players, who, move |player| {
        player.with(|replica, _| {
            let target = EntityId(entity);
            let is_held = declared_verb(replica, target, &verb)?.hold;
            is_held
                .then(|| replica.press(target, &verb))
                .ok_or_else(|| Problem::conflict("That verb is not held."))
        })
    })
    .await
}
