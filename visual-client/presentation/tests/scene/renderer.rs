//! A renderer that draws nothing, and checks what a real one relies on.

use std::collections::{BTreeMap, BTreeSet};

use dee_presentation::assets::{AssetChange, MaterialId, Mesh, MeshId, Shader};
use dee_presentation::draw_list::{DrawList, Instance, InstanceChange, InstanceId};

#[derive(Default)]
pub(crate) struct Renderer {
    pub(crate) instances: BTreeMap<InstanceId, Instance>,
    pub(crate) meshes: BTreeSet<MeshId>,
    pub(crate) shapes: BTreeMap<MeshId, Box<Mesh>>,
    pub(crate) shaders: BTreeMap<MaterialId, Shader>,
}

impl Renderer {
    pub(crate) fn draw(&mut self, assets: Vec<AssetChange>, list: &DrawList) {
        for change in assets {
            match change {
                AssetChange::AddMesh(id, mesh) => {
                    assert!(self.meshes.insert(id) && self.shapes.insert(id, mesh).is_none())
                }
                AssetChange::RemoveMesh(id) => {
                    assert!(self.meshes.remove(&id) && self.shapes.remove(&id).is_some())
                }
                AssetChange::AddMaterial(id, it) => assert!(self.shaders.insert(id, it.shader).is_none()),
                AssetChange::RemoveMaterial(id) => assert!(self.shaders.remove(&id).is_some()),
                _ => {}
            }
        }
        let mut changed = BTreeSet::new();
        for (id, change) in list.instances.changes() {
            assert!(changed.insert(id), "{id:?} has changed twice");
            self.apply(id, change);
        }
        assert!(self.instances.iter().map(|(id, it)| (*id, it)).eq(list.instances.iter()));
        for instance in self.instances.values() {
            assert!(self.meshes.contains(&instance.mesh) && self.shaders.contains_key(&instance.material));
            assert!(instance.joints.end as usize <= list.joints.len());
            assert!(instance.morph_weights.end as usize <= list.morph_weights.len());
            assert!(instance.transform.is_finite());
        }
    }

    fn apply(&mut self, id: InstanceId, change: InstanceChange) {
        let fixed = |it: &Instance| {
            (it.mesh, it.material, it.bounds, it.casts_shadow, it.joints.len(), it.morph_weights.len())
        };
        match change {
            InstanceChange::Added(new) => assert!(self.instances.insert(id, new.clone()).is_none()),
            InstanceChange::Updated(new) => {
                assert_eq!(fixed(&self.instances.insert(id, new.clone()).unwrap()), fixed(new));
            }
            InstanceChange::Removed => assert!(self.instances.remove(&id).is_some()),
        }
    }
}
