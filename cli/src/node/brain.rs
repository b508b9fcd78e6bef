//! A brain node's shell. Its core needs nothing but links and a clock.

use anyhow::Result;
use dee_admin_protocol::cluster::NodeReport;
use dee_brain::Brain;
use dee_cluster_protocol::role::Core;
use dee_model::node::Role;

use super::Node;
use super::drive::Shell;
use crate::operator::Access;

pub(super) fn run(node: Node<'_>) -> Result<()> {
    let access = Access::for_node(&node.args.world, Role::Brain)?;
    let (links, credentials) = node.join(&access, node.me(Role::Brain, ""))?;
    node.serve(BrainShell(Brain::new(credentials.me.id.0)), links, &credentials)
}

struct BrainShell(Brain);

impl Shell for BrainShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.0
    }

    fn report(&self) -> NodeReport {
        self.0.report()
    }
}
