//! A body as a row of the store. One is written each second for every body that is awake, so it is packed by hand.
//!
//! ```text
//! row   0xc1   flags: u8   10 numbers   floats   [character]   [MessagePack: details, reposition]
//! ```
//!
//! A number takes seven bits to a byte. The floats are a mask of 16 bits, and then those of them that are not zero.
//! Formats 2 to 4 wrote a MessagePack array, which never begins with 0xc1, and such a row stays until it is next saved.

use bytes::{Buf, BufMut};
use dee_cluster_protocol::record::{BodyRecord, FallDelay, KindState, TimeUsed};
use dee_model::body::Stance;
use dee_model::ids::{EntityId, Epoch, Term, TypeId, WorldId};
use dee_model::input::{HeldKeys, InputNumber};
use dee_model::space::{Pose, Vector};
use dee_model::time::{Tick, Time};
use dee_model::wire;
use serde::Deserialize;

use super::body::{Body, Reposition};
use super::stored_record::{Details, StoredRecord};

const PACKED: u8 = 0xc1;

const PRESENT: u8 = 1;
const ON_GROUND: u8 = 1 << 1;
const ASLEEP: u8 = 1 << 2;
const FALL_OVERDUE: u8 = 1 << 3;
/// A character with no keys held and nothing else to store. Its momentum is among the floats.
const PLAIN_CHARACTER: u8 = 1 << 4;
const HAS_DETAILS: u8 = 1 << 5;

#[derive(Deserialize)]
struct OldRow {
    record: BodyRecord,
    present: bool,
    reposition: Option<Box<Reposition>>,
    #[serde(default)]
    on_ground: bool,
}

impl Body {
    pub(crate) fn write_row(&self, out: &mut Vec<u8>) {
        let (record, details) = (&self.record, &*self.record);
        let is_plain = self.reposition.is_none() && details.are_only_motion();
        let (form, m, character) = match details.state {
            KindState::None if is_plain => (0, Vector::zeros(), None),
            KindState::Character { input, momentum, grounded, stance, held, relocations }
                if is_plain && stance == Stance::default() && held == HeldKeys::default() =>
            {
                let [low, high] = input.0.to_le_bytes();
                (PLAIN_CHARACTER, momentum, Some([low, high, grounded.into(), relocations]))
            }
            _ => (HAS_DETAILS, Vector::zeros(), None),
        };
        let TimeUsed { steps, shots, fall: FallDelay { ticks, overdue } } = details.spent;
        let flags = [
            (self.present, PRESENT),
            (self.on_ground, ON_GROUND),
            (record.asleep, ASLEEP),
            (overdue, FALL_OVERDUE),
        ];
        let flags = flags.into_iter().fold(form, |flags, (is_set, flag)| flags | (u8::from(is_set) * flag));
        out.extend_from_slice(&[PACKED, flags]);
        let StoredRecord { entity, entity_type, epoch, world, applied, last_event, .. } = *record;
        #[rustfmt::skip]
        let numbers = [
            entity.0, entity_type.0.into(), epoch.term.0, epoch.handoffs, world.0, applied, last_event,
            steps.0, shots.0, ticks.into(),
        ];
        numbers.into_iter().for_each(|number| put_number(out, number));
        let (p, r, v, s) = (record.pose.position, record.pose.rotation, details.velocity, details.spin);
        put_floats(out, [p.x, p.y, p.z, v.x, v.y, v.z, s.x, s.y, s.z, m.x, m.y, m.z, r.i, r.j, r.k, r.w]);
        character.iter().for_each(|bytes| out.extend_from_slice(bytes));
        if form == HAS_DETAILS {
            rmp_serde::encode::write(out, &(details, &self.reposition)).expect("our own types serialise");
        }
    }

    /// Nothing if the row is malformed.
    pub(crate) fn read_row(row: &[u8]) -> Option<Box<Self>> {
        let [PACKED, flags, ref rest @ ..] = *row else {
            let OldRow { record, present, reposition, on_ground } = wire::decode(row).ok()?;
            return Some(Box::new(Self { present, reposition, on_ground, ..*Self::new(record) }));
        };
        let (mut rest, mut numbers, has) = (rest, [0; 10], |flag: u8| flags & flag != 0);
        for number in &mut numbers {
            *number = take_number(&mut rest)?;
        }
        let [entity, entity_type, term, handoffs, world, applied, last_event, steps, shots, ticks] = numbers;
        let floats = take_floats(&mut rest)?;
        let [position, velocity, spin, momentum] =
            [0, 3, 6, 9].map(|first| Vector::new(floats[first], floats[first + 1], floats[first + 2]));
        let mut pose = Pose { position, ..Pose::default() };
        pose.rotation.as_mut_unchecked().coords.copy_from_slice(&floats[12..]);
        let mut record = StoredRecord {
            entity: EntityId(entity),
            entity_type: TypeId(entity_type.try_into().ok()?),
            epoch: Epoch { term: Term(term), handoffs },
            world: WorldId(world),
            pose,
            asleep: has(ASLEEP),
            applied,
            last_event,
            details: None,
        };
        let mut reposition = None;
        match (flags & !(PRESENT | ON_GROUND | ASLEEP | FALL_OVERDUE), rest) {
            (0, []) => {}
            (PLAIN_CHARACTER, &[low, high, grounded, relocations]) => {
                let (input, grounded) = (InputNumber(u16::from_le_bytes([low, high])), grounded != 0);
                let (stance, held) = Default::default();
                record.state = KindState::Character { input, momentum, grounded, stance, held, relocations };
            }
            (HAS_DETAILS, _) => (*record, reposition) = wire::decode::<(Details, _)>(rest).ok()?,
            _ => return None,
        }
        let fall = FallDelay { ticks: ticks.try_into().ok()?, overdue: has(FALL_OVERDUE) };
        let motion = (velocity, spin, TimeUsed { steps: Tick(steps), shots: Time(shots), fall });
        if motion != (record.velocity, record.spin, record.spent) {
            (record.velocity, record.spin, record.spent) = motion;
        }
        let (present, on_ground, index_entries) = (has(PRESENT), has(ON_GROUND), Default::default());
        Some(Box::new(Self { record, present, reposition, on_ground, index_entries }))
    }
}

fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

fn put_floats(out: &mut Vec<u8>, floats: [f64; 16]) {
    let bits = floats.map(f64::to_bits);
    out.put_u16_le(bits.iter().rfold(0, |mask, bits| mask << 1 | u16::from(*bits != 0)));
    bits.iter().filter(|bits| **bits != 0).for_each(|bits| out.extend_from_slice(&bits.to_le_bytes()));
}

fn take_floats(bytes: &mut &[u8]) -> Option<[f64; 16]> {
    let (mask, mut floats) = (bytes.try_get_u16_le().ok()?, [0.0; 16]);
    for (_, float) in floats.iter_mut().enumerate().filter(|(index, _)| mask >> index & 1 == 1) {
        *float = bytes.try_get_f64_le().ok()?;
    }
    Some(floats)
}

#[cfg(test)]
mod tests {
    use dee_model::body::Modes;
    use dee_model::space::yawed;

    use super::*;
    use crate::state::Entity;

    fn at_rest() -> BodyRecord {
        let pose = Pose { position: Vector::new(1.5, 0.0, -7e4), rotation: yawed(1.0) };
        let record = BodyRecord::new(EntityId(70_000), TypeId(3), WorldId::MAIN.instance(2), pose);
        let epoch = Epoch { term: Term(4), handoffs: 500 };
        BodyRecord { epoch, asleep: true, applied: 6, last_event: u64::MAX, ..record }
    }

    fn walking(held: HeldKeys) -> BodyRecord {
        let (input, momentum, stance) = (InputNumber(900), Vector::new(0.0, -2.0, 0.0), Stance::default());
        BodyRecord {
            state: KindState::Character { input, momentum, grounded: true, stance, held, relocations: 9 },
            velocity: Vector::new(4.0, 0.0, 1.0),
            spin: Vector::new(0.0, 3.0, 0.0),
            spent: TimeUsed { steps: Tick(8), shots: Time(9), fall: FallDelay { ticks: 200, overdue: true } },
            asleep: false,
            ..at_rest()
        }
    }

    #[test]
    fn a_row_loses_nothing_and_no_part_of_one_is_taken_for_the_whole() {
        let sensed = BodyRecord { inside: vec![EntityId(5)], modes: vec!["run".to_owned()], ..at_rest() };
        let running = walking(HeldKeys { modes: Modes(1), ..HeldKeys::default() });
        for record in [at_rest(), walking(HeldKeys::default()), running, sensed] {
            for is_lifted in [false, true] {
                let (mut body, mut row) = (Body::new(record.clone()), Vec::new());
                let turn = Reposition { yaw_radians: Some(2.0), ..Reposition::default() };
                (body.present, body.on_ground) = (!is_lifted, is_lifted);
                body.reposition = is_lifted.then(|| Box::new(turn));
                body.write_row(&mut row);
                let old_row = wire::encode(&(&record, body.present, &body.reposition, body.on_ground));
                assert!(is_lifted || 3 * row.len() < 2 * old_row.len());
                for read in [&row[..], &old_row].map(|row| Body::read_row(row).unwrap()) {
                    assert_eq!(read.record.to_record(), record);
                    let yaw = read.reposition.and_then(|it| it.yaw_radians);
                    assert_eq!((read.present, read.on_ground), (!is_lifted, is_lifted));
                    assert_eq!(yaw, is_lifted.then_some(2.0));
                }
                assert!((0..row.len()).all(|length| Body::read_row(&row[..length]).is_none()));
            }
        }
    }

    #[test]
    fn a_body_that_comes_to_rest_takes_little_room() {
        let mut body = Body::new(walking(HeldKeys::default()));
        body.record.replace(at_rest());
        assert!(body.record.details.is_none());
        assert!(size_of::<Entity>() + size_of::<Body>() <= 224);
    }
}
