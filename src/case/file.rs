//! Cases from files, and the corpus inside the binary.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use include_dir::{Dir, include_dir};
use walkdir::{DirEntry, WalkDir};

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
    let stray = || Error::Input(format!("{}: this is text, but no case; a case starts with `gomap 1`", path.display()));
    read(path)?.ok_or_else(stray)
}

/// Each case in `path`, a file or a folder, in the order of their names. In a folder, hidden files are left out,
/// and other text, such as a README, gets a note.
pub fn load_all(path: &Path) -> impl Iterator<Item = Result<Loaded>> {
    let visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible);
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) if entry.depth() == 0 => Some(load(entry.path())),
        Ok(entry) => read(entry.path()).transpose().or_else(|| {
            eprintln!("note: left out {:?}, which is text but no case", entry.path());
            None
        }),
        Err(error) => {
            let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
            Some(Err(Error::Input(format!("{}: {cause}", error.path().unwrap_or(path).display()))))
        }
    })
}

/// `None` for text that is no case.
fn read(path: &Path) -> Result<Option<Loaded>> {
    let name = path.display().to_string();
    let refuse = |cause: &dyn std::fmt::Display| Error::Input(format!("{name}: {cause}"));
    let mut content = Vec::new();
    let file = File::open(path).map_err(|error| refuse(&error))?;
    file.take(limits::FILE_BYTES + 1).read_to_end(&mut content).map_err(|error| refuse(&error))?;
    if content.len() as u64 > limits::FILE_BYTES {
        return Err(refuse(&format!("a case file may have at most {} MiB", limits::FILE_BYTES >> 20)));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&content);
    // Any bytes decode as a fuzz input, so text that someone wrote must not get that far.
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ops")) && !has_header(&text) {
        let is_prose = !malformed && text.contains('\n') && text.chars().all(|c| !c.is_control() || c.is_whitespace());
        let is_stray = is_prose && !is_named_by_digest(path);
        return Ok((!is_stray).then(|| Loaded { name, case: bytes::decode(&content), source: None }));
    }
    if malformed {
        let line = 1 + text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
        let advice = "save the file as UTF-8, and write other bytes as \\xNN";
        return Err(Error::Input(format!("{name}:{line}: not UTF-8; {advice}")));
    }
    Loaded::from_text(name, &text).map(Some)
}

/// Whether the first words outside comments are `gomap` and a number.
fn has_header(text: &str) -> bool {
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace);
    words.next().is_some_and(|word| word.eq_ignore_ascii_case("gomap"))
        && words.next().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit()))
}

/// libFuzzer ends each name with the input's SHA-1.
fn is_named_by_digest(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().last_chunk::<40>().is_some_and(|end| end.iter().all(u8::is_ascii_hexdigit))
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
