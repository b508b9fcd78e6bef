//! Short encodings for the lists that carry something for every walker, several times a second.
//!
//! They lose nothing. A list is one string of bytes, which is far quicker to write and read than a value for each
//! field. Whole numbers take seven bits to a byte, and a group of floats begins with a mask of those that are not zero.

use bytes::{BufMut, Bytes};
use dee_model::bits::Malformed;
use dee_model::body::{Medium, Modes, Stance};
use dee_model::ids::{EntityId, Epoch, Term, TypeId, WorldId};
use dee_model::input::{
    Attitude, Control, Controls, HeldKeys, Input, InputNumber, MovementState, PlayerState,
};
use dee_model::space::{Pose, Vector};
use dee_model::time::{Tick, Time};
use dee_model::wire;
use serde::{Deserialize, Deserializer, Serializer};

use crate::message::InputRun;
use crate::record::{BodyRecord, FallDelay, KindState, Save, TimeUsed};

pub(crate) trait Packed: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(from: &mut Reader) -> Result<Self, Malformed>;
}

pub(crate) fn serialize<T: Packed, S: Serializer>(list: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    let mut out = Vec::with_capacity(64 * list.len());
    list.iter().for_each(|item| item.write(&mut out));
    serializer.serialize_bytes(&out)
}

pub(crate) fn deserialize<'de, T: Packed, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let bytes = Bytes::deserialize(deserializer)?;
    let (mut from, mut list) = (Reader(&bytes), Vec::new());
    while !from.0.is_empty() {
        list.push(T::read(&mut from).map_err(serde::de::Error::custom)?);
    }
    Ok(list)
}

fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// At most sixteen.
fn put_floats<const N: usize>(out: &mut Vec<u8>, floats: [f64; N]) {
    out.put_u16_le(floats.iter().rfold(0, |mask, float| mask << 1 | u16::from(float.to_bits() != 0)));
    floats
        .iter()
        .filter(|float| float.to_bits() != 0)
        .for_each(|it| out.extend_from_slice(&it.to_le_bytes()));
}

pub(crate) struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn number<T: TryFrom<u64>>(&mut self) -> Result<T, Malformed> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let [byte] = self.bytes()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(number).map_err(|_| Malformed);
            }
        }
        Err(Malformed)
    }

    fn floats<const N: usize>(&mut self) -> Result<[f64; N], Malformed> {
        let (mask, mut floats) = (u16::from_le_bytes(self.bytes()?), [0.0; N]);
        for (_, float) in floats.iter_mut().enumerate().filter(|(index, _)| mask >> index & 1 == 1) {
            *float = f64::from_le_bytes(self.bytes()?);
        }
        Ok(floats)
    }
}

impl Packed for Input {
    fn write(&self, out: &mut Vec<u8>) {
        let Self { heading, throttle, jump, modes, aim, controls } = *self;
        let ([low, high], drives) = (heading.to_le_bytes(), controls != Controls::default());
        let flags = u8::from(jump) | u8::from(aim.is_some()) << 1 | u8::from(drives) << 2;
        out.extend_from_slice(&[low, high, throttle, modes.0, flags]);
        aim.into_iter().for_each(|aim| out.put_u16_le(aim));
        if drives {
            out.extend([controls.throttle, controls.turn, controls.lift].map(i8::cast_unsigned));
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Malformed> {
        let [low, high, throttle, modes, flags] = from.bytes()?;
        let aim = if flags & 2 == 0 { None } else { Some(u16::from_le_bytes(from.bytes()?)) };
        let [drive, turn, lift] = if flags & 4 == 0 { [0; 3] } else { from.bytes()?.map(u8::cast_signed) };
        let (heading, controls) = (u16::from_le_bytes([low, high]), Controls { throttle: drive, turn, lift });
        Ok(Self { heading, throttle, jump: flags & 1 == 1, modes: Modes(modes), aim, controls })
    }
}

/// Whether a character is grounded, its stance and the keys that it holds.
impl Packed for (bool, Stance, HeldKeys) {
    fn write(&self, out: &mut Vec<u8>) {
        let (grounded, Stance { modes, medium }, HeldKeys { modes: held, jump, air_jumps }) = *self;
        let medium = match medium {
            None => 0,
            Some(Medium::Water) => 1,
            Some(Medium::Ladder) => 2,
        };
        out.extend_from_slice(&[
            u8::from(grounded) | u8::from(jump) << 1 | medium << 2,
            modes.0,
            held.0,
            air_jumps,
        ]);
    }

    fn read(from: &mut Reader) -> Result<Self, Malformed> {
        let [flags, modes, held, air_jumps] = from.bytes()?;
        let media = [None, Some(Medium::Water), Some(Medium::Ladder)];
        let stance =
            Stance { modes: Modes(modes), medium: *media.get(usize::from(flags >> 2)).ok_or(Malformed)? };
        Ok((flags & 1 == 1, stance, HeldKeys { modes: Modes(held), jump: flags & 2 != 0, air_jumps }))
    }
}

impl Packed for MovementState {
    fn write(&self, out: &mut Vec<u8>) {
        let Self { position: p, yaw, momentum: m, grounded, stance, held, attitude } = *self;
        let Attitude { pitch, roll, rates: r } = attitude;
        put_floats(out, [p.x, p.y, p.z, yaw, m.x, m.y, m.z, pitch, roll, r.x, r.y, r.z]);
        (grounded, stance, held).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Malformed> {
        let floats = from.floats::<12>()?;
        let [position, momentum, rates] = [0, 4, 9].map(|first| vector_at(&floats, first));
        let (grounded, stance, held) = Packed::read(from)?;
        let attitude = Attitude { pitch: floats[7], roll: floats[8], rates };
        Ok(Self { position, yaw: floats[3], momentum, grounded, stance, held, attitude })
    }
}

fn vector_at(floats: &[f64], first: usize) -> Vector {
    Vector::new(floats[first], floats[first + 1], floats[first + 2])
}

impl Packed for InputRun {
    fn write(&self, out: &mut Vec<u8>) {
        let Self { entity, first, inputs, claim } = self;
        put_number(out, entity.0);
        put_number(out, first.0.into());
        put_number(out, (inputs.len() as u64) << 1 | u64::from(claim.is_some()));
        inputs.iter().for_each(|input| input.write(out));
        claim.iter().for_each(|claim| claim.write(out));
    }

    fn read(from: &mut Reader) -> Result<Self, Malformed> {
        let (entity, first, shape) =
            (EntityId(from.number()?), InputNumber(from.number()?), from.number::<u64>()?);
        let mut run = Self { entity, first, inputs: Default::default(), claim: None };
        for _ in 0..shape >> 1 {
            run.inputs.push(Input::read(from)?);
        }
        if shape & 1 == 1 {
            run.claim = Some(Box::new(MovementState::read(from)?));
        }
        Ok(run)
    }
}

impl Packed for (EntityId, PlayerState) {
    fn write(&self, out: &mut Vec<u8>) {
        let (entity, PlayerState { applied, movement, control, relocations }) = self;
        put_number(out, entity.0);
        put_number(out, applied.0.into());
        movement.write(out);
        match control {
            Control::Itself => out.extend_from_slice(&[*relocations, 0]),
            Control::Carried => out.extend_from_slice(&[*relocations, 1]),
            Control::Steers(carrier) => {
                out.extend_from_slice(&[*relocations, 2]);
                put_number(out, carrier.0);
            }
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Malformed> {
        let (entity, applied) = (EntityId(from.number()?), InputNumber(from.number()?));
        let (movement, [relocations, control]) = (MovementState::read(from)?, from.bytes()?);
        let control = match control {
            0 => Control::Itself,
            1 => Control::Carried,
            2 => Control::Steers(EntityId(from.number()?)),
            _ => return Err(Malformed),
        };
        Ok((entity, PlayerState { applied, movement, control, relocations }))
    }
}

/// What a save begins with. All but the first are of a body that is kept, and has nothing but its motion.
const WHOLE: u8 = 0;
const RIGID: u8 = 1;
const CHARACTER: u8 = 2;

impl Packed for Save {
    fn write(&self, out: &mut Vec<u8>) {
        // Every field is named, so that a new one cannot be left out.
        #[rustfmt::skip]
        let BodyRecord {
            entity, entity_type, epoch, world, pose, velocity: v, spin: s, asleep, state, overrides, arrival, applied,
            inside, touching, last_event, events, joints, weapon, spent, mount, modes,
        } = &self.record;
        let lengths =
            [overrides.len(), inside.len(), touching.len(), events.len(), joints.len(), modes.len()];
        let is_plain = lengths == [0; 6] && arrival.is_none() && weapon.is_none() && mount.is_none();
        let (kind, m) = match state {
            KindState::None if is_plain && !self.released => (RIGID, Vector::zeros()),
            KindState::Character { momentum, .. } if is_plain && !self.released => (CHARACTER, *momentum),
            _ => {
                let whole = wire::encode(self);
                out.push(WHOLE);
                put_number(out, whole.len() as u64);
                return out.extend_from_slice(&whole);
            }
        };
        let TimeUsed { steps, shots, fall: FallDelay { ticks, overdue } } = *spent;
        out.extend_from_slice(&[kind, u8::from(*asleep) | u8::from(overdue) << 1, ticks]);
        let identity = [entity.0, entity_type.0.into(), epoch.term.0, epoch.handoffs, world.0];
        identity
            .into_iter()
            .chain([*applied, *last_event, steps.0, shots.0])
            .for_each(|it| put_number(out, it));
        let (p, r) = (pose.position, pose.rotation);
        put_floats(out, [p.x, p.y, p.z, v.x, v.y, v.z, s.x, s.y, s.z, m.x, m.y, m.z, r.i, r.j, r.k, r.w]);
        if let KindState::Character { input, momentum: _, grounded, stance, held, relocations } = *state {
            put_number(out, input.0.into());
            out.push(relocations);
            (grounded, stance, held).write(out);
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Malformed> {
        let [kind] = from.bytes()?;
        if kind == WHOLE {
            let length: usize = from.number()?;
            return wire::decode(from.0.split_off(..length).ok_or(Malformed)?).map_err(|_| Malformed);
        }
        let ([flags, ticks], entity, entity_type) = (from.bytes()?, from.number()?, from.number()?);
        let epoch = Epoch { term: Term(from.number()?), handoffs: from.number()? };
        let mut record =
            BodyRecord::new(EntityId(entity), TypeId(entity_type), WorldId(from.number()?), Pose::default());
        (record.epoch, record.asleep) = (epoch, flags & 1 == 1);
        (record.applied, record.last_event) = (from.number()?, from.number()?);
        let fall = FallDelay { ticks, overdue: flags & 2 != 0 };
        record.spent = TimeUsed { steps: Tick(from.number()?), shots: Time(from.number()?), fall };
        let floats = from.floats::<16>()?;
        [record.pose.position, record.velocity, record.spin] =
            [0, 3, 6].map(|first| vector_at(&floats, first));
        record.pose.rotation.as_mut_unchecked().coords.copy_from_slice(&floats[12..]);
        if kind == CHARACTER {
            let (input, [relocations], momentum) =
                (InputNumber(from.number()?), from.bytes()?, vector_at(&floats, 9));
            let (grounded, stance, held) = Packed::read(from)?;
            record.state = KindState::Character { input, momentum, grounded, stance, held, relocations };
        } else if kind != RIGID {
            return Err(Malformed);
        }
        Ok(Self { record, released: false })
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use dee_model::space::yawed;

    use super::*;
    use crate::record::Event;

    /// Checks that an item comes back the same, and that no part of it is taken for a whole one.
    #[track_caller]
    fn packed_length<T: Packed + PartialEq + Debug>(item: &T) -> usize {
        let mut bytes = Vec::new();
        item.write(&mut bytes);
        let mut from = Reader(&bytes);
        assert_eq!((T::read(&mut from).ok().as_ref(), from.0.len()), (Some(item), 0));
        assert!((0..bytes.len()).all(|length| T::read(&mut Reader(&bytes[..length])).is_err()));
        bytes.len()
    }

    const STANCE: Stance = Stance { modes: Modes(5), medium: Some(Medium::Ladder) };
    const HELD: HeldKeys = HeldKeys { modes: Modes(6), jump: true, air_jumps: 2 };

    #[test]
    fn inputs_and_players_states_lose_nothing() {
        let attitude = Attitude { pitch: 8.0, roll: 9.0, rates: Vector::new(10.0, 0.0, 12.0) };
        let (position, momentum) = (Vector::new(0.1, 2.0, -3e5), Vector::new(5.0, 6.0, 7.0));
        let movement = MovementState {
            position,
            yaw: 4.0,
            momentum,
            grounded: true,
            stance: STANCE,
            held: HELD,
            attitude,
        };
        let controls = Controls { throttle: -128, turn: 3, lift: 127 };
        let input =
            Input { heading: 513, throttle: 9, jump: true, modes: Modes(3), aim: Some(700), controls };
        let (entity, number) = (EntityId(u64::MAX), InputNumber(u16::MAX));
        for (count, claim) in [(0, None), (9, Some(Box::new(movement)))] {
            let inputs = [input, Input::default()].into_iter().cycle().take(count).collect();
            packed_length(&InputRun { entity, first: number, inputs, claim });
        }
        for control in [Control::Itself, Control::Carried, Control::Steers(EntityId(300))] {
            packed_length(&(entity, PlayerState { applied: number, movement, control, relocations: 7 }));
        }
    }

    #[test]
    fn a_save_loses_nothing_and_a_routine_one_is_under_half_the_size() {
        let pose = Pose { position: Vector::new(1.5, 0.9, -7.25), rotation: yawed(1.0) };
        let mut record = BodyRecord::new(EntityId(70_000), TypeId(3), WorldId::MAIN.instance(2), pose);
        (record.epoch, record.velocity) = (Epoch { term: Term(4), handoffs: 5 }, Vector::new(4.0, 0.0, 1.0));
        let (input, momentum) = (InputNumber(900), Vector::new(0.0, -2.0, 0.0));
        let walking = KindState::Character {
            input,
            momentum,
            grounded: true,
            stance: STANCE,
            held: HELD,
            relocations: 1,
        };
        for state in [KindState::None, walking] {
            let mut save = Save { record: BodyRecord { state, ..record.clone() }, released: false };
            assert!(2 * packed_length(&save) < wire::encode(&save).len());
            (save.record.applied, save.record.last_event, save.record.asleep) = (6, 7, true);
            save.record.spin = Vector::new(1.0, 2.0, 3.0);
            save.record.spent =
                TimeUsed { steps: Tick(8), shots: Time(9), fall: FallDelay { ticks: 3, overdue: true } };
            packed_length(&save);
            packed_length(&Save { released: true, ..save.clone() });
            save.record.events.push(Event::OutOfBounds);
            packed_length(&save);
        }
    }
}
