//! Standard output and error. Unlike `println!`, these never panic: a run must still save its findings.

use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

use crate::{Error, Result};

/// Why some output was lost, if any was.
static LOST: OnceLock<String> = OnceLock::new();

fn write(mut stream: impl Write, name: &str, text: &str) {
    // A reader that has gone, as `head` does, wanted no more.
    if let Err(error) = stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
        && error.kind() != ErrorKind::BrokenPipe
    {
        LOST.get_or_init(|| format!("cannot write to {name}: {error}"));
    }
}

pub fn out(text: &str) {
    write(io::stdout().lock(), "standard output", text);
}

pub fn err(text: &str) {
    write(io::stderr().lock(), "standard error", text);
}

pub fn note(text: &str) {
    err(&format!("note: {text}\n"));
}

/// Fails if any output so far could not be written.
pub fn check() -> Result<()> {
    LOST.get().map_or(Ok(()), |cause| Err(Error::Environment(cause.clone())))
}
