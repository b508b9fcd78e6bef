//! The manager's shell, which is where a cluster is found.

use std::collections::BTreeMap;

use anyhow::Result;
use axum::Router;
use dee_admin_protocol::AdminRequest;
use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::NODE_PROTOCOL_VERSION;
use dee_cluster_protocol::message::{Message, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_manager::{Manager, ManagerSettings};
use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use dee_operator::{Access, FolderLock, keys};
use dee_store::{LeaseRole, StoreLocation};
use dee_transport::link::{LinkEvent, LinkIdentity, Links};

use super::addresses;
use super::addresses::reachable_locally;
use super::manager_api::ManagerApi;
use super::process::NodeProcess;
use super::shell::Shell;
use crate::args::{self, LOOPBACK, NodeArgs};
use crate::logging;

pub(super) fn run(node: NodeProcess<'_>) -> Result<()> {
    let NodeArgs { world, cluster, supervised, .. } = node.args();
    let data = node.data();
    let _only_manager = data.as_ref().map(|data| data.lock(FolderLock::Manager)).transpose()?;
    let players_key = data.as_ref().map(keys::players_key).transpose()?;
    let has_credential = world.token.is_some() || world.secret_file.is_some() || world.credential.is_some();
    if let Some(data) = data.as_ref().filter(|_| !has_credential) {
        data.make_token()?;
    }
    let (credential, operator) = keys::node_credential(world, Role::Manager)?.with_local_operator()?;
    let joined = world.join.first().filter(|_| cluster.bind.is_none()).map(|host| args::address(host));
    let bind = cluster.bind.or(joined.transpose()?).unwrap_or(LOOPBACK);

    let store = cluster.store.locate(data.as_ref())?;
    let _lease = node.lease(store.as_ref(), LeaseRole::Manager)?;
    let listener = addresses::listen(bind, "--bind")?;
    let (bound, local) = (listener.local_addr()?, reachable_locally(listener.local_addr()?));
    let _serving = data
        .map(|data| data.record_manager(local).and_then(|()| data.lock(FolderLock::Serving)))
        .transpose()?;

    let me = Peer { address: Some(bound), ..node.me(Role::Manager, "manager") };
    logging::name_node(&me.name);
    let identity = LinkIdentity::new(NODE_PROTOCOL_VERSION, me.clone(), credential.into());
    // Managers on several hosts have a folder each, so they wait for the key that the rules find in the database.
    if let Some(key) = players_key.filter(|_| *supervised || matches!(store, Some(StoreLocation::File(_)))) {
        _ = identity.players_key.set(key);
    }
    let links = Links::new(identity);
    // A supervisor's nodes have their names whether or not they are up at the moment.
    let reserved = |role: Role, count| (1..=count).map(move |number| format!("{role}-{number}"));
    let brains = cluster.brains.unwrap_or(0);
    let counts = [(Role::Dynamic, cluster.dynamic), (Role::Gateway, cluster.gateways), (Role::Brain, brains)];
    let reserved = counts.into_iter().flat_map(|(role, count)| reserved(role, count));
    links.listen(listener, reserved.filter(|_| *supervised));

    let [dynamic_nodes, gateways, brains] = counts.map(|(_, count)| count.into());
    let core = Manager::new(me, ManagerSettings { dynamic_nodes, gateways, brains, ..Default::default() });
    let access = Access { hosts: vec![local.to_string()], credential: operator.into() };
    let admin_routes = cluster.http.map(|_| dee_web::routes(ManagerApi::new(access.clone(), store)));
    let logged = (!supervised).then(LoggedState::default);
    node.serve(ManagerShell { core, access, admin_routes, logged }, links)
}

struct ManagerShell {
    core: Manager,
    access: Access,
    admin_routes: Option<Router>,
    /// None under a supervisor, which logs its own nodes.
    logged: Option<LoggedState>,
}

/// What the log has said of the cluster.
#[derive(Default)]
struct LoggedState {
    names: BTreeMap<NodeId, String>,
    lacking: Option<&'static str>,
}

impl Shell for ManagerShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.core
    }

    fn report(&self) -> NodeReport {
        NodeReport { ready: self.core.ready(), ..NodeReport::default() }
    }

    fn observe(&mut self, event: &LinkEvent<Message>) {
        let Some(LoggedState { names, .. }) = &mut self.logged else { return };
        match event {
            LinkEvent::Up(peer) if peer.role != Role::Operator => {
                tracing::info!("{} has joined", peer.name);
                names.insert(peer.id, peer.name.clone());
            }
            LinkEvent::Down(id) => {
                names.remove(id).into_iter().for_each(|name| tracing::warn!("{name} has gone"))
            }
            LinkEvent::Message(_, Message::Manager(ToManager::Command(_, AdminRequest::Drain(name)))) => {
                tracing::info!("asked to drain {name:?}");
            }
            _ => {}
        }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) -> Result<()> {
        self.core.wake(now, out);
        if let Some(LoggedState { lacking, .. }) = &mut self.logged
            && std::mem::replace(lacking, self.core.waiting_for()) != *lacking
        {
            match lacking {
                Some(what) => tracing::info!("the world is waiting for {what}"),
                None => tracing::info!("the world is ready"),
            }
        }
        Ok(())
    }

    fn admin_routes(&self) -> Option<Router> {
        self.admin_routes.clone()
    }

    fn cluster(&self) -> Option<Access> {
        Some(self.access.clone())
    }
}
