//! Requests that must see beyond the tile: rays, overlaps, ground height, and the other end of a joint.
//!
//! Each zone that could matter is loaded and searched by the site that holds it, and the results are merged.

use std::collections::BTreeMap;

use dee_cluster_protocol::border::{Note, Search, Sought};
use dee_cluster_protocol::record::{Finding, MAX_FINDINGS, Probe};
use dee_geometry::{Category, cast_ray_with_normal, nearest_point};
use dee_model::catalog::Shape;
use dee_model::ids::{EntityId, TypeId, ZoneId};
use dee_model::limits::FLOOR_OF_THE_WORLD_M;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::Time;

use super::Tile;
use crate::context::{ASK_AGAIN, Context};
use crate::tiling::{Patch, swept};

/// What a probe met, and the type and pose of a body that was sought.
type Results = (Vec<Finding>, Option<(TypeId, Pose)>);

/// A search that is under way.
pub(super) struct Inquiry {
    request: u64,
    sought: Sought,
    /// The zones yet to answer, and when each was asked.
    outstanding: BTreeMap<ZoneId, Option<Time>>,
    pub(super) found: Vec<Finding>,
    pub(super) body: Option<(TypeId, Pose)>,
}

/// A probe as a line: its unit direction, its length and what stops it. Nothing for an overlap.
fn as_ray(from: Vector, probe: &Probe) -> Option<(Vector, f64, &'static [Category])> {
    match *probe {
        Probe::Ray { direction, max_m } => Some((direction.normalize(), max_m, Category::MATERIAL)),
        Probe::Ground => Some((
            -Vector::y(),
            (from.y - FLOOR_OF_THE_WORLD_M).max(0.0),
            &[Category::Fixed, Category::Driven],
        )),
        Probe::Overlap { .. } => None,
    }
}

fn extent(from: Vector, probe: &Probe) -> Bounds {
    match (as_ray(from, probe), probe) {
        (Some((direction, max_m, _)), _) => swept(&Bounds::point(from), direction * max_m),
        (None, Probe::Overlap { radius_m }) => Bounds::point(from).grown(*radius_m),
        (None, _) => unreachable!("every other probe is a ray"),
    }
}

impl Inquiry {
    fn add(&mut self, found: Vec<Finding>) {
        self.found.extend(found);
        self.found.sort_by(|a, b| a.entity.cmp(&b.entity).then(a.distance.total_cmp(&b.distance)));
        self.found.dedup_by_key(|finding| finding.entity);
        self.found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let many = matches!(self.sought, Sought::Space(_, Probe::Overlap { .. }));
        self.found.truncate(if many { MAX_FINDINGS } else { 1 });
    }
}

impl Tile {
    /// Starts a search for the request that a body is to apply next.
    pub(super) fn begin_inquiry(
        &self,
        cx: &Context,
        asker: EntityId,
        request: u64,
        sought: Sought,
    ) -> Inquiry {
        let mut inquiry =
            Inquiry { request, sought, outstanding: BTreeMap::new(), found: Vec::new(), body: None };
        let margin = cx.forms.longest_reach_m + 0.5;
        let zones: Vec<_> = match sought {
            Sought::Body(entity) => {
                inquiry.body = self.type_and_pose(entity);
                let position = self.record(asker).expect("the asker is owned").pose.position;
                let reach = Bounds::point(position).grown(self.world.zone_size / 2.0 + margin);
                Patch::under(&self.world, &reach).zones().filter(|_| inquiry.body.is_none()).collect()
            }
            Sought::Space(from, probe) => {
                let Some((direction, max_m, _)) = as_ray(from, &probe) else {
                    let zones = Patch::under(&self.world, &extent(from, &probe).grown(margin)).zones();
                    inquiry.outstanding = zones.map(|zone| (zone, None)).collect();
                    return inquiry;
                };
                // No zone behind something that is known to be in the way need be loaded.
                inquiry.add(self.probe(asker, from, &probe, &extent(from, &probe)));
                let length = inquiry.found.first().map_or(max_m, |first| first.distance);
                let line = swept(&Bounds::point(from), direction * length).grown(margin);
                let side = self.world.zone_size;
                let column = Shape::Box {
                    size: Vector::new(side + 2.0 * margin, 2.0 * length + 1.0, side + 2.0 * margin),
                };
                let crossed = Patch::under(&self.world, &line).zones().filter(|zone| {
                    let centre = Vector::new(
                        (f64::from(zone.x) + 0.5) * side,
                        from.y,
                        (f64::from(zone.z) + 0.5) * side,
                    );
                    cast_ray_with_normal(&column, &Pose::new(centre, 0.0), from, direction, length).is_some()
                });
                crossed.collect()
            }
        };
        inquiry.outstanding = zones.into_iter().map(|zone| (zone, None)).collect();
        inquiry
    }

    /// Searches or asks what it can, and says whether every zone has answered.
    pub(super) fn pursue(&mut self, cx: &mut Context, asker: EntityId, inquiry: &mut Inquiry) -> bool {
        let mut outstanding = std::mem::take(&mut inquiry.outstanding);
        outstanding.retain(|&zone, asked| {
            let search = Search { asker, request: inquiry.request, zone, sought: inquiry.sought };
            if let Some((found, body)) = self.search(cx, &search) {
                inquiry.add(found);
                inquiry.body = inquiry.body.or(body);
                return false;
            }
            cx.need(zone);
            if let Some(site) = cx.site_of(zone).filter(|site| *site != self.site && cx.reaches(*site))
                && asked.is_none_or(|asked| asked + ASK_AGAIN <= cx.now)
            {
                *asked = Some(cx.now);
                self.neighbour(site).notes.push(Note::Search(search));
            }
            true
        });
        inquiry.outstanding = outstanding;
        inquiry.outstanding.is_empty() || inquiry.body.is_some()
    }

    pub(super) fn take_findings(
        &mut self,
        search: &Search,
        found: Vec<Finding>,
        body: Option<(TypeId, Pose)>,
    ) {
        if let Some(inquiry) = self.mail.get_mut(&search.asker).and_then(|mailbox| mailbox.inquiry.as_mut())
            && inquiry.request == search.request
            && inquiry.outstanding.remove(&search.zone).is_some()
        {
            inquiry.add(found);
            inquiry.body = inquiry.body.or(body);
        }
    }

    /// Searches one zone, if the tile serves it.
    pub(super) fn search(&mut self, cx: &Context, search: &Search) -> Option<Results> {
        if !self.zones.serves(search.zone) {
            return None;
        }
        self.zones.note_activity(search.zone, cx.now);
        Some(match search.sought {
            Sought::Body(entity) => (Vec::new(), self.type_and_pose(entity)),
            Sought::Space(from, probe) => {
                let zone = self.world.zone_bounds(search.zone).grown(cx.forms.longest_reach_m + 0.5);
                let whole = extent(from, &probe);
                let part = Bounds { min: whole.min.sup(&zone.min), max: whole.max.inf(&zone.max) };
                (self.probe(search.asker, from, &probe, &part), None)
            }
        })
    }

    pub(super) fn type_and_pose(&self, entity: EntityId) -> Option<(TypeId, Pose)> {
        let body = self.bodies.get(&entity).map(|body| (body.record.entity_type, body.record.pose));
        body.or_else(|| self.scenery.get(entity).map(|copy| (copy.scenery.entity_type, copy.scenery.pose)))
    }

    /// What a probe finds of the ground and of the bodies that overlap `bounds`.
    fn probe(&self, asker: EntityId, from: Vector, probe: &Probe, bounds: &Bounds) -> Vec<Finding> {
        let mut found = Vec::new();
        let ray = as_ray(from, probe);
        self.index.visit(
            bounds,
            ray.map_or(Category::MATERIAL, |(.., classes)| classes),
            |entity, obstacle| {
                let shape = obstacle.solid.shape();
                let hit = match (ray, *probe) {
                    _ if entity == asker => None,
                    (Some((direction, max_m, _)), _) => {
                        cast_ray_with_normal(shape, &obstacle.pose, from, direction, max_m)
                            .map(|(distance, normal)| (from + direction * distance, normal, distance))
                    }
                    (None, Probe::Overlap { radius_m }) => {
                        let point = nearest_point(shape, &obstacle.pose, from);
                        let normal = (from - point).try_normalize(0.0).unwrap_or_default();
                        Some((point, normal, (from - point).norm()))
                            .filter(|(.., distance)| *distance <= radius_m)
                    }
                    (None, _) => None,
                };
                found.extend(hit.map(|(position, normal, distance)| Finding {
                    entity: Some(entity),
                    position,
                    normal,
                    distance,
                }));
            },
        );
        if let Some((direction, max_m, _)) =
            ray.filter(|(direction, ..)| self.world.ground && direction.y < 0.0)
        {
            let distance = from.y.max(0.0) / -direction.y;
            let position = Vector::new(from.x + direction.x * distance, 0.0, from.z + direction.z * distance);
            found.extend((distance <= max_m).then_some(Finding {
                entity: None,
                position,
                normal: Vector::y(),
                distance,
            }));
        }
        found
    }
}
