//! Cases from files, and the corpus inside the binary.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use include_dir::{Dir, include_dir};
use walkdir::{DirEntry, WalkDir};

use super::{Case, Source, bytes, parse};
use crate::{Error, Result, console, file};

/// A case, and where it is from.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The name of its file.
    pub name: String,
    pub case: Case,
    /// `None` for a raw fuzz input.
    pub source: Option<Source>,
    /// Another case follows in its file. It is meant to run once, to lead up to that.
    pub leads_up: bool,
}

impl Loaded {
    /// Parses each case in `text`. The error shows the line and the cause.
    pub fn from_text(name: &str, text: &str) -> Result<Vec<Self>> {
        let cases = parse::parse(text).map_err(|error| {
            let snippet = Snippet::source(text).path(name).annotation(AnnotationKind::Primary.span(error.span));
            let rendered = Renderer::plain().render(&[Level::ERROR.primary_title(&error.message).element(snippet)]);
            Error::Input(rendered.trim_start_matches("error: ").to_owned())
        })?;
        let last = cases.len() - 1;
        let loaded =
            |(index, (case, source))| Self { name: name.into(), case, source: Some(source), leads_up: index < last };
        Ok(cases.into_iter().enumerate().map(loaded).collect())
    }
}

/// Reads a text case, or else a raw fuzz input. Of several cases, it takes the one that the others lead up to.
pub fn load(path: &Path) -> Result<Loaded> {
    let mut cases = read(path, false)?;
    if cases.len() > 1 {
        console::note(&format!("{path:?} holds {} cases, and this command takes only the last", cases.len()));
    }
    Ok(cases.pop().expect("a file that is named holds a case, or is an error"))
}

/// Each case in `path`, a file or a folder, in the order of their names. In a folder, hidden files are left out,
/// and other text, such as a README, gets a note.
pub fn load_all(path: &Path) -> impl Iterator<Item = Result<Loaded>> {
    let visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible);
    let files = entries.map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => Ok(Vec::new()),
        Ok(entry) => read(entry.path(), entry.depth() > 0),
        Err(error) => {
            let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
            Err(Error::Input(format!("{}: {cause}", error.path().unwrap_or(path).display())))
        }
    });
    files.flat_map(|cases| cases.map_or_else(|error| vec![Err(error)], |cases| cases.into_iter().map(Ok).collect()))
}

/// Where zip, gzip, tar and PNG files have which mark. A CI hands out its findings in such archives.
const PACKED: [(usize, &[u8]); 4] = [(0, b"PK\x03\x04"), (0, b"\x1f\x8b\x08"), (257, b"ustar"), (0, b"\x89PNG")];

/// Any bytes decode as a fuzz input, and would pass as one. So what is plainly something else must not get that far.
fn read(path: &Path, in_folder: bool) -> Result<Vec<Loaded>> {
    let (name, content) = (path.display().to_string(), file::read(path)?);
    let text = encoding_rs::UTF_8.decode(&content).0;
    let ends_in = |ending: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending));
    // libFuzzer names an input by its SHA-1, or by that of the input that it was minimized from.
    let stem = path.file_name().unwrap_or_default().to_string_lossy();
    let from_fuzzer =
        || stem.starts_with("minimized-from-") || stem.ends_with(&sha1_smol::Sha1::from(&content).digest().to_string());
    let is_binary = text.contains(|c: char| c.is_ascii_control() && !c.is_whitespace());
    let is_packed = PACKED.iter().any(|(at, mark)| content.get(*at..).is_some_and(|rest| rest.starts_with(mark)));
    let what = if is_packed { "an archive or a picture" } else { "text" };
    if ends_in("ops") || !ends_in("md") && parse::is_meant_as_case(&text) {
        Loaded::from_text(&name, &file::decode(path, &content)?)
    } else if is_binary && !is_packed || from_fuzzer() {
        Ok(vec![Loaded { name, case: bytes::decode(&content), source: None, leads_up: false }])
    } else if in_folder && !stem.starts_with("crash-") {
        console::note(&format!("left out {path:?}, which is {what} but no case"));
        Ok(Vec::new())
    } else {
        Err(Error::Input(format!("{name}: this is {what}, but no case; a case starts with `gomap 1`")))
    }
}

/// The cases of `corpus/`.
pub fn corpus() -> Vec<Loaded> {
    static CORPUS: Dir = include_dir!("$CARGO_MANIFEST_DIR/corpus");
    let files = CORPUS.dirs().flat_map(Dir::files).chain(CORPUS.files());
    let load = |file: &include_dir::File| {
        let name = format!("corpus/{}", file.path().display());
        Loaded::from_text(&name, file.contents_utf8().expect("the corpus is UTF-8")).expect("the corpus parses")
    };
    files.flat_map(load).collect()
}
