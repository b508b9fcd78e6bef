//! Culls the instances, and orders what is left into draw calls.

use super::batches::{Batches, Call, Role};
use super::instances::{Entries, Entry, Record};
use super::volumes::{Cascades, Frustum};

/// Of blended instances, this many of the nearest are drawn strictly from back to front. The rest are in that order
/// only within their kind, so that they cannot take a call each.
const MAX_SORTED: usize = 64;

/// One call for each kind, which draws it into every cascade.
pub(super) fn shadow_calls(entries: &Entries, cascades: &Cascades, batches: &mut Batches) -> Vec<Call> {
    let casters = Vec::from_iter(entries.iter().filter(|entry| entry.casts_shadow));
    let (mut calls, mut records) = (Vec::new(), Vec::new());
    for run in casters.chunk_by(|a, b| a.kind == b.kind) {
        records.clear();
        for entry in run {
            cascades.needing(entry.extent, |cascade| records.push(entry.record.in_cascade(cascade)));
        }
        if !records.is_empty() {
            calls.push(batches.call(run[0].kind, Role::Shadow, &records));
        }
    }
    calls
}

/// What is opaque from front to back, which spares shading what is hidden, and then what is blended from back to front.
pub(super) fn color_calls(entries: &Entries, frustum: &Frustum, batches: &mut Batches) -> Vec<Call> {
    let (blended, opaque): (Vec<_>, Vec<_>) =
        entries.iter().filter(|entry| frustum.touches(entry.extent)).partition(|entry| entry.is_blended);
    let mut records: Vec<Record> = Vec::new();
    let mut call = |run: &[&Entry]| {
        records.clear();
        records.extend(run.iter().map(|entry| entry.record));
        let kind = run[0].kind;
        batches.call(kind, batches.next_color_role(kind), &records)
    };
    // By its far side, the ground comes after what stands on it, and the sky last.
    let far_side =
        |entry: &&Entry| ((entry.extent.centre - frustum.eye).abs() + entry.extent.half).length_squared();
    let runs = Vec::from_iter(opaque.chunk_by(|a, b| a.kind == b.kind));
    let nearest_first = ranked(runs.iter().map(|run| run.iter().map(far_side).fold(f32::MAX, f32::min)));
    let mut calls = Vec::from_iter(nearest_first.map(|index| call(runs[index])));
    calls.extend(back_to_front(&blended, frustum).chunk_by(|a, b| a.kind == b.kind).map(call));
    calls
}

/// `entries` has those of one kind together.
fn back_to_front<'a>(entries: &[&'a Entry], frustum: &Frustum) -> Vec<&'a Entry> {
    let order =
        Vec::from_iter(ranked(entries.iter().map(|it| -it.extent.centre.distance_squared(frustum.eye))));
    let (far, near) = order.split_at(order.len().saturating_sub(MAX_SORTED));
    let first_of_kind = |&index: &usize| entries.partition_point(|it| it.kind < entries[index].kind) as f32;
    let far = ranked(far.iter().map(first_of_kind)).map(|place| far[place]);
    far.chain(near.iter().copied()).map(|index| entries[index]).collect()
}

/// The indices of the values, from that of the least to that of the greatest. Equal values keep their order.
fn ranked(values: impl Iterator<Item = f32>) -> impl Iterator<Item = usize> {
    let mut pairs = Vec::from_iter(values.zip(0..));
    dee_presentation::sort::ranked(&mut pairs);
    pairs.into_iter().map(|(_, index)| index)
}
