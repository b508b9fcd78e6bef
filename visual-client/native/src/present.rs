//! Has the presentation work out each frame.

use bevy::prelude::*;
use dee_connection::ConnectionStats;
use dee_presentation::Session;
use dee_presentation::ui::Traffic;

use crate::host::{ActiveConnection, Presenter};
use crate::schedule::FrameStage;
use crate::ui::{Login, PaintedLayout};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, present.in_set(FrameStage::Present));
}

fn present(
    mut presenter: ResMut<Presenter>,
    connection: Option<Res<ActiveConnection>>,
    mut login: ResMut<Login>,
    layout: PaintedLayout,
    time: Res<Time<Real>>,
) {
    if let Some(connection) = connection {
        let (state, ConnectionStats { round_trip, sent_bytes, received_bytes }) =
            (connection.state(), connection.stats());
        let traffic = Traffic { round_trip, sent_bytes, received_bytes };
        connection.with(|replica, now| {
            presenter.update(time.elapsed(), Session { replica, now, state, traffic }, &layout);
        });
    } else {
        presenter.update_lobby(time.elapsed(), &mut *login, &layout);
    }
    // The network thread is blocked while the replica is lent, so the bulk of the work comes afterwards.
    presenter.compose();
}
