//! Shuts the client down cleanly, whether a system, a signal, the menu or the window's close button asks.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use bevy::prelude::*;
use bevy::window::ExitSystems;

use crate::host::{ActiveConnection, Presenter};

/// How long after a signal the frame that is being drawn may take.
const LAST_FRAME_TIMEOUT: Duration = Duration::from_secs(10);

/// How the run has ended, once it has.
#[derive(Resource, Clone, Default)]
pub(crate) struct Shutdown(Arc<Mutex<Option<Result<()>>>>);

impl Shutdown {
    /// A shutdown that SIGINT and SIGTERM also start.
    pub(crate) fn on_signal() -> Result<Self> {
        let shutdown = Self::default();
        let signalled = shutdown.clone();
        dee_os::on_stop_signal(move || {
            signalled.end(Ok(()));
            std::thread::sleep(LAST_FRAME_TIMEOUT);
            eprintln!("error: the renderer did not finish its frame, so the client has stopped without it");
            std::process::exit(1);
        })?;
        Ok(shutdown)
    }

    /// Stops the app after this frame. The first outcome stands.
    pub(crate) fn end(&self, outcome: Result<()>) {
        self.lock().get_or_insert(outcome);
    }

    pub(crate) fn outcome(&self) -> Result<()> {
        self.lock().take().unwrap_or(Ok(()))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Result<()>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Last, (exit_if_ended, leave.run_if(on_message::<AppExit>)).chain().after(ExitSystems));
}

fn exit_if_ended(shutdown: Res<Shutdown>, presenter: Res<Presenter>, mut exit: MessageWriter<AppExit>) {
    if shutdown.lock().is_some() || presenter.ui().status().quit {
        exit.write(AppExit::Success);
    }
}

fn leave(connection: If<Res<ActiveConnection>>) {
    connection.quit();
}
