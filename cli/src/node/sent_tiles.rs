//! Leaves out of a catalog the heightmap tiles that the last one on its link had, and puts them back at the other end.
//!
//! A catalog goes to every node at every reload, and encoding a large heightmap for each would hold up play.

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_cluster_protocol::message::{Message, ToDynamic, ToGateway, ToManager};
use dee_model::asset::Hash;
use dee_model::catalog::Catalog;
use dee_model::ids::NodeId;
use dee_model::terrain::RasterTile;
use dee_transport::link::LinkEvent;

type Pixels = BTreeMap<Hash, Arc<[u16]>>;

/// The tiles of the last catalog each way on each link.
#[derive(Default)]
pub(super) struct SentTiles {
    sent: BTreeMap<NodeId, Pixels>,
    received: BTreeMap<NodeId, Pixels>,
}

impl SentTiles {
    pub(super) fn abridge(&mut self, to: NodeId, message: &mut Message) {
        let Some(catalog) = catalog_in(message) else { return };
        if let Some(known) = self.sent.insert(to, pixels_of(catalog)).filter(|known| !known.is_empty()) {
            tiles_mut(catalog)
                .filter(|tile| known.contains_key(&tile.hash))
                .for_each(|tile| tile.pixels = None);
        }
    }

    /// It must be given each event as it arrives, before anything more is sent.
    pub(super) fn restore(&mut self, event: &mut LinkEvent<Message>) {
        let peer = event.peer();
        let LinkEvent::Message(_, message) = event else {
            self.sent.remove(&peer);
            self.received.remove(&peer);
            return;
        };
        let Some(catalog) = catalog_in(message) else { return };
        if let Some(known) = self.received.get(&peer).filter(|known| !known.is_empty()) {
            let missing = tiles_mut(catalog).filter(|tile| tile.pixels.is_none());
            missing.for_each(|tile| tile.pixels = known.get(&tile.hash).cloned());
        }
        self.received.insert(peer, pixels_of(catalog));
    }
}

fn catalog_in(message: &mut Message) -> Option<&mut Arc<Catalog>> {
    match message {
        Message::Manager(ToManager::Roll(_, catalog) | ToManager::Catalog(catalog))
        | Message::Dynamic(ToDynamic::Roll(_, catalog) | ToDynamic::Catalog(catalog))
        | Message::Gateway(ToGateway::Catalog(catalog)) => Some(catalog),
        _ => None,
    }
}

fn pixels_of(catalog: &Catalog) -> Pixels {
    let tiles = catalog.rasters().flat_map(|raster| &raster.tiles);
    tiles.filter_map(|tile| Some((tile.hash, tile.pixels.clone()?))).collect()
}

fn tiles_mut(catalog: &mut Arc<Catalog>) -> impl Iterator<Item = &mut RasterTile> {
    Arc::make_mut(catalog).rasters_mut().flat_map(|raster| &mut raster.tiles)
}

#[cfg(test)]
mod tests {
    use dee_model::catalog::World;
    use dee_model::ids::WorldId;
    use dee_model::terrain::{HeightSource, Raster, Terrain};

    use super::*;

    const PEER: NodeId = NodeId(7);

    /// A catalog whose heightmap has two tiles, with this height in the second.
    fn catalog(height: u16) -> Message {
        let row = [vec![0; 256], vec![height; 44]].concat();
        let source = HeightSource::Heightmap(Raster::new(300, 2, (299.0, 1.0), &row.repeat(2)));
        let terrain =
            Terrain { source, heights: (0.0, 1.0), sea: None, materials: Vec::new(), material_map: None };
        let world = World { terrain: Some(Arc::new(terrain)), ..World::new(WorldId::MAIN, "main") };
        ToGateway::Catalog(Arc::new(Catalog { worlds: [(world.id, world)].into(), ..Catalog::default() }))
            .into()
    }

    #[test]
    fn a_tile_crosses_a_link_once_and_every_catalog_arrives_whole() {
        let mut ends = [SentTiles::default(), SentTiles::default()];
        let tiles_sent = |[sender, receiver]: &mut [SentTiles; 2], height| {
            let mut message = catalog(height);
            sender.abridge(PEER, &mut message);
            let count = pixels_of(catalog_in(&mut message).unwrap()).len();
            let mut event = LinkEvent::Message(PEER, message);
            receiver.restore(&mut event);
            let LinkEvent::Message(_, mut arrived) = event else { unreachable!() };
            assert_eq!(catalog_in(&mut arrived), catalog_in(&mut catalog(height)));
            count
        };
        assert_eq!([1, 1, 2, 2, 1].map(|height| tiles_sent(&mut ends, height)), [2, 0, 1, 0, 1]);
        ends.iter_mut().for_each(|end| end.restore(&mut LinkEvent::Down(PEER)));
        assert_eq!(tiles_sent(&mut ends, 1), 2);
    }
}
