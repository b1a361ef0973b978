//! Requests as JSON, and replies as answers. docs/subjects.md describes the protocol.

use std::io::{self, Write};

use serde::Deserialize;
use serde_json::Value;

use super::script::{Ask, Request};
use crate::case::{Action, Answer, Buckets, KeyKind, Outcome, Program, Strings, Trace, ValueKind, limits};
use crate::text::excerpt;

/// How keys or values are written.
#[derive(Clone, Copy)]
enum Encoding {
    Number,
    /// As a string, since JSON has no NaN or infinity, and parsers lose the sign of zero.
    Float,
    Text,
    /// As a string with one character for each byte.
    Bytes,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a JSON object")]
struct Reply {
    len: Option<i64>,
    key: Option<Value>,
    value: Option<Value>,
    panic: Option<String>,
    #[serde(rename = "B")]
    b: Option<u8>,
    noverflow: Option<u32>,
}

pub fn unreadable(line: &[u8], error: &serde_json::Error) -> String {
    let line = excerpt(String::from_utf8_lossy(&line[..line.len().min(1024)]).trim_end());
    if error.is_data() {
        format!("`{line}` is not a valid reply: {}", excerpt(&error.to_string()))
    } else {
        format!("`{line}` is not JSON; anything but replies belongs on standard error")
    }
}

/// The wire for one program.
pub struct Wire<'a> {
    program: &'a Program,
    keys: Encoding,
    values: Encoding,
    /// The step in which each iterator ended. Requests were sent ahead, so there are replies past that.
    ended: [Option<usize>; limits::ITERATORS + 1],
    pub trace: Trace,
}

impl<'a> Wire<'a> {
    pub fn new(program: &'a Program, bytes: bool) -> Self {
        let text = if bytes { Encoding::Bytes } else { Encoding::Text };
        let keys = match program.key {
            KeyKind::String => text,
            KeyKind::F64 => Encoding::Float,
            _ => Encoding::Number,
        };
        let values = if program.value == ValueKind::String { text } else { Encoding::Number };
        Self { program, keys, values, ended: [None; _], trace: Trace::default() }
    }

    pub fn write(&self, request: &Request, out: &mut Vec<u8>) {
        self.try_write(request, out).expect("writing to memory");
    }

    fn try_write(&self, request: &Request, out: &mut Vec<u8>) -> io::Result<()> {
        let name = match request.ask {
            Ask::Make(..) => "make",
            Ask::Set(..) => "set",
            Ask::Get(..) => "get",
            Ask::Delete(..) => "del",
            Ask::Clear => "clear",
            Ask::Clone(..) => "clone",
            Ask::Begin(..) => "iter",
            Ask::Next(..) => "next",
            Ask::Stop(..) => "stop",
            Ask::Reset => return out.write_all(b"{\"op\":\"reset\"}\n"),
        };
        ["{\"op\":\"", name, "\",\"map\":"].iter().for_each(|part| out.extend(part.as_bytes()));
        write_number(request.map.into(), out)?;
        match request.ask {
            Ask::Make(hint) => {
                let (keys, values) = (self.program.key.name(), self.program.value.name());
                write!(out, r#","keys":"{keys}","values":"{values}","hint":{hint}"#)?;
            }
            Ask::Set(key, value) => {
                self.write_field("key", self.keys, key, out)?;
                self.write_field("value", self.values, value, out)?;
            }
            Ask::Get(key) | Ask::Delete(key) => self.write_field("key", self.keys, key, out)?,
            Ask::Clear | Ask::Reset => {}
            Ask::Clone(from) => write!(out, r#","from":{from}"#)?,
            Ask::Begin(iterator) | Ask::Next(iterator) | Ask::Stop(iterator) => {
                self.write_field("iter", Encoding::Number, iterator as u64, out)?;
            }
        }
        out.write_all(b"}\n")
    }

    fn write_field(&self, name: &str, form: Encoding, code: u64, out: &mut Vec<u8>) -> io::Result<()> {
        [",\"", name, "\":"].iter().for_each(|part| out.extend(part.as_bytes()));
        let strings = &self.program.strings;
        match form {
            Encoding::Number => write_number(code, out),
            Encoding::Float => write!(out, "\"{}\"", format!("{:?}", f64::from_bits(code)).replace("inf", "Infinity")),
            Encoding::Text => strings.with_text(code, |text| write_string(String::from_utf8_lossy(text).chars(), out)),
            Encoding::Bytes => strings.with_text(code, |text| write_string(text.iter().copied().map(char::from), out)),
        }
    }

    /// Adds the answer in `line` to the trace, or says why it is no reply to `request`.
    pub fn read(&mut self, request: &Request, line: &[u8]) -> Result<(), String> {
        let reply = parse(line)?;
        if request.ask == Ask::Reset && reply.len.is_some() {
            return Err("the reply must be {}; if it was, an earlier request got two replies".into());
        }
        if self.trace.failure.is_some() {
            return Ok(());
        }
        if let Some(message) = reply.panic {
            self.trace.end_in_panic(request.step, excerpt(&message));
            return Ok(());
        }
        if request.ask == Ask::Reset {
            return Ok(());
        }
        let len = reply.len.ok_or("the reply has no `len`")?;
        let value = || self.code("value", self.values, reply.value.as_ref());
        let (outcome, key, value) = match request.ask {
            Ask::Get(key) => match (self.program.steps[request.step].action, &reply.value) {
                (Action::Index, None) => (Outcome::Done, 0, 0),
                (Action::Index, _) => (Outcome::Done, 0, value()?),
                (_, None) => (Outcome::Missing, key, 0),
                _ => (Outcome::Found, key, value()?),
            },
            Ask::Begin(iterator) => {
                self.ended[iterator] = None;
                return Ok(());
            }
            Ask::Stop(..) => return Ok(()),
            Ask::Next(iterator) if self.ended[iterator] == Some(request.step) => return Ok(()),
            Ask::Next(iterator) if self.ended[iterator].is_some() || reply.key.is_none() => {
                self.ended[iterator] = Some(request.step);
                (Outcome::Ended, 0, 0)
            }
            Ask::Next(..) => (Outcome::Yielded, self.code("key", self.keys, reply.key.as_ref())?, value()?),
            _ => (Outcome::Done, 0, 0),
        };
        let mut answer = Answer::new(request.step, outcome, key, value, len.try_into().unwrap_or(usize::MAX));
        answer.state = reply.b.map_or(0, |b| Buckets { b, noverflow: reply.noverflow }.pack());
        self.trace.answers.push(answer);
        Ok(())
    }

    fn code(&self, name: &str, form: Encoding, json: Option<&Value>) -> Result<u64, String> {
        let json = json.ok_or_else(|| format!("the reply has no `{name}`"))?;
        let find = |text: &[u8]| self.program.strings.find(text).unwrap_or(Strings::UNKNOWN);
        let (code, expected) = match form {
            Encoding::Number => (json.as_u64(), "a whole number"),
            Encoding::Float => {
                let number = json.as_str().map_or(json.as_f64(), |text| text.parse().ok());
                (number.and_then(|number| KeyKind::F64.float(number)), "a float in a string")
            }
            Encoding::Text => (json.as_str().map(|text| find(text.as_bytes())), "a string"),
            Encoding::Bytes => {
                let bytes = |text: &str| text.chars().map(|c| u8::try_from(c).ok()).collect::<Option<Vec<u8>>>();
                (json.as_str().and_then(bytes).map(|text| find(&text)), "a string of characters up to U+00FF")
            }
        };
        code.ok_or_else(|| format!("`{name}` must be {expected}, not {}", excerpt(&json.to_string())))
    }
}

fn parse(line: &[u8]) -> Result<Reply, String> {
    // Most replies are only a length.
    if let Some(digits @ [b'1'..=b'9', ..]) = line.strip_prefix(b"{\"len\":").and_then(|rest| rest.strip_suffix(b"}\n"))
        && let Some(len) = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok())
    {
        return Ok(Reply { len: Some(len), ..Reply::default() });
    }
    serde_json::from_slice(line).map_err(|error| unreadable(line, &error))
}

/// Several times as fast as `write!`.
fn write_number(number: u64, out: &mut Vec<u8>) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &number)?)
}

/// Writes ASCII only, which reads the same in every locale, and has nothing that any language takes for a line end.
fn write_string(text: impl Iterator<Item = char>, out: &mut Vec<u8>) -> io::Result<()> {
    out.push(b'"');
    for character in text {
        match character {
            ' '..='~' if !matches!(character, '"' | '\\') => out.push(character as u8),
            _ => character.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?,
        }
    }
    out.write_all(b"\"")
}
