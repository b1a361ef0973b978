//! Ordinary keys and values, to and from the harness's codes.

use crate::case::{KeyKind, Strings, ValueKind};

/// What keys and values have in common.
pub trait Codec: Clone + 'static {
    #[doc(hidden)]
    fn from_code(code: u64, strings: &Strings) -> Self;
    #[doc(hidden)]
    fn code(&self, strings: &Strings) -> u64;
}

/// A type that cases have keys of.
pub trait Key: Codec {
    #[doc(hidden)]
    const KIND: KeyKind;
}

/// A type that cases have values of.
pub trait Value: Codec {
    #[doc(hidden)]
    const KIND: ValueKind;
}

impl Codec for u32 {
    fn from_code(code: u64, _: &Strings) -> Self {
        code as Self
    }

    fn code(&self, _: &Strings) -> u64 {
        (*self).into()
    }
}

impl Codec for u64 {
    fn from_code(code: u64, _: &Strings) -> Self {
        code
    }

    fn code(&self, _: &Strings) -> u64 {
        *self
    }
}

impl Codec for f64 {
    fn from_code(code: u64, _: &Strings) -> Self {
        Self::from_bits(code)
    }

    fn code(&self, _: &Strings) -> u64 {
        self.to_bits()
    }
}

impl Codec for String {
    fn from_code(code: u64, strings: &Strings) -> Self {
        strings.with_text(code, |text| Self::from_utf8_lossy(text).into_owned())
    }

    fn code(&self, strings: &Strings) -> u64 {
        strings.find(self.as_bytes()).unwrap_or(Strings::UNKNOWN)
    }
}

impl Key for u32 {
    const KIND: KeyKind = KeyKind::U32;
}

impl Key for u64 {
    const KIND: KeyKind = KeyKind::U64;
}

impl Key for f64 {
    const KIND: KeyKind = KeyKind::F64;
}

impl Key for String {
    const KIND: KeyKind = KeyKind::String;
}

impl Value for u64 {
    const KIND: ValueKind = ValueKind::U64;
}

impl Value for String {
    const KIND: ValueKind = ValueKind::String;
}
