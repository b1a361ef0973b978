//! Cases from files, and the corpus inside the binary.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use include_dir::{Dir, include_dir};

use super::{Case, ParseError, Source, bytes, limits, parse};
use crate::{Error, Result};

/// A case, its name in reports, and its text unless it was a raw fuzz input.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub name: String,
    pub case: Case,
    pub source: Option<Source>,
}

impl Loaded {
    /// Parses `text`. The error shows the line and the cause.
    pub fn from_text(name: String, text: &str) -> Result<Self> {
        let (case, source) = parse(text).map_err(|error| Error::Input(describe(&name, text, &error)))?;
        Ok(Self { name, case, source: Some(source) })
    }
}

fn describe(name: &str, text: &str, error: &ParseError) -> String {
    let snippet = Snippet::source(text).path(name).annotation(AnnotationKind::Primary.span(error.span.clone()));
    let rendered = Renderer::plain().render(&[Level::ERROR.primary_title(&error.message).element(snippet)]);
    rendered.trim_start_matches("error: ").to_owned()
}

/// Reads a text case, or else a raw fuzz input.
pub fn load(path: &Path) -> Result<Loaded> {
    let name = path.display().to_string();
    let refuse = |cause: &dyn std::fmt::Display| Error::Input(format!("{name}: {cause}"));
    let mut content = Vec::new();
    let file = File::open(path).map_err(|error| refuse(&error))?;
    file.take(limits::FILE_BYTES + 1).read_to_end(&mut content).map_err(|error| refuse(&error))?;
    if content.len() as u64 > limits::FILE_BYTES {
        return Err(refuse(&format!("a case file may have at most {} MiB", limits::FILE_BYTES >> 20)));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&content);
    // Any bytes decode as a fuzz input, so a text case under another name must not get that far.
    let is_header = |line: &str| line.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("gomap"));
    let is_text = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ops") || extension == "txt")
        || text.split(['\n', '\r']).any(is_header);
    if !is_text {
        return Ok(Loaded { name, case: bytes::decode(&content), source: None });
    }
    if malformed {
        let line = 1 + text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
        let advice = "save the file as UTF-8, and write other bytes as \\xNN";
        return Err(Error::Input(format!("{name}:{line}: not UTF-8; {advice}")));
    }
    Loaded::from_text(name, &text)
}

/// The cases of `corpus/`.
pub fn corpus() -> Vec<Loaded> {
    static CORPUS: Dir = include_dir!("$CARGO_MANIFEST_DIR/corpus");
    let files = CORPUS.dirs().flat_map(Dir::files).chain(CORPUS.files());
    let load = |file: &include_dir::File| {
        let name = format!("corpus/{}", file.path().display());
        Loaded::from_text(name, file.contents_utf8().expect("the corpus is UTF-8")).expect("the corpus parses")
    };
    files.map(load).collect()
}
