//! The players: each is a whole lightyear client, which turns every two seconds.

use bevy::prelude::*;
use lightyear::netcode::NetcodeClient;
use lightyear::prelude::client::*;
use lightyear::prelude::*;

use crate::protocol::{self, Inputs, Pose, Steer, TICK, TICK_HZ};

const TURN_EVERY_TICKS: u32 = 2 * TICK_HZ;
/// The bots share a thread, so each may be silent for longer than a real player is.
const TIMEOUT_S: i32 = 60;

pub fn connect(client_id: u64, port: u16) -> App {
    let mut app = protocol::headless_app();
    app.add_plugins(ClientPlugins { tick_duration: TICK }).add_systems(Update, steer);
    protocol::finish(&mut app);
    let server_addr = protocol::loopback(port);
    let login = Authentication::Manual { server_addr, client_id, private_key: [0; 32], protocol_id: 0 };
    let netcode = NetcodeClient::new(login, NetcodeConfig { client_timeout_secs: TIMEOUT_S, ..default() });
    let link = (LocalAddr(protocol::loopback(0)), UdpIo::default(), ReplicationReceiver);
    let entity = app.world_mut().spawn((netcode.expect("the token is well formed"), link)).id();
    app.world_mut().trigger(Connect { entity });
    app
}

/// How many players this one has been sent.
pub fn in_view(app: &mut App) -> usize {
    app.world_mut().query::<&Pose>().iter(app.world()).count()
}

fn steer(mut heading: Local<u8>, mut senders: Query<&mut MessageSender<Steer>, With<Connected>>) {
    if crate::random_share() * (TURN_EVERY_TICKS as f32) < 1.0 {
        *heading = (crate::random_share() * 256.0) as u8;
    }
    senders.iter_mut().for_each(|mut sender| sender.send::<Inputs>(Steer(*heading)));
}
