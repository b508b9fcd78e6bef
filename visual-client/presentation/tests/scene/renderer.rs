//! A renderer that draws nothing, and checks what a real one relies on.

use std::collections::{BTreeMap, BTreeSet};

use dee_presentation::assets::{AssetChange, MaterialId, MeshId};
use dee_presentation::draw_list::{DrawList, Instance, InstanceChange, InstanceId};

#[derive(Default)]
pub(crate) struct Renderer {
    pub(crate) instances: BTreeMap<InstanceId, Instance>,
    pub(crate) meshes: BTreeSet<MeshId>,
    materials: BTreeSet<MaterialId>,
}

impl Renderer {
    pub(crate) fn draw(&mut self, assets: Vec<AssetChange>, list: &DrawList) {
        for change in assets {
            match change {
                AssetChange::AddMesh(id, _) => assert!(self.meshes.insert(id)),
                AssetChange::RemoveMesh(id) => assert!(self.meshes.remove(&id)),
                AssetChange::AddMaterial(id, _) => assert!(self.materials.insert(id)),
                AssetChange::RemoveMaterial(id) => assert!(self.materials.remove(&id)),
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
            assert!(self.meshes.contains(&instance.mesh) && self.materials.contains(&instance.material));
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
