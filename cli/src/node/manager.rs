//! The manager's shell, which is where a cluster is found.

use std::collections::BTreeMap;

use anyhow::Result;
use dee_admin_protocol::AdminRequest;
use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::message::{Message, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_manager::{Manager, ManagerSettings};
use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use dee_store::{LeaseRole, StoreLocation};

use super::api::Home;
use super::drive::Shell;
use super::{Node, addresses, reachable_locally};
use crate::args::{self, LOOPBACK, NodeArgs};
use crate::data::Claim;
use crate::operator::Access;
use crate::{keys, logging};
use dee_transport::link::{LinkEvent, LinkIdentity, Links};

pub(super) fn run(mut node: Node<'_>) -> Result<()> {
    let NodeArgs { world, cluster, supervised, .. } = node.args;
    let data = node.data.clone();
    let _only_manager = data.as_ref().map(|data| data.claim(Claim::Manager)).transpose()?;
    let players_key = data.as_ref().map(keys::players_key).transpose()?;
    let has_proof = world.token.is_some() || world.secret_file.is_some() || world.credential.is_some();
    if let Some(data) = data.as_ref().filter(|_| !has_proof) {
        data.make_token()?;
    }
    let (credential, operator) = keys::node_credential(world, Role::Manager)?.with_local_operator()?;
    let joined = world.join.first().filter(|_| cluster.bind.is_none()).map(|host| args::address(host));
    let bind = cluster.bind.or(joined.transpose().map_err(anyhow::Error::msg)?).unwrap_or(LOOPBACK);

    let store = cluster.store.locate(data.as_ref())?;
    let _lease = node.lease(store.as_ref(), LeaseRole::Manager)?;
    let listener = addresses::listen(bind, "--bind")?;
    let (bound, local) = (listener.local_addr()?, reachable_locally(listener.local_addr()?));
    let _serving =
        data.map(|data| data.record_manager(local).and_then(|()| data.claim(Claim::Serving))).transpose()?;

    let me = Peer { address: Some(bound), ..node.me(Role::Manager, "manager") };
    logging::name_node(&me.name);
    let credentials =
        LinkIdentity::new(dee_cluster_protocol::NODE_PROTOCOL_VERSION, me.clone(), credential.into());
    // Managers on several hosts have a folder each, so they wait for the key that the rules find in the database.
    if let Some(key) = players_key.filter(|_| *supervised || matches!(store, Some(StoreLocation::File(_)))) {
        _ = credentials.players_key.set(key);
    }
    let links = Links::new(credentials.clone());
    // A supervisor's nodes have their names whether or not they are up at the moment.
    let kept = |role: Role, count| (1..=count).map(move |number| format!("{role}-{number}"));
    let brains = cluster.brains.unwrap_or(0);
    let counts = [(Role::Dynamic, cluster.dynamic), (Role::Gateway, cluster.gateways), (Role::Brain, brains)];
    let kept = counts.into_iter().flat_map(|(role, count)| kept(role, count));
    links.listen(listener, kept.filter(|_| *supervised));

    let [dynamic_nodes, gateways, brains] = counts.map(|(_, count)| count.into());
    let core = Manager::new(me, ManagerSettings { dynamic_nodes, gateways, brains, ..Default::default() });
    let access = Access { hosts: vec![local.to_string()], credential: operator.into() };
    node.api = node.http.map(|_| dee_web::routes(Home::new(access.clone(), store)));
    let logged = (!supervised).then(Logged::default);
    node.serve(ManagerShell { core, access, logged }, links, &credentials)
}

struct ManagerShell {
    core: Manager,
    access: Access,
    /// None under a supervisor, which tells of its own nodes.
    logged: Option<Logged>,
}

/// What the log has said of the cluster.
#[derive(Default)]
struct Logged {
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
        let Some(Logged { names, .. }) = &mut self.logged else { return };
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
        if let Some(Logged { lacking, .. }) = &mut self.logged
            && std::mem::replace(lacking, self.core.lacks()) != *lacking
        {
            match lacking {
                Some(what) => tracing::info!("the world is waiting for {what}"),
                None => tracing::info!("the world is ready"),
            }
        }
        Ok(())
    }

    fn cluster(&self) -> Option<Access> {
        Some(self.access.clone())
    }
}
