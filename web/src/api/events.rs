//! Changes, as server-sent events.
//!
//! Each stream looks for news only when its last has been taken, so a slow reader costs the world less, not more.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::{Path, Query};
use axum::response::sse::{self, KeepAlive, Sse};
use dee_protocol::console::{Ask, Rank};
use dee_protocol::operator::RulesCommand;
use futures_util::{Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tokio::sync::OwnedSemaphorePermit;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::debugging::Line;
use super::entities::get_entity;
use super::{Routes, Who};
use crate::Shared;
use crate::problem::{Problem, Result};
use crate::world::{answer, told};

/// Past this, another stream is refused.
pub(crate) const MAX_STREAMS: usize = 64;
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub(super) fn operations() -> Routes {
    Routes::new().routes(routes!(stream_events))
}

/// The data of one event.
#[derive(Serialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Event {
    /// The live content version, at first and whenever it changes.
    Version { version: u64 },
    /// A line for the caller's avatar, while that is in the world through this API.
    Message { text: String },
    /// For a designer: a new line of the rules' log.
    Log { line: Line },
    /// The entity asked for, as `/api/entities/{id}` gives it, at first and whenever it changes.
    Entity { entity: Json },
    /// Why the stream ends.
    End { detail: String },
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Watched {
    /// An entity to follow.
    entity: Option<u64>,
}

/// What one stream has said so far.
struct Reader {
    app: Shared,
    who: Who,
    entity: Option<(u64, Json)>,
    version: Option<u64>,
    message: u64,
    line: Option<u64>,
    _place: OwnedSemaphorePermit,
}

impl Reader {
    async fn news(&mut self) -> Result<Vec<Event>> {
        let (app, mut news) = (&self.app, Vec::new());
        // A token that has been revoked, or a role that has been taken away, stops working here too.
        self.who.caller = told!(app.ask(&self.who, Ask::Whose(self.who.token.clone())).await?, Caller);
        let version = told!(app.ask(&self.who, Ask::Game).await?, Game).content_version;
        news.extend((self.version.replace(version) != Some(version)).then_some(Event::Version { version }));
        let lines =
            app.visits.current(&self.who.caller.name).map(|visitor| visitor.lines_after(self.message));
        for (number, text) in lines.unwrap_or_default() {
            self.message = number;
            news.push(Event::Message { text });
        }
        if self.who.caller.role >= Rank::Designer {
            let lines = answer!(app.world.read(RulesCommand::Logs(self.line.unwrap_or(0))).await?, Logs);
            let latest = lines.last().map(|line| line.number).or(self.line).unwrap_or(0);
            if self.line.replace(latest).is_some() {
                news.extend(lines.into_iter().map(|line| Event::Log { line: line.into() }));
            }
        }
        if let Some((id, told)) = &mut self.entity {
            let entity = json!(get_entity(app.clone(), self.who.clone(), Path(*id)).await?.0);
            if *told != entity {
                told.clone_from(&entity);
                news.push(Event::Entity { entity });
            }
        }
        Ok(news)
    }
}

/// Stream changes. Each event's data is an `Event`.
#[utoipa::path(get, path = "/api/events", params(Watched), security(("bearer" = ["player"])),
    responses((status = OK, content_type = "text/event-stream")))]
async fn stream_events(
    app: Shared,
    who: Who,
    watched: Query<Watched>,
) -> Result<Sse<impl Stream<Item = std::result::Result<sse::Event, Infallible>>>> {
    let place = app.streams.clone().try_acquire_owned();
    let _place = place.map_err(|_| Problem::too_many(format!("{MAX_STREAMS} streams are open already")))?;
    let entity = watched.entity.map(|id| (id, Json::Null));
    let mut reader = Reader { app, who, entity, version: None, message: 0, line: None, _place };
    let first = reader.news().await?;
    let later = stream::unfold(Some(reader), async |reader| {
        let mut reader = reader?;
        tokio::time::sleep(LOOK_EVERY).await;
        Some(match reader.news().await {
            Ok(news) => (news, Some(reader)),
            Err(problem) => (vec![Event::End { detail: problem.detail().to_owned() }], None),
        })
    });
    let events = stream::iter([first]).chain(later).flat_map(stream::iter);
    Ok(Sse::new(events.map(|event| Ok(sse::Event::default().data(json!(event).to_string()))))
        .keep_alive(KeepAlive::default()))
}
