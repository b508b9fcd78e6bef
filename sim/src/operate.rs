//! What an operator can do to a simulated cluster, and what only a test can see of it.

use dee_admin_protocol::cluster::ClusterStatus;
use dee_admin_protocol::entities::BodyView;
use dee_admin_protocol::versions::ReloadMode;
use dee_admin_protocol::{AdminReply, AdminRequest, RulesRequest};
use dee_cluster_protocol::message::ToManager;
use dee_compiler::Folder;
use dee_conceptual::Conceptual;
use dee_model::ids::EntityId;
use dee_model::node::Role;
use dee_model::value::Value;

use crate::cluster::{Cluster, OPERATOR, SimError};
use crate::process::Program;

/// What `dee reload` sends for a folder.
pub fn reload_command(folder: &Folder) -> AdminRequest {
    AdminRequest::Rules(
        RulesRequest::Reload {
            files: folder.files().map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect(),
            known: Vec::new(),
            source: "simulator".to_owned(),
            mode: ReloadMode::Asked,
            dry_run: false,
        }
        .by("simulator"),
    )
}

impl Cluster {
    /// Sends a command to a manager that can hear it, and returns the number that its answer will have.
    pub fn send_command(&mut self, command: AdminRequest) -> Option<u64> {
        let manager =
            self.nodes.values().find(|node| node.peer.role == Role::Manager && node.frozen.is_none())?;
        self.serial += 1;
        let number = self.serial;
        self.call(manager.peer.id, |node, now, out| {
            node.stir().receive(now, OPERATOR, ToManager::Command(number, command).into(), out);
        });
        Some(number)
    }

    /// Sends a command, and runs the world until it is answered.
    pub fn command(&mut self, command: AdminRequest) -> Result<AdminReply, SimError> {
        let number = self.send_command(command).ok_or(SimError::Stuck("a manager"))?;
        self.answer_to(number)
    }

    /// Runs the world until the command of this number is answered.
    pub fn answer_to(&mut self, number: u64) -> Result<AdminReply, SimError> {
        self.wait_for("an answer", |cluster| cluster.answers.contains_key(&number))?;
        self.answers
            .remove(&number)
            .expect("it was waited for")
            .map_err(|error| SimError::Refused(error.detail))
    }

    /// Runs Lua as one transaction, as `dee eval` does.
    pub fn eval(&mut self, lua: &str) -> Result<Value, SimError> {
        match self.command(RulesRequest::Eval(lua.to_owned()).by("simulator").into())? {
            AdminReply::Value(value) => Ok(value),
            other => unreachable!("eval answered {other:?}"),
        }
    }

    /// What `dee status` would print.
    pub fn status(&mut self) -> Result<ClusterStatus, SimError> {
        match self.command(AdminRequest::Status)? {
            AdminReply::Status(status) => Ok(status),
            other => unreachable!("status answered {other:?}"),
        }
    }

    /// The entity with this name or account.
    pub fn find(&mut self, name: &str) -> Result<EntityId, SimError> {
        match self.command(RulesRequest::Inspect(name.to_owned()).by("simulator").into())? {
            AdminReply::Entities(entities) if entities.len() == 1 => Ok(entities[0].id),
            other => unreachable!("inspect answered {other:?}"),
        }
    }

    /// Changes the folder that the rules next start from. Live content changes by [`Self::command`].
    pub fn set_folder(&mut self, folder: Folder) {
        self.folder = folder;
    }

    /// A body as its owner has it or, failing that, as the store does.
    pub fn body(&self, entity: EntityId) -> Option<BodyView> {
        let rules = self.rules()?;
        let mut body = self.body_copies(entity).pop().or_else(|| rules.stored_body(entity))?;
        body.zone_name = rules.catalog().zone_name(body.zone);
        body.node = body.node.or_else(|| {
            self.nodes.values().find_map(|node| match &node.program {
                Program::Manager(manager) => manager.holder(body.zone).map(str::to_owned),
                _ => None,
            })
        });
        Some(body)
    }

    /// Every copy of a body that some node believes it owns.
    pub fn body_copies(&self, entity: EntityId) -> Vec<BodyView> {
        let copies = self.nodes.values().filter_map(|node| match &node.program {
            Program::Dynamic(dynamic) => {
                Some(BodyView { node: Some(node.peer.name.clone()), ..dynamic.body(entity)? })
            }
            _ => None,
        });
        copies.collect()
    }

    /// Every ghost, once for each node that has one.
    pub fn ghosts(&self) -> Vec<EntityId> {
        let ghosts = self.nodes.values().filter_map(|node| match &node.program {
            Program::Dynamic(dynamic) => Some(dynamic.ghosts()),
            _ => None,
        });
        ghosts.flatten().collect()
    }

    /// The errors that handlers have raised since this was last called.
    pub fn take_script_errors(&mut self) -> Vec<String> {
        self.collect_script_errors();
        std::mem::take(&mut self.script_errors)
    }

    pub(crate) fn collect_script_errors(&mut self) {
        let errors = self.rules_mut().map(Conceptual::take_errors).unwrap_or_default();
        self.script_errors.extend(errors);
    }

    /// The rules that last loaded the store, if they are alive.
    pub(crate) fn rules(&self) -> Option<&Conceptual> {
        let Program::Conceptual(rules) = &self.nodes.get(&self.disk.holder()?)?.program else { return None };
        Some(rules)
    }

    pub(crate) fn rules_mut(&mut self) -> Option<&mut Conceptual> {
        let node = self.nodes.get_mut(&self.disk.holder()?)?;
        node.stirred = true;
        let Program::Conceptual(rules) = &mut node.program else { return None };
        Some(rules)
    }
}
