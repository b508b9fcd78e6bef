//! The world that a scene is played in, and how a scene is set up there.

use dee_admin_protocol::cluster::ClusterStatus;
use dee_admin_protocol::entities::BodyView;
use dee_admin_protocol::{AdminReply, AdminRequest, RulesRequest};
use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::value::Value;

use super::scene::{Scene, Site};
use crate::{Cluster, SimError};

/// A running world of the borders game, with dynamic nodes named `dynamic-1` and so on.
pub trait Testbed {
    /// Gives a command, and waits for its answer.
    fn command(&mut self, command: AdminRequest) -> Result<AdminReply, SimError>;
    fn pause(&mut self, seconds: f64);
    /// The time on the world's clock, or on any that runs at the same rate.
    fn now(&self) -> Time;
}

impl Testbed for Cluster {
    fn command(&mut self, command: AdminRequest) -> Result<AdminReply, SimError> {
        self.command(command)
    }

    fn pause(&mut self, seconds: f64) {
        self.advance(seconds);
    }

    fn now(&self) -> Time {
        self.now()
    }
}

/// Spreads the site's zones over so many nodes, builds a scene there, and returns its bodies.
pub fn set_up(
    testbed: &mut dyn Testbed,
    scene: Scene,
    site: Site,
    nodes: usize,
) -> Result<Vec<EntityId>, SimError> {
    pin_zones(testbed, scene, site, |zone| Some(zone % nodes))?;
    // Well inside one tile, so that on one node there is no seam of any kind.
    let (z, corner) = if site == Site::Corner { (64, true) } else { (80, false) };
    let method = if scene == Scene::Sleeper { Scene::Stack } else { scene }.name();
    let Value::Table(bodies) =
        call_scene_builder(testbed, &format!("{method}(dee.vector(64, 0, {z}), {corner})"))?
    else {
        return Err(SimError::Refused(format!("the {method} scene returned no bodies")));
    };
    Ok(bodies
        .values()
        .filter_map(|body| if let Value::Entity(id) = body { Some(*id) } else { None })
        .collect())
}

/// Pins each zone of a site to the node with the index that `node` gives for the zone's, or unpins it.
pub(super) fn pin_zones(
    testbed: &mut dyn Testbed,
    scene: Scene,
    site: Site,
    node: impl Fn(usize) -> Option<usize>,
) -> Result<(), SimError> {
    let world = if scene == Scene::Balls { "space" } else { "main" };
    for (index, (x, z)) in [(1, 2), (2, 2), (1, 1), (2, 1)].into_iter().take(site.nodes()).enumerate() {
        let node = node(index).map(node_name);
        testbed.command(AdminRequest::MoveZone { zone: format!("{world}:{x}:{z}"), node })?;
    }
    Ok(())
}

pub(super) fn node_name(index: usize) -> String {
    format!("dynamic-{}", index + 1)
}

/// Calls a method of the game's `stagehand` entity, which builds the scenes.
pub(super) fn call_scene_builder(testbed: &mut dyn Testbed, call: &str) -> Result<Value, SimError> {
    let lua = format!("return dee.find('stagehand'):{call}");
    match testbed.command(RulesRequest::Eval(lua).by("simulator").into())? {
        AdminReply::Value(value) => Ok(value),
        other => Err(unexpected(&other)),
    }
}

pub(super) fn status(testbed: &mut dyn Testbed) -> Result<ClusterStatus, SimError> {
    match testbed.command(AdminRequest::Status)? {
        AdminReply::Status(status) => Ok(status),
        other => Err(unexpected(&other)),
    }
}

/// Those of these bodies that some node owns, in order of id.
pub(super) fn live_bodies(testbed: &mut dyn Testbed, bodies: &[EntityId]) -> Result<Vec<BodyView>, SimError> {
    match testbed.command(AdminRequest::Bodies(bodies.to_vec()))? {
        AdminReply::Bodies(mut found) => {
            found.sort_by_key(|body| body.entity);
            found.dedup_by_key(|body| body.entity);
            Ok(found)
        }
        other => Err(unexpected(&other)),
    }
}

/// The body of the entity with this name or `#id`, as last stored.
pub(super) fn stored_body(testbed: &mut dyn Testbed, name: String) -> Result<BodyView, SimError> {
    match testbed.command(RulesRequest::Inspect(name).by("simulator").into())? {
        AdminReply::Entities(mut found) => {
            found.pop().and_then(|entity| entity.body).ok_or(SimError::Stuck("a body"))
        }
        other => Err(unexpected(&other)),
    }
}

fn unexpected(answer: &AdminReply) -> SimError {
    SimError::Refused(format!("the world gave an unexpected answer: {answer:?}"))
}
