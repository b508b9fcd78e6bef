//! Finds a running world's manager, and the credential for it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use dee_model::node::{Peer, Role};
use dee_transport::RoleCredential;
use dee_transport::link::{DialError, LinkIdentity, random_node_id};

use crate::data_folder::{DataFolder, FolderLock};
use crate::keys;
use crate::world_args::WorldArgs;

/// How long a command waits for any sign of a world, which may have been started a moment before it.
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a command waits for a world that is starting, or restarting a process.
pub(crate) const START_TIMEOUT: Duration = Duration::from_secs(30);
pub const RETRY_DELAY: Duration = Duration::from_millis(20);

/// Where a world's managers are, and the credential to show them.
#[derive(Clone)]
pub struct Access {
    pub hosts: Vec<String>,
    pub credential: Arc<RoleCredential>,
}

impl Access {
    /// For a command.
    pub fn find(world: &WorldArgs) -> Result<Self> {
        Ok(Self { hosts: Self::hosts(world)?, credential: keys::credential(world, Role::Operator)? })
    }

    /// For a node, whose own commands are limited to those of its role.
    pub fn for_node(world: &WorldArgs, role: Role) -> Result<Self> {
        Ok(Self { hosts: Self::hosts(world)?, credential: keys::node_credential(world, role)? })
    }

    fn hosts(world: &WorldArgs) -> Result<Vec<String>> {
        Ok(match &world.data {
            _ if !world.join.is_empty() => world.join.clone(),
            Some(data) => vec![running_manager(&DataFolder::at(data))?.to_string()],
            None => {
                bail!("say which world: --data DIR, or from another host --join ADDR and --secret-file FILE")
            }
        })
    }

    pub fn credentials(&self, me: Peer) -> LinkIdentity {
        LinkIdentity::new(dee_cluster_protocol::NODE_PROTOCOL_VERSION, me, self.credential.clone())
    }

    pub fn command_credentials(&self) -> LinkIdentity {
        self.credentials(Peer::new(random_node_id(Role::Operator), "operator", Role::Operator))
    }

    pub fn explain(&self, error: DialError) -> anyhow::Error {
        let hosts = self.hosts.join(",");
        match error {
            DialError::Unreachable(error) => anyhow!(
                "no world answers at {hosts} ({error}); start one with `dee run`, and use the address that \
                 `dee status` shows as `join`"
            ),
            DialError::Refused(reason) => anyhow!("cannot join {hosts}: {reason}"),
        }
    }
}

fn running_manager(data: &DataFolder) -> Result<SocketAddr> {
    let started = Instant::now();
    while !data.is_locked(FolderLock::Serving) {
        let timeout = if data.is_locked(FolderLock::Supervisor) { START_TIMEOUT } else { LAUNCH_TIMEOUT };
        if started.elapsed() > timeout {
            let folder = data.path().display();
            bail!("no world is running on {folder}; start one with `dee run GAME --data {folder}`");
        }
        std::thread::sleep(RETRY_DELAY);
    }
    data.manager()
}
