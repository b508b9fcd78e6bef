//! Decodes what `dee_model::wire::encode` writes, in little code.
//!
//! `wire::decode` accepts any MessagePack form for any type, and the code for that would be a sixth of the browser's
//! download. This reads only the form that each type is written in: a struct is an array, a variant without data is
//! its name, and any other variant is a map from its name to its data.

use std::fmt::Display;

use dee_model::limits::MAX_VALUE_DEPTH;
use rmp::{Marker, decode};
use serde::de::{self, Deserialize, DeserializeSeed, Expected, Unexpected, Visitor};

/// Each level of a value is a variant and a map, and the enclosing message adds some more.
const MAX_NESTING: usize = 2 * MAX_VALUE_DEPTH + 128;

/// It holds no text, since every decoded field would then need the code to free that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("a message is cut short, or has a part of the wrong type")]
    Form,
    #[error("a message has a value that is not allowed")]
    Value,
    #[error("a message is nested more than {MAX_NESTING} deep")]
    TooDeep,
}

/// The defaults of these methods would link the code that describes each type.
impl de::Error for DecodeError {
    fn custom<T: Display>(_: T) -> Self {
        Self::Value
    }

    fn invalid_type(_: Unexpected, _: &dyn Expected) -> Self {
        Self::Form
    }

    fn invalid_length(_: usize, _: &dyn Expected) -> Self {
        Self::Form
    }
}

type Decoded<T> = Result<T, DecodeError>;

pub fn decode<'de, T: Deserialize<'de>>(bytes: &'de [u8]) -> Decoded<T> {
    T::deserialize(&mut Decoder { unread: bytes, depth: 0 })
}

struct Decoder<'de> {
    unread: &'de [u8],
    depth: usize,
}

/// These are called for every field of every message, so inlining them would multiply them.
impl<'de> Decoder<'de> {
    #[inline(never)]
    fn read<T, E>(&mut self, read: impl FnOnce(&mut &'de [u8]) -> Result<T, E>) -> Decoded<T> {
        read(&mut self.unread).map_err(|_| DecodeError::Form)
    }

    fn peek(&self) -> Option<Marker> {
        self.unread.first().copied().map(Marker::from_u8)
    }

    fn take(&mut self, length: u32) -> Decoded<&'de [u8]> {
        self.unread.split_off(..length as usize).ok_or(DecodeError::Form)
    }

    #[inline(never)]
    fn text(&mut self) -> Decoded<&'de str> {
        let length = self.read(decode::read_str_len)?;
        str::from_utf8(self.take(length)?).map_err(|_| DecodeError::Value)
    }

    #[inline(never)]
    fn take_nil(&mut self) -> bool {
        self.peek() == Some(Marker::Null) && self.take(1).is_ok()
    }

    /// Begins an array or a map.
    #[inline(never)]
    fn enter(&mut self, is_map: bool) -> Decoded<Items<'_, 'de>> {
        let left = if is_map { self.read(decode::read_map_len) } else { self.read(decode::read_array_len) }?;
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(DecodeError::TooDeep) } else { Ok(Items { decoder: self, left }) }
    }
}

/// What is left of an array or a map.
struct Items<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    left: u32,
}

impl<'de> Items<'_, 'de> {
    fn next<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Decoded<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.decoder).map(Some)
    }

    #[inline(never)]
    fn leave(self) -> Decoded<()> {
        self.decoder.depth -= 1;
        if self.left == 0 { Ok(()) } else { Err(DecodeError::Form) }
    }
}

macro_rules! scalars {
    ($($method:ident: $visit:ident($read:expr),)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
            visitor.$visit(self.read($read)?)
        }
    )*};
}

macro_rules! same_as {
    ($other:ident: $($method:ident($($unused:ty),*)),*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Decoded<V::Value> {
            self.$other(visitor)
        }
    )*};
}

type Name = &'static str;

impl<'de> de::Deserializer<'de> for &mut Decoder<'de> {
    type Error = DecodeError;

    scalars! {
        deserialize_bool: visit_bool(decode::read_bool),
        deserialize_i8: visit_i8(decode::read_int),
        deserialize_i16: visit_i16(decode::read_int),
        deserialize_i32: visit_i32(decode::read_int),
        deserialize_i64: visit_i64(decode::read_int),
        deserialize_u8: visit_u8(decode::read_int),
        deserialize_u16: visit_u16(decode::read_int),
        deserialize_u32: visit_u32(decode::read_int),
        deserialize_u64: visit_u64(decode::read_int),
        deserialize_f32: visit_f32(decode::read_f32),
        deserialize_f64: visit_f64(decode::read_f64),
    }

    same_as!(deserialize_str: deserialize_char(), deserialize_string(), deserialize_identifier());
    same_as!(deserialize_bytes: deserialize_byte_buf());
    same_as!(deserialize_seq: deserialize_tuple(usize), deserialize_tuple_struct(Name, usize));
    same_as!(deserialize_seq: deserialize_struct(Name, &'static [Name]));
    same_as!(deserialize_any: deserialize_ignored_any());

    /// So a message can hold no untagged enum or flattened struct.
    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Decoded<V::Value> {
        Err(DecodeError::Form)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_borrowed_str(self.text()?)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        let length = self.read(decode::read_bin_len)?;
        visitor.visit_borrowed_bytes(self.take(length)?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        if self.take_nil() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.read(decode::read_nil)?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Decoded<V::Value> {
        self.enter(false)?.leave()?;
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Decoded<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        let mut items = self.enter(false)?;
        let value = visitor.visit_seq(&mut items)?;
        items.leave().map(|()| value)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        let mut items = self.enter(true)?;
        let value = visitor.visit_map(&mut items)?;
        items.leave().map(|()| value)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: Name, _: &'static [Name], visitor: V) -> Decoded<V::Value> {
        let (depth, has_data) = (self.depth, self.peek() == Some(Marker::FixMap(1)));
        if has_data {
            self.enter(true)?;
        }
        let value = visitor.visit_enum(Variant { decoder: self, has_data });
        self.depth = depth;
        value
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = DecodeError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Decoded<Option<T::Value>> {
        self.next(seed)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = DecodeError;

    fn next_key_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Decoded<Option<T::Value>> {
        self.next(seed)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Decoded<T::Value> {
        seed.deserialize(&mut *self.decoder)
    }
}

struct Variant<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    has_data: bool,
}

impl<'a, 'de> Variant<'a, 'de> {
    fn data(self) -> Decoded<&'a mut Decoder<'de>> {
        if self.has_data { Ok(self.decoder) } else { Err(DecodeError::Form) }
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = DecodeError;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Decoded<(T::Value, Self)> {
        Ok((seed.deserialize(&mut *self.decoder)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = DecodeError;

    fn unit_variant(self) -> Decoded<()> {
        if self.has_data { Err(DecodeError::Form) } else { Ok(()) }
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Decoded<T::Value> {
        seed.deserialize(self.data()?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Decoded<V::Value> {
        de::Deserializer::deserialize_seq(self.data()?, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &'static [Name], visitor: V) -> Decoded<V::Value> {
        de::Deserializer::deserialize_seq(self.data()?, visitor)
    }
}
