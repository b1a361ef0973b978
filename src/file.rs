//! Reading and writing users' files.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use crate::error::Context;
use crate::{Error, Result};

const MOST_BYTES: u64 = 64 << 20;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let refuse = |cause: String| Error::Input(format!("{}: {cause}", path.display()));
    let mut content = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut content));
    if read.map_err(|error| refuse(error.to_string()))? as u64 > MOST_BYTES {
        return Err(refuse(format!("a file may have at most {} MiB", MOST_BYTES >> 20)));
    }
    Ok(content)
}

/// The text in `content`: UTF-8, or whatever its byte-order mark says.
pub fn decode<'a>(path: &Path, content: &'a [u8]) -> Result<Cow<'a, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(content);
    if malformed {
        let line = 1 + lines(&text).take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
        let advice = "save the file as UTF-8; in a string, write other bytes as \\xNN";
        return Err(Error::Input(format!("{}:{line}: not UTF-8; {advice}", path.display())));
    }
    Ok(text)
}

/// The lines of `text`, whichever way they end.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        // A device such as /dev/stdout must be written to, not replaced.
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return fs::write(path, content);
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().expect("an absolute path to a file");
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().prefix(".gomap").make_in(folder, |path| File::create_new(path))?;
        file.write_all(content)?;
        file.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().context(format!("cannot write {}", path.display()))
}
