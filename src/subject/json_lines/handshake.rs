//! The first exchange, in which a subject declares itself.

use serde::Deserialize;

use crate::case::{Abilities, KeyKind, ValueKind};
use crate::subject::Declaration;
use crate::text::excerpt;

pub const HELLO: &[u8] = b"{\"op\":\"hello\",\"protocol\":1}\n";

const KEYS: [KeyKind; 4] = [KeyKind::String, KeyKind::U32, KeyKind::U64, KeyKind::F64];
const VALUES: [ValueKind; 2] = [ValueKind::String, ValueKind::U64];
const FEATURES: [&str; 6] = ["clear", "clone", "cursor", "random-order", "wide", "bytes"];

/// A misspelled field would silently turn a check off, so none is ignored.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a JSON object")]
struct Hello {
    protocol: u64,
    name: String,
    keys: Vec<String>,
    values: Vec<String>,
    #[serde(default)]
    features: Vec<String>,
}

/// Reads the reply to [`HELLO`], or says what is wrong with it.
pub fn read(line: &[u8]) -> Result<Declaration, String> {
    let hello: Hello = serde_json::from_slice(line).map_err(|error| super::wire::unreadable(line, &error))?;
    if hello.protocol != 1 {
        return Err(format!("it speaks protocol {}, and this gomap speaks protocol 1", hello.protocol));
    }
    let required = [("name", hello.name.len()), ("keys", hello.keys.len()), ("values", hello.values.len())];
    if let Some((field, _)) = required.iter().find(|field| field.1 == 0) {
        return Err(format!("`{field}` is empty"));
    }
    let features = among("features", &hello.features, &FEATURES, |name| name)?;
    let has = |feature| features.contains(&feature);
    let abilities = Abilities {
        clear: has("clear"),
        clear_nan: true,
        clone: has("clone"),
        nil: false,
        iterators: has("cursor"),
        wide: has("wide"),
        bytes: has("bytes"),
        slots: false,
    };
    Ok(Declaration {
        keys: among("keys", &hello.keys, &KEYS, KeyKind::name)?,
        values: among("values", &hello.values, &VALUES, ValueKind::name)?,
        random_order: has("random-order"),
        in_own_process: true,
        ..Declaration::new(excerpt(&hello.name.replace('\n', " ")), abilities)
    })
}

/// The members of `known` that `names` name.
fn among<T: Copy>(field: &str, names: &[String], known: &[T], name: fn(T) -> &'static str) -> Result<Vec<T>, String> {
    let find = |wanted: &String| {
        known.iter().copied().find(|&item| name(item) == wanted).ok_or_else(|| {
            let choices: Vec<&str> = known.iter().map(|&item| name(item)).collect();
            format!("`{field}` has \"{}\", which is none of {}", excerpt(wanted), choices.join(", "))
        })
    };
    names.iter().map(find).collect()
}
