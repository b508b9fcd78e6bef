//! The crowd on a lightyear server. Who sees whom is set by distance, through a grid.

use std::collections::HashSet;
use std::f32::consts::TAU;

use bevy::prelude::*;
use lightyear::prelude::server::*;
use lightyear::prelude::*;

use crate::protocol::{self, Pose, Steer, TICK, TICK_HZ};

const AREA_PER_PLAYER_M2: f32 = 100.0;
const SPEED_M_S: f32 = 4.0;
const VIEW_DISTANCE_M: f32 = 50.0;
/// Each player's view is refreshed once in so many ticks. Poses go out in every tick.
const VIEW_EVERY: usize = 4;

#[derive(Resource)]
struct Square {
    side_m: f32,
}

/// Running totals.
#[derive(Resource, Clone, Copy, Default)]
pub struct Counts {
    pub ticks: usize,
    pub inputs: usize,
    pub sent_bytes: usize,
    /// At the last tick.
    pub players: usize,
    /// The sum of the players' views at the last tick.
    pub in_view: usize,
}

/// On a client's link.
#[derive(Component)]
struct Walker {
    avatar: Entity,
    position: Vec2,
    heading: u8,
    in_view: HashSet<Entity>,
}

pub fn start(players: usize, port: u16) -> App {
    let mut app = protocol::headless_app();
    app.add_plugins(ServerPlugins { tick_duration: TICK })
        .insert_resource(ReplicationMetadata::new(std::time::Duration::ZERO))
        .insert_resource(Square { side_m: (players as f32 * AREA_PER_PLAYER_M2).sqrt() })
        .init_resource::<Counts>()
        .add_observer(|link: On<Add, LinkOf>, mut commands: Commands| {
            commands.entity(link.entity).insert(ReplicationSender);
        })
        .add_observer(join)
        .add_systems(Update, (walk, refresh_views).chain())
        .add_systems(PostUpdate, count_bytes.after(ConnectionSystems::Send).before(LinkSystems::Send));
    protocol::finish(&mut app);
    let netcode = NetcodeServer::new(NetcodeConfig::default().with_max_clients(players));
    let entity =
        app.world_mut().spawn((netcode, LocalAddr(protocol::loopback(port)), ServerUdpIo::default())).id();
    app.world_mut().trigger(Start { entity });
    app
}

/// Everyone starts hidden from everyone else, until the next refresh of their views.
fn join(
    joined: On<Add, Connected>,
    square: Res<Square>,
    others: Query<(Entity, &Walker)>,
    mut commands: Commands,
) {
    let avatar = commands
        .spawn((Pose { x_cm: 0, z_cm: 0, heading: 0 }, Replicate::to_clients(NetworkTarget::All)))
        .id();
    for (link, other) in &others {
        commands.lose_visibility(avatar, link);
        commands.lose_visibility(other.avatar, joined.entity);
    }
    let position = Vec2::new(crate::random_share(), crate::random_share()) * square.side_m;
    commands.entity(joined.entity).insert(Walker { avatar, position, heading: 0, in_view: [avatar].into() });
}

fn walk(
    square: Res<Square>,
    mut counts: ResMut<Counts>,
    mut walkers: Query<(&mut Walker, &mut MessageReceiver<Steer>)>,
    mut poses: Query<&mut Pose>,
) {
    (counts.ticks, counts.players, counts.in_view) = (counts.ticks + 1, 0, 0);
    for (mut walker, mut inputs) in &mut walkers {
        for Steer(heading) in inputs.receive() {
            (walker.heading, counts.inputs) = (heading, counts.inputs + 1);
        }
        let step = Vec2::from_angle(f32::from(walker.heading) / 256.0 * TAU) * SPEED_M_S / TICK_HZ as f32;
        walker.position = (walker.position + step).clamp(Vec2::ZERO, Vec2::splat(square.side_m));
        let [x_cm, z_cm] = (walker.position * 100.0).to_array().map(|it| it as u16);
        poses.get_mut(walker.avatar).expect("it has an avatar").set_if_neq(Pose {
            x_cm,
            z_cm,
            heading: walker.heading,
        });
        (counts.players, counts.in_view) = (counts.players + 1, counts.in_view + walker.in_view.len());
    }
}

fn refresh_views(
    square: Res<Square>,
    counts: Res<Counts>,
    mut walkers: Query<(Entity, &mut Walker)>,
    mut commands: Commands,
) {
    let cells = (square.side_m / VIEW_DISTANCE_M) as usize + 1;
    let cell = |metres: f32| ((metres / VIEW_DISTANCE_M) as usize).min(cells - 1);
    let mut grid = vec![Vec::new(); cells * cells];
    for (_, walker) in &walkers {
        grid[cell(walker.position.x) * cells + cell(walker.position.y)]
            .push((walker.avatar, walker.position));
    }
    for (link, mut walker) in walkers.iter_mut().skip(counts.ticks % VIEW_EVERY).step_by(VIEW_EVERY) {
        let around = |metres: f32| cell(metres - VIEW_DISTANCE_M)..=cell(metres + VIEW_DISTANCE_M);
        let here = walker.position;
        let near =
            around(here.x).flat_map(|x| around(here.y).map(move |z| x * cells + z)).flat_map(|at| &grid[at]);
        let near =
            near.filter(|(_, there)| here.distance_squared(*there) <= VIEW_DISTANCE_M * VIEW_DISTANCE_M);
        let in_view = HashSet::from_iter(near.map(|(avatar, _)| *avatar));
        in_view.difference(&walker.in_view).for_each(|avatar| commands.gain_visibility(*avatar, link));
        walker.in_view.difference(&in_view).for_each(|avatar| commands.lose_visibility(*avatar, link));
        walker.in_view = in_view;
    }
}

fn count_bytes(mut counts: ResMut<Counts>, mut links: Query<&mut Link, With<Walker>>) {
    for mut link in &mut links {
        for packet in Vec::from_iter(link.send.drain()) {
            counts.sent_bytes += packet.len();
            link.send.push(packet);
        }
    }
}
