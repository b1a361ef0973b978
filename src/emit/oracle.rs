//! The oracle's source, from inside the binary.

use std::fs;
use std::io;
use std::path::Path;

use include_dir::{Dir, include_dir};

use crate::case::{KeyKind, ValueKind};

pub static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/go-oracle");

/// The line of the template that compiles only where values are numbers.
const NUMBERS_ONLY: &str = "// only where values are numbers";

/// Writes the source to `folder`, with a copy of each `variant*.go` for each key and value kind.
pub fn write(folder: &Path) -> io::Result<()> {
    for file in SOURCE.files() {
        let (name, text) = (file.path().display().to_string(), file.contents_utf8().expect("Go source is UTF-8"));
        if !name.starts_with("variant") {
            fs::write(folder.join(name), text)?;
            continue;
        }
        for (key, value) in KeyKind::ALL.into_iter().flat_map(|key| ValueKind::ALL.map(|value| (key, value))) {
            let kept: Vec<&str> =
                text.lines().filter(|line| value == ValueKind::U64 || !line.ends_with(NUMBERS_ONLY)).collect();
            let text =
                kept.join("\n").replace("KeyU64", &format!("Key{key:?}")).replace("ValU64", &format!("Val{value:?}"));
            fs::write(folder.join(format!("{}_{}_{name}", key.name(), value.name())), text)?;
        }
    }
    Ok(())
}
