//! What the server and the bots share: the crowd's rates, and what is replicated and sent.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use lightyear::prelude::*;
use serde::{Deserialize, Serialize};

pub const TICK_HZ: u32 = 20;
pub const TICK: Duration = Duration::from_millis(1000 / TICK_HZ as u64);

/// Centimetres from a corner of the square, and a heading in 256ths of a turn.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub x_cm: u16,
    pub z_cm: u16,
    pub heading: u8,
}

/// A player's heading, which it sends in every tick.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Steer(pub u8);

pub struct Inputs;

pub fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

/// An app with only what lightyear needs.
pub fn headless_app() -> App {
    let mut app = App::new();
    let one_thread = TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(1) };
    app.add_plugins((one_thread, bevy::time::TimePlugin, bevy::state::app::StatesPlugin));
    app
}

/// Registers the protocol, after lightyear's plugins, and readies the app to be updated by hand.
pub fn finish(app: &mut App) {
    app.component::<Pose>().replicate();
    app.register_message::<Steer>().add_direction(NetworkDirection::ClientToServer);
    app.add_channel::<Inputs>(ChannelSettings { mode: ChannelMode::SequencedUnreliable, ..default() })
        .add_direction(NetworkDirection::ClientToServer);
    app.finish();
    app.cleanup();
    // Handing such small systems to other threads would only add to the CPU that is measured.
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
}
