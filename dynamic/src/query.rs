//! Spatial queries that may reach beyond the tile: rays, overlaps, ground height, and the other end of a joint.
//!
//! Each zone that could matter is loaded and searched by the site that holds it, and the results are merged.

use std::collections::BTreeMap;
use std::mem::take;

use dee_cluster_protocol::border::{BorderEvent, Search, SearchTarget};
use dee_cluster_protocol::record::{MAX_QUERY_HITS, Probe, QueryHit, Sector};
use dee_geometry::{Category, SightLine, cast_ray_with_normal, nearest_point};
use dee_model::catalog::Shape;
use dee_model::ids::{EntityId, TypeId, ZoneId};
use dee_model::limits::FLOOR_OF_THE_WORLD_M;
use dee_model::space::{Bounds, Pose, Vector, yawed};
use dee_model::time::Time;

use crate::context::{NodeContext, RETRY_INTERVAL};
use crate::neighbours::Neighbours;
use crate::scene::Scene;
use crate::tiling::{ZoneRect, swept};
use crate::zones::Zones;

/// What a probe hit, and the type and pose of a body that was sought.
type ZoneResults = (Vec<QueryHit>, Option<(TypeId, Pose)>);

/// A query that is under way.
pub(crate) struct Query {
    asker: EntityId,
    request: u64,
    search_target: SearchTarget,
    /// The zones yet to answer, and when each was asked.
    outstanding: BTreeMap<ZoneId, Option<Time>>,
    found: Vec<QueryHit>,
    body: Option<(TypeId, Pose)>,
}

impl Query {
    /// Starts the query for a request to `asker`, which is at `position`.
    pub(crate) fn new(
        cx: &NodeContext,
        scene: &Scene,
        asker: EntityId,
        position: Vector,
        request: u64,
        search_target: SearchTarget,
    ) -> Self {
        let mut query = Self {
            asker,
            request,
            search_target,
            outstanding: BTreeMap::new(),
            found: Vec::new(),
            body: None,
        };
        let margin = cx.defs.longest_reach_m + 0.5;
        let zones: Vec<_> = match search_target {
            SearchTarget::Body(entity) => {
                query.body = scene.type_and_pose(entity);
                let reach = Bounds::point(position).grown(scene.world.zone_size / 2.0 + margin);
                ZoneRect::under(&scene.world, &reach).zones().filter(|_| query.body.is_none()).collect()
            }
            SearchTarget::Space(from, probe) => {
                let Some((direction, max_m, _)) = as_ray(from, &probe) else {
                    let zones = ZoneRect::under(&scene.world, &extent(from, &probe).grown(margin)).zones();
                    query.outstanding = zones.map(|zone| (zone, None)).collect();
                    return query;
                };
                // No zone behind something that is known to be in the way need be loaded.
                let home = scene.world.zone_at(position);
                query.add(run_probe(scene, asker, from, &probe, &extent(from, &probe), home));
                let length = query.found.first().map_or(max_m, |first| first.distance);
                let line = swept(&Bounds::point(from), direction * length).grown(margin);
                let side = scene.world.zone_size;
                let column = Shape::Box {
                    size: Vector::new(side + 2.0 * margin, 2.0 * length + 1.0, side + 2.0 * margin),
                };
                let crossed = ZoneRect::under(&scene.world, &line).zones().filter(|zone| {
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
        query.outstanding = zones.into_iter().map(|zone| (zone, None)).collect();
        query
    }

    /// Searches the tile's own zones and asks for the rest. True once the query is complete.
    pub(crate) fn poll(
        &mut self,
        cx: &mut NodeContext,
        scene: &Scene,
        zones: &mut Zones,
        neighbours: &mut Neighbours,
    ) -> bool {
        let mut outstanding = take(&mut self.outstanding);
        outstanding.retain(|&zone, asked| {
            let search =
                Search { asker: self.asker, request: self.request, zone, search_target: self.search_target };
            if let Some((found, body)) = search_zone(cx, scene, zones, &search) {
                self.add(found);
                self.body = self.body.or(body);
                return false;
            }
            cx.request_zone(zone);
            if let Some(site) = cx.site_of(zone).filter(|site| *site != scene.site && cx.is_reachable(*site))
                && asked.is_none_or(|asked| asked + RETRY_INTERVAL <= cx.now)
            {
                *asked = Some(cx.now);
                neighbours.send(site, BorderEvent::Search(search));
            }
            true
        });
        self.outstanding = outstanding;
        self.outstanding.is_empty() || self.body.is_some()
    }

    /// Merges another site's answer, if it is one that is awaited.
    pub(crate) fn receive(&mut self, search: &Search, (found, body): ZoneResults) {
        if self.request == search.request && self.outstanding.remove(&search.zone).is_some() {
            self.add(found);
            self.body = self.body.or(body);
        }
    }

    /// Looks for a sought body in the scene again, since it may have arrived or moved.
    pub(crate) fn refresh_body(&mut self, scene: &Scene) {
        if let SearchTarget::Body(entity) = self.search_target {
            self.body = scene.type_and_pose(entity).or(self.body);
        }
    }

    pub(crate) fn found_body(&self) -> Option<(TypeId, Pose)> {
        self.body
    }

    /// The findings, nearest first.
    pub(crate) fn take_findings(&mut self) -> Vec<QueryHit> {
        take(&mut self.found)
    }

    fn add(&mut self, found: Vec<QueryHit>) {
        self.found.extend(found);
        self.found.sort_by(|a, b| a.entity.cmp(&b.entity).then(a.distance.total_cmp(&b.distance)));
        self.found.dedup_by_key(|finding| finding.entity);
        self.found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let many = matches!(self.search_target, SearchTarget::Space(_, Probe::Overlap { .. }));
        self.found.truncate(if many { MAX_QUERY_HITS } else { 1 });
    }
}

/// Searches one zone, if the tile serves it.
pub(crate) fn search_zone(
    cx: &NodeContext,
    scene: &Scene,
    zones: &mut Zones,
    search: &Search,
) -> Option<ZoneResults> {
    if !zones.serves(search.zone) {
        return None;
    }
    zones.note_activity(search.zone, cx.now);
    Some(match search.search_target {
        SearchTarget::Body(entity) => (Vec::new(), scene.type_and_pose(entity)),
        SearchTarget::Space(from, probe) => {
            let zone = scene.world.zone_bounds(search.zone).grown(cx.defs.longest_reach_m + 0.5);
            let whole = extent(from, &probe);
            let part = Bounds { min: whole.min.sup(&zone.min), max: whole.max.inf(&zone.max) };
            (run_probe(scene, search.asker, from, &probe, &part, search.zone), None)
        }
    })
}

/// What a probe finds of the flat ground, of the land in one zone, and of the bodies that overlap `bounds`.
fn run_probe(
    scene: &Scene,
    asker: EntityId,
    from: Vector,
    probe: &Probe,
    bounds: &Bounds,
    zone: ZoneId,
) -> Vec<QueryHit> {
    let mut found = Vec::new();
    let ray = as_ray(from, probe);
    scene.index.visit(
        bounds,
        ray.map_or(Category::MATERIAL, |(.., categories)| categories),
        |entity, obstacle| {
            let shape = obstacle.solid.shape();
            let hit = match (ray, *probe) {
                _ if entity == asker => None,
                (Some(_), _)
                    if scene.bodies.get(entity).is_some_and(|it| it.is_rider() && !it.is_seated()) =>
                {
                    None
                }
                (Some((direction, max_m, _)), _) => {
                    cast_ray_with_normal(shape, &obstacle.pose, from, direction, max_m)
                        .map(|(distance, normal)| (from + direction * distance, normal, distance))
                }
                (None, Probe::Overlap { radius_m, arc, sight }) => {
                    let point = nearest_point(shape, &obstacle.pose, from);
                    let normal = (from - point).try_normalize(0.0).unwrap_or_default();
                    Some((point, normal, (from - point).norm()))
                        .filter(|(.., distance)| *distance <= radius_m)
                        .filter(|_| {
                            let towards = [point - from, obstacle.pose.position - from];
                            arc.is_none_or(|arc| towards.iter().any(|toward| is_within(arc, *toward)))
                        })
                        .filter(|_| !sight || is_in_sight(scene, from, point, [asker, entity]))
                }
                (None, _) => None,
            };
            found.extend(hit.map(|(position, normal, distance)| QueryHit {
                entity: Some(entity),
                position,
                normal,
                distance,
            }));
        },
    );
    if let Some((direction, max_m, _)) = ray.filter(|(direction, ..)| scene.world.ground && direction.y < 0.0)
    {
        let distance = from.y.max(0.0) / -direction.y;
        let position = Vector::new(from.x + direction.x * distance, 0.0, from.z + direction.z * distance);
        found.extend((distance <= max_m).then_some(QueryHit {
            entity: None,
            position,
            normal: Vector::y(),
            distance,
        }));
    }
    found.extend(ray.and_then(|(direction, max_m, _)| cast_at_land(scene, from, direction, max_m, zone)));
    found
}

/// Where a ray meets the land within one zone. A site knows how the land has been edited only near its own zones.
fn cast_at_land(
    scene: &Scene,
    from: Vector,
    direction: Vector,
    max_m: f64,
    zone: ZoneId,
) -> Option<QueryHit> {
    let (land, column) = (scene.index.land()?, scene.world.zone_bounds(zone).grown(1e-3));
    let (mut enters_m, mut leaves_m) = (0.0, max_m);
    for axis in [0, 2] {
        // Along an axis that the ray does not move on, these are infinite, and alike in sign if it misses the zone.
        let [a, b] = [column.min[axis], column.max[axis]].map(|edge| (edge - from[axis]) / direction[axis]);
        (enters_m, leaves_m) = (a.min(b).max(enters_m), a.max(b).min(leaves_m));
    }
    if enters_m > leaves_m {
        return None;
    }
    let start = from + direction * enters_m;
    let surface = Vector::new(start.x, land.height(start.x, start.z), start.z);
    if start.y <= surface.y {
        // As with the flat ground, a ray that starts underneath and points down finds the surface over it.
        let normal = land.normal(start.x, start.z);
        return (direction.dot(&normal) < 0.0).then_some(QueryHit {
            entity: None,
            position: surface,
            normal,
            distance: enters_m,
        });
    }
    let (metres, normal) = land.cast_ray(start, direction, leaves_m - enters_m)?;
    Some(QueryHit { entity: None, position: start + direction * metres, normal, distance: enters_m + metres })
}

/// Whether an offset is inside a sector. One that is straight up or down is inside any.
fn is_within(arc: Sector, offset: Vector) -> bool {
    let facing = (yawed(arc.yaw) * -Vector::z()).xz();
    offset.xz().norm() < 1e-6 || offset.xz().angle(&facing) <= arc.width / 2.0 + 1e-9
}

/// Whether neither the land nor a wall or door, other than the two `ends`, lies between two points.
fn is_in_sight(scene: &Scene, from: Vector, to: Vector, ends: [EntityId; 2]) -> bool {
    /// A wall this close behind a body's surface does not hide it.
    const FLUSH_M: f64 = 0.02;
    let (line, length_m) = (SightLine::new(from, to), (to - from).norm());
    let mut blocked = scene.index.land().is_some_and(|land| line.is_blocked_by_land(land));
    scene.index.visit(&line.bounds(), &[Category::Fixed, Category::Driven], |entity, wall| {
        blocked = blocked
            || (length_m > FLUSH_M
                && !ends.contains(&entity)
                && wall
                    .solid
                    .cast_ray(&wall.pose, from, (to - from) / length_m, length_m - FLUSH_M)
                    .is_some());
    });
    !blocked
}

/// A probe as a line: its unit direction, its length and what stops it. `None` for an overlap.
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
        (None, Probe::Overlap { radius_m, .. }) => Bounds::point(from).grown(*radius_m),
        (None, _) => unreachable!("every other probe is a ray"),
    }
}
