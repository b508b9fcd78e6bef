//! A brain node's shell. Its core needs nothing but links and a clock.

use anyhow::Result;
use dee_admin_protocol::cluster::NodeReport;
use dee_brain::Brain;
use dee_cluster_protocol::role::Core;
use dee_model::node::Role;
use dee_operator::Access;

use super::process::NodeProcess;
use super::shell::Shell;

pub(super) fn run(node: NodeProcess<'_>) -> Result<()> {
    let access = Access::for_node(&node.args().world, Role::Brain)?;
    let links = node.join(&access, access.credentials(node.me(Role::Brain, "")))?;
    let mut brain = Brain::new(links.identity().me.id.0);
    brain.set_stopwatch(dee_os::thread_time);
    node.serve(BrainShell(brain), links)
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
