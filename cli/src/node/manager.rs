//! The manager's shell, which is where a cluster is found.

use std::sync::Arc;

use anyhow::Result;
use dee_conceptual::LeaseRole;
use dee_protocol::operator::Report;
use dee_protocol::role::{Core, Peer, Role};
use dee_world_manager::{Manager, ManagerSettings};

use super::api::Home;
use super::drive::Shell;
use super::{Node, addresses, reachable_locally};
use crate::args::{self, LOOPBACK, NodeArgs};
use crate::clock::Clock;
use crate::data::Claim;
use crate::link::{Credentials, Door, Links};
use crate::logging;
use crate::operator::{self, Access};

pub(super) fn run(mut node: Node<'_>) -> Result<()> {
    let NodeArgs { world, cluster, supervised, .. } = node.args;
    let data = node.data.clone();
    let _only_manager = data.as_ref().map(|data| data.claim(Claim::Manager)).transpose()?;
    if let Some(data) = data.as_ref().filter(|_| world.token.is_none() && world.secret_file.is_none()) {
        data.make_token()?;
    }
    let secret = operator::secret(world)?;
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
    let credentials = Credentials { me: me.clone(), secret: secret.clone(), clock: Arc::new(Clock::new()) };
    let links = Links::new(credentials.clone());
    // A supervisor's nodes have their names whether or not they are up at the moment.
    let kept = |role: Role, count| (1..=count).map(move |number| format!("{role}-{number}"));
    let brains = cluster.brains.unwrap_or(0);
    let counts = [(Role::Dynamic, cluster.dynamic), (Role::Gateway, cluster.gateways), (Role::Brain, brains)];
    let kept = counts.into_iter().flat_map(|(role, count)| kept(role, count));
    links.listen(listener, Door::new(credentials.clone(), kept.filter(|_| *supervised)));

    let [dynamic_nodes, gateways, brains] = counts.map(|(_, count)| count.into());
    let core = Manager::new(me, ManagerSettings { dynamic_nodes, gateways, brains, ..Default::default() });
    let access = Access { hosts: vec![local.to_string()], secret };
    node.api = node.http.map(|_| dee_web::routes(Home::new(access.clone(), store)));
    node.serve(ManagerShell { core, access }, links, &credentials)
}

struct ManagerShell {
    core: Manager,
    access: Access,
}

impl Shell for ManagerShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.core
    }

    fn report(&self) -> Report {
        Report { ready: self.core.ready(), ..Report::default() }
    }

    fn cluster(&self) -> Option<Access> {
        Some(self.access.clone())
    }
}
