//! Keys and values as the text form spells them.

use std::fmt::Write;

use super::{Case, Dynamic, KeyKind, ValueKind, limits};

impl Case {
    pub fn key_text(&self, code: u64) -> String {
        match self.key {
            KeyKind::String => self.strings.with_text(code, quote),
            KeyKind::F64 => float_text(f64::from_bits(code)),
            KeyKind::Chosen => format!("{code:#018x}"),
            KeyKind::Iface => match Dynamic::of(code) {
                Dynamic::Nil => "nil".into(),
                Dynamic::Number(number) => number.to_string(),
                Dynamic::Float(number) => format!("{number:?}").to_lowercase(),
                Dynamic::String(code) => self.strings.with_text(code, quote),
                Dynamic::Struct(number) => format!("{{{number}}}"),
                Dynamic::Slice => "slice".into(),
                Dynamic::Float64(code) => {
                    format!("{:?}", self.strings.with_text(code, bytemuck::pod_read_unaligned::<f64>))
                }
            },
            KeyKind::U32 | KeyKind::U64 | KeyKind::Ptr | KeyKind::Struct | KeyKind::Big => code.to_string(),
        }
    }

    pub fn value_text(&self, code: u64) -> String {
        match self.value {
            ValueKind::String => self.strings.with_text(code, quote),
            ValueKind::U64 | ValueKind::Big => code.to_string(),
            ValueKind::Empty => "{}".into(),
        }
    }

    pub(super) fn parse_key(&mut self, word: &str) -> Result<u64, String> {
        let float = || word.parse().ok().and_then(|number| KeyKind::F64.float(number));
        match self.key {
            KeyKind::String => self.parse_string(word),
            KeyKind::U32 | KeyKind::Ptr | KeyKind::Struct => number(word, u32::MAX.into()),
            KeyKind::U64 | KeyKind::Big | KeyKind::Chosen => number(word, u64::MAX),
            KeyKind::F64 => float().ok_or_else(|| "expected a number, nan, inf or -inf".into()),
            KeyKind::Iface => Ok(match word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
                Some(inner) => Dynamic::Struct(number(inner, u32::MAX.into())? as u32).code(),
                None if word.starts_with('"') => Dynamic::String(self.parse_string(word)?).code(),
                None if word.eq_ignore_ascii_case("nil") => Dynamic::Nil.code(),
                None if word.eq_ignore_ascii_case("slice") => Dynamic::Slice.code(),
                None if word.bytes().all(|byte| byte.is_ascii_digit()) => {
                    Dynamic::Number(number(word, Dynamic::MAX_NUMBER)?).code()
                }
                None => self.parse_dynamic_float(word)?.code(),
            }),
        }
    }

    pub(super) fn parse_value(&mut self, word: &str) -> Result<u64, String> {
        match self.value {
            ValueKind::String => self.parse_string(word),
            ValueKind::U64 | ValueKind::Big => number(word, u64::MAX),
            ValueKind::Empty if word == "{}" => Ok(0),
            ValueKind::Empty => Err("the only empty value is {}".into()),
        }
    }

    /// Rounding would merge keys that are written differently, so only what reads back the same is a `float32`.
    fn parse_dynamic_float(&mut self, word: &str) -> Result<Dynamic, String> {
        let wide: f64 = word.parse().map_err(|_| "expected nil, 7, 1.5, nan, \"text\", {7} or slice")?;
        Ok(match wide as f32 {
            _ if wide.is_nan() => Dynamic::Float(f32::NAN),
            narrow if narrow.to_string().parse() == Ok(wide) => Dynamic::Float(narrow),
            _ => Dynamic::Float64(self.strings.intern(&wide.to_le_bytes())),
        })
    }

    fn parse_string(&mut self, word: &str) -> Result<u64, String> {
        let Some(inner) = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
            return Err("expected a string in straight double quotes, such as \"1\"".into());
        };
        let text = unescape(inner)?;
        if text.len() > limits::STRING_BYTES {
            return Err(format!("a string may have at most {} bytes", limits::STRING_BYTES));
        }
        Ok(self.strings.intern(&text))
    }
}

fn float_text(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

/// A decimal or `0x` number of at most `max`.
pub(super) fn number(word: &str, max: u64) -> Result<u64, String> {
    let digits = word.replace('_', "").to_ascii_lowercase();
    let parsed = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    parsed.ok().filter(|&number| number <= max).ok_or_else(|| format!("expected a whole number from 0 to {max}"))
}

/// Printable ASCII in quotes, which is safe in a terminal and also a Go string literal.
fn quote(text: &[u8]) -> String {
    let mut quoted = String::from('"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => quoted.extend(['\\', byte.into()]),
            b' '..=b'~' => quoted.push(byte.into()),
            _ => write!(quoted, "\\x{byte:02x}").expect("writing to a string"),
        }
    }
    quoted + "\""
}

fn unescape(mut rest: &str) -> Result<Vec<u8>, String> {
    let mut text = Vec::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.extend(plain.bytes());
        let (byte, len) = match escape.as_bytes() {
            [byte @ (b'"' | b'\\'), ..] => (*byte, 1),
            [b'n', ..] => (b'\n', 1),
            [b'r', ..] => (b'\r', 1),
            [b't', ..] => (b'\t', 1),
            [b'x', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (u8::from_str_radix(&escape[1..3], 16).expect("two hex digits"), 3)
            }
            _ => return Err(r#"the escapes are \" \\ \n \r \t and \x with two hex digits"#.into()),
        };
        text.push(byte);
        rest = &escape[len..];
    }
    text.extend(rest.bytes());
    Ok(text)
}
