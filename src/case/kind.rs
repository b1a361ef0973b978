//! The kinds of key and value, and their codes.
//!
//! Every key and value travels as a 64-bit code, which `go-oracle/kinds.go` turns into the Go value.
//! Code 0 is always Go's zero value.

use std::sync::Arc;

use foldhash::HashMap;

use super::limits;
use crate::map::random::expand;

/// A Go key type. There is one for each path through the runtime.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum KeyKind {
    /// The code is from [`Strings`].
    #[default]
    String,
    U32,
    U64,
    /// The code is the bits.
    F64,
    /// A pointer to cell number `code`, or nil.
    Ptr,
    /// `struct { low, high uint32; name string }`, all derived from the code.
    Struct,
    /// `[17]uint64`, which is too large for a slot.
    Big,
    /// The code is a [`Dynamic`].
    Iface,
    /// The hash is the code without [`KeyKind::CHOSEN_IDENTITY`].
    Chosen,
}

/// A Go value type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ValueKind {
    #[default]
    String,
    U64,
    Big,
    Empty,
}

impl KeyKind {
    pub const ALL: [Self; 9] =
        [Self::String, Self::U32, Self::U64, Self::F64, Self::Ptr, Self::Struct, Self::Big, Self::Iface, Self::Chosen];
    pub const NAMES: [&str; 9] = ["string", "u32", "u64", "f64", "ptr", "struct", "big", "iface", "chosen"];
    /// The bits of a chosen key that are not part of its hash. Neither map looks at these hash bits.
    pub const CHOSEN_IDENTITY: u64 = 0xff_ffff << 24;

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The size of its Go type, and whether that holds pointers.
    pub fn go_layout(self) -> (usize, bool) {
        match self {
            Self::U32 => (4, false),
            Self::U64 | Self::F64 => (8, false),
            Self::Ptr => (8, true),
            Self::String | Self::Iface => (16, true),
            Self::Chosen => (16, false),
            Self::Struct => (24, true),
            Self::Big => (136, false),
        }
    }

    #[inline]
    pub(super) fn numbered(self, number: u32, collide: u64) -> u64 {
        let wide = u64::from(number);
        match self {
            Self::String => Strings::numeral(wide),
            Self::F64 => f64::from(number).to_bits(),
            Self::Iface => [Dynamic::Number(wide), Dynamic::String(Strings::numeral(wide)), Dynamic::Struct(number)]
                [number as usize % 3]
                .code(),
            Self::Chosen => {
                u64::from(number % limits::KEY_NUMBERS) << 24 | expand(0, wide) & !collide & !Self::CHOSEN_IDENTITY
            }
            Self::U32 | Self::U64 | Self::Ptr | Self::Struct | Self::Big => wide,
        }
    }

    /// The code of a float key, in the kinds that have them.
    pub fn float(self, number: f64) -> Option<u64> {
        let number = if number.is_nan() { f64::NAN } else { number };
        match self {
            Self::F64 => Some(number.to_bits()),
            Self::Iface => Some(Dynamic::Float(if number.is_nan() { f32::NAN } else { number as f32 }).code()),
            _ => None,
        }
    }

    pub fn nan(self) -> Option<u64> {
        self.float(f64::NAN)
    }

    /// The code that all keys equal to this one share, or `None` for NaN, which equals nothing.
    #[inline]
    pub fn identity(self, code: u64) -> Option<u64> {
        let number = match self {
            Self::F64 => f64::from_bits(code),
            Self::Iface => match Dynamic::of(code) {
                Dynamic::Float(number) => number.into(),
                _ => return Some(code),
            },
            _ => return Some(code),
        };
        if number == 0.0 { self.float(0.0) } else { (!number.is_nan()).then_some(code) }
    }

    /// Whether using this key makes Go panic.
    #[inline]
    pub fn is_unhashable(self, code: u64) -> bool {
        self == Self::Iface && code == Dynamic::Slice.code()
    }
}

impl ValueKind {
    pub const ALL: [Self; 4] = [Self::String, Self::U64, Self::Big, Self::Empty];
    pub const NAMES: [&str; 4] = ["string", "u64", "big", "empty"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The size of its Go type, and whether that holds pointers.
    pub fn go_layout(self) -> (usize, bool) {
        match self {
            Self::String => KeyKind::String.go_layout(),
            Self::U64 => KeyKind::U64.go_layout(),
            Self::Big => KeyKind::Big.go_layout(),
            Self::Empty => (0, false),
        }
    }

    /// The code of value number `number`.
    #[inline]
    pub fn numbered(self, number: u64) -> u64 {
        match self {
            Self::String => Strings::numeral(number),
            Self::U64 | Self::Big => number,
            Self::Empty => 0,
        }
    }
}

/// What an interface key holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dynamic {
    Nil,
    /// A `uint64` of at most 56 bits.
    Number(u64),
    Float(f32),
    String(u64),
    Struct(u32),
    /// A `[]byte`, which cannot be hashed.
    Slice,
    /// A number that a `float32` would round. Its eight bytes are among the case's [`Strings`], under this code.
    Float64(u64),
}

impl Dynamic {
    pub const MAX_NUMBER: u64 = u64::MAX >> 8;

    #[inline]
    pub fn of(code: u64) -> Self {
        let payload = code & Self::MAX_NUMBER;
        match code >> 56 {
            0 => Self::Nil,
            1 => Self::Number(payload),
            2 => Self::Float(f32::from_bits(payload as u32)),
            3 => Self::String(payload),
            4 => Self::Struct(payload as u32),
            6 => Self::Float64(payload),
            _ => Self::Slice,
        }
    }

    #[inline]
    pub fn code(self) -> u64 {
        match self {
            Self::Nil => 0,
            Self::Number(number) => 1 << 56 | number,
            Self::Float(number) => 2 << 56 | u64::from(number.to_bits()),
            Self::String(code) => 3 << 56 | code,
            Self::Struct(number) => 4 << 56 | u64::from(number),
            Self::Slice => 5 << 56,
            Self::Float64(code) => 6 << 56 | code,
        }
    }
}

/// A case's strings. The empty string has code 0, the numeral of `n` has `n + 1`, and any other its place here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Strings(Option<Arc<Literals>>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Literals {
    list: Vec<Arc<[u8]>>,
    places: HashMap<Arc<[u8]>, usize>,
}

impl Strings {
    const LITERAL: u64 = 1 << 48;
    const MAX_DIGITS: usize = 12;
    /// Stands for a string that a subject made up.
    pub const UNKNOWN: u64 = Self::LAST_NUMERAL + 1;
    /// The greatest code of a numeral.
    pub const LAST_NUMERAL: u64 = 10_u64.pow(Self::MAX_DIGITS as u32);

    #[inline]
    pub fn numeral(number: u64) -> u64 {
        number + 1
    }

    pub fn is_literal(code: u64) -> bool {
        code & Self::LITERAL != 0
    }

    /// The code of `text`, if it is a numeral or one of the case's literals.
    pub fn find(&self, text: &[u8]) -> Option<u64> {
        if text.is_empty() {
            return Some(0);
        }
        if text.len() <= Self::MAX_DIGITS && text.iter().all(u8::is_ascii_digit) && (text[0] != b'0' || text.len() == 1)
        {
            return Some(Self::numeral(text.iter().fold(0, |number, digit| 10 * number + u64::from(digit - b'0'))));
        }
        Some(Self::LITERAL | *self.0.as_ref()?.places.get(text)? as u64)
    }

    pub fn intern(&mut self, text: &[u8]) -> u64 {
        self.find(text).unwrap_or_else(|| {
            let Literals { list, places } = Arc::make_mut(self.0.get_or_insert_default());
            list.push(text.into());
            places.insert(Arc::clone(&list[list.len() - 1]), list.len() - 1);
            Self::LITERAL | (list.len() - 1) as u64
        })
    }

    pub fn literals(&self) -> &[Arc<[u8]>] {
        self.0.as_ref().map_or(&[], |literals| &literals.list)
    }

    /// Calls `read` with the text of `code`, without allocating. A code that names no string reads as `?`.
    #[inline]
    pub fn with_text<T>(&self, code: u64, read: impl FnOnce(&[u8]) -> T) -> T {
        let mut digits = [0; 20];
        read(match code {
            0 => b"",
            1..=Self::LAST_NUMERAL => {
                let (mut rest, mut start) = (code - 1, digits.len());
                while rest != 0 || start == digits.len() {
                    start -= 1;
                    digits[start] = b'0' + (rest % 10) as u8;
                    rest /= 10;
                }
                &digits[start..]
            }
            _ => self.literals().get((code ^ Self::LITERAL) as usize).map_or(b"?", |text| &text[..]),
        })
    }

    pub fn text(&self, code: u64) -> Vec<u8> {
        self.with_text(code, <[u8]>::to_vec)
    }
}
