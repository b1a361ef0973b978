//! Reads the text form.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use super::literal::number;
use super::operation::Row;
use super::{Case, Form, Hash, KeyKind, Line, Need, OPERATIONS, Op, Operands, ValueKind, limits};
use crate::file;
use crate::map::Bug;

/// The text of a case's file, and where in it each operation of the case stands.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub text: Arc<str>,
    pub spans: Vec<Range<usize>>,
}

/// What is wrong, and with which bytes of the text.
#[derive(Debug)]
pub struct ParseError {
    pub span: Range<usize>,
    pub message: String,
}

type Parsed<T> = Result<T, ParseError>;

const FORMAT_VERSION: u64 = 1;
const HEADERS: [&str; 9] = ["gomap", "map", "seed", "go", "model", "hash", "collide", "known", "stats"];

/// The operations' names, in the order of their rows, and then the headers'.
static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| OPERATIONS.iter().map(|row| row.name).chain(HEADERS).collect());

/// Each case in `text`. Every `gomap` line begins one.
pub fn parse(text: &str) -> Parsed<Vec<(Case, Source)>> {
    let (shared, mut parser, mut cases) = (Arc::from(text), Parser::default(), Vec::new());
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    for line in text[start..].split_inclusive(['\n', '\r']) {
        let mut words = Words::split(line, start)?;
        start += line.len();
        let Some(span) = words.span() else { continue };
        if words.words[0].0.eq_ignore_ascii_case("gomap") && parser.headers.contains(&"map") {
            cases.push(std::mem::take(&mut parser).finish(&shared, span.clone())?);
        }
        parser.line(&mut words)?;
        parser.spans.resize(parser.case.lines.len(), span);
    }
    cases.push(parser.finish(&shared, text.len()..text.len())?);
    Ok(cases)
}

/// Whether `text` has a case's first line, or mostly lines that begin with nearly the name of a header or operation.
pub(super) fn is_meant_as_case(text: &str) -> bool {
    let lines = file::lines(text).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<String> =
        lines.take(20).map(|line| line.chars().take(20).collect::<String>().to_lowercase()).collect();
    let is_near = |word: &str| NAMES.iter().any(|name| strsim::osa_distance(name, word) <= 1);
    let familiar = lines.iter().filter(|line| line.split_whitespace().next().is_some_and(is_near)).count();
    let version = lines.first().and_then(|line| line.strip_prefix("gomap")).map(str::trim_start);
    version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
        || familiar >= 2 && 2 * familiar >= lines.len()
}

/// The words of one line, without its comment.
struct Words<'a> {
    words: Vec<(&'a str, usize)>,
    taken: usize,
}

impl<'a> Words<'a> {
    fn split(line: &'a str, start: usize) -> Parsed<Self> {
        let mut words = Vec::new();
        let mut rest = line.trim_start();
        while !rest.is_empty() && !rest.starts_with('#') {
            let at = start + line.len() - rest.len();
            let len = if rest.starts_with('"') {
                let mut escaped = false;
                let closing = rest.bytes().skip(1).position(|byte| {
                    let closes = byte == b'"' && !escaped;
                    escaped = byte == b'\\' && !escaped;
                    closes
                });
                let message = "this string has no closing quote".into();
                closing.ok_or(ParseError { span: at..at + rest.trim_end().len(), message })? + 2
            } else {
                // `#` starts a comment anywhere but in a name such as golang/go#70189.
                let is_report = rest.starts_with("golang/go#");
                rest.find(|c: char| c.is_whitespace() || c == '#' && !is_report).unwrap_or(rest.len())
            };
            words.push((&rest[..len], at));
            rest = rest[len..].trim_start();
        }
        Ok(Self { words, taken: 0 })
    }

    fn span(&self) -> Option<Range<usize>> {
        let (last, at) = self.words.last()?;
        Some(self.words[0].1..at + last.len())
    }

    fn error(&self, message: impl Into<String>) -> ParseError {
        ParseError { span: self.span().unwrap_or_default(), message: message.into() }
    }

    /// Whether an argument is left.
    fn has_more(&self) -> bool {
        self.words.get(self.taken).is_some_and(|(word, _)| !word.starts_with('@'))
    }

    fn read<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Result<T, String>) -> Parsed<T> {
        let &(word, at) = self.words.get(self.taken).ok_or_else(|| self.error(format!("{what} is missing")))?;
        self.taken += 1;
        read(word).map_err(|message| ParseError { span: at..at + word.len(), message })
    }

    fn count(&mut self, what: &str, max: u32) -> Parsed<u64> {
        self.read(what, |word| number(word, max.into()))
    }

    fn choice(&mut self, what: &str, names: &[&str]) -> Parsed<usize> {
        self.read(what, |word| choose(word, what, names))
    }

    fn end(&mut self) -> Parsed<()> {
        if self.taken == self.words.len() { Ok(()) } else { self.read("", |_| Err("one word too many".into())) }
    }
}

/// The place of `word` in `names`, or else a message with the nearest name.
fn choose(word: &str, what: &str, names: &[&str]) -> Result<usize, String> {
    names.iter().position(|name| name.eq_ignore_ascii_case(word)).ok_or_else(|| {
        let word: String = word.to_lowercase().chars().take(40).collect();
        let likeness = |name: &&&str| (strsim::jaro_winkler(name, &word) * 1000.0) as u32;
        let slip = names.iter().find(|name| strsim::osa_distance(name, &word) == 1);
        match slip.or_else(|| names.iter().max_by_key(likeness).filter(|name| likeness(name) >= 700)) {
            Some(nearest) => format!("not {what}; did you mean `{nearest}`?"),
            None => format!("not {what}; choose from {}", names.join(", ")),
        }
    })
}

#[derive(Default)]
struct Parser<'a> {
    case: Case,
    spans: Vec<Range<usize>>,
    headers: Vec<&'static str>,
    iterators: Vec<&'a str>,
    steps: usize,
    stack_maps: usize,
}

impl<'a> Parser<'a> {
    /// The case, which ends at `end` in `text`.
    fn finish(self, text: &Arc<str>, end: Range<usize>) -> Parsed<(Case, Source)> {
        if !self.headers.contains(&"map") {
            let message = "a case starts with the lines `gomap 1` and `map KEY VALUE`".into();
            return Err(ParseError { span: end, message });
        }
        if let Some(line) = limits::line_past_memory(&self.case) {
            let message =
                format!("the maps that a case holds at one time may take at most {} GiB", limits::MEMORY >> 30);
            return Err(ParseError { span: self.spans[line].clone(), message });
        }
        Ok((self.case, Source { text: Arc::clone(text), spans: self.spans }))
    }

    fn line(&mut self, words: &mut Words<'a>) -> Parsed<()> {
        let place = words.choice("an operation", &NAMES)?;
        let name = NAMES[place];
        if self.headers.is_empty() && name != "gomap" {
            return Err(words.error("a case starts with the line `gomap 1`"));
        }
        let Some(row) = OPERATIONS.get(place) else { return self.header(name, words).and_then(|()| words.end()) };
        if !self.headers.contains(&"map") {
            return Err(words.error("a line such as `map string string` must come before the operations"));
        }
        let op = self.op(row, words)?;
        let mut entropy = None;
        if !words.has_more() && words.taken < words.words.len() {
            entropy = Some(words.read("", |word| number(&word[1..], u32::MAX.into()))? as u32);
        }
        words.end()?;
        self.steps += op.steps();
        self.stack_maps += usize::from(op == Op::Make(Form::Stack, 0));
        if self.steps > limits::OPERATIONS {
            return Err(words.error(format!("a case may have at most {} single operations", limits::OPERATIONS)));
        }
        if self.stack_maps > limits::STACK_MAPS {
            return Err(words.error(format!("a case may make at most {} maps on the stack", limits::STACK_MAPS)));
        }
        self.case.lines.push(Line { op, entropy });
        Ok(())
    }

    fn header(&mut self, name: &'static str, words: &mut Words<'a>) -> Parsed<()> {
        if self.headers.contains(&name) {
            return Err(words.error(format!("a case has only one `{name}` line")));
        }
        if !self.case.lines.is_empty() {
            return Err(words.error(format!("`{name}` must come before the operations")));
        }
        self.headers.push(name);
        let case = &mut self.case;
        match name {
            "gomap" => words.read("the format version", |word| match number(word, u64::MAX)? {
                FORMAT_VERSION => Ok(()),
                _ => Err(format!("this gomap reads format version {FORMAT_VERSION}; a later one needs a newer gomap")),
            })?,
            "map" => {
                case.key = KeyKind::ALL[words.choice("a key kind", &KeyKind::NAMES)?];
                case.value = ValueKind::ALL[words.choice("a value kind", &ValueKind::NAMES)?];
            }
            "seed" => case.seed = words.read("the seed", |word| number(word, u64::MAX))?,
            "collide" => case.collide = words.read("the mask", |word| number(word, u64::MAX))?,
            "hash" => case.hash = Some([Hash::Aes, Hash::Portable][words.choice("a hash", &["aes", "portable"])?]),
            "known" => case.known = Some(Bug::ALL[words.choice("a known bug", &Bug::ALL.map(Bug::name))?]),
            "stats" => case.stats = true,
            "model" => case.model = Some(words.read("the release", str::parse)?),
            // Never a path: a case from a stranger must not be able to name a program to run.
            _ => case.go = Some(words.read("the release", str::parse)?),
        }
        Ok(())
    }

    fn op(&mut self, row: &Row, words: &mut Words<'a>) -> Parsed<Op> {
        if !self.case.meets(row.need) {
            let kinds = if row.need == Need::Floats { "f64 or iface keys" } else { "a map with u64 values" };
            return Err(words.error(format!("`{}` needs {kinds}", row.name)));
        }
        let (first, second) = match row.operands {
            Operands::Nothing => (0, 0),
            Operands::Form if !words.has_more() => (Form::Plain as u64, 0),
            Operands::Form => words.read("", |word| {
                if word.starts_with(|c: char| c.is_alphabetic()) {
                    Ok((2 + choose(word, "a form of make", &Form::NAMES[2..])? as u64, 0))
                } else {
                    Ok((Form::Hint as u64, number(word, limits::SIZE_HINT.into())?))
                }
            })?,
            Operands::Key => (self.key(words)?, 0),
            Operands::KeyValue => (self.key(words)?, self.value(words)?),
            Operands::KeyRange => {
                let from = words.count("the first key number", limits::KEY_NUMBERS)?;
                let to = words.count("the end of the key numbers", limits::KEY_NUMBERS)?;
                if to < from {
                    return Err(words.error("the second number is where the keys end, so it cannot be the smaller"));
                }
                (from, to)
            }
            Operands::Count => (words.count("the count", limits::OPERATIONS as u32)?, 0),
            Operands::NewIterator => (self.iterator(words, true)?, 0),
            Operands::Iterator => (self.iterator(words, false)?, 0),
            Operands::IteratorEntries => (self.iterator(words, false)?, entries(words)?.unwrap_or(1)),
            Operands::Entries => (entries(words)?.unwrap_or(0), 0),
        };
        Ok((row.build)(first, second))
    }

    fn key(&mut self, words: &mut Words<'a>) -> Parsed<u64> {
        words.read("the key", |word| self.case.parse_key(word))
    }

    fn value(&mut self, words: &mut Words<'a>) -> Parsed<u64> {
        if self.case.value == ValueKind::Empty && !words.has_more() {
            return Ok(0);
        }
        words.read("the value", |word| self.case.parse_value(word))
    }

    fn iterator(&mut self, words: &mut Words<'a>, declares: bool) -> Parsed<u64> {
        words.read("the iterator's name", |word| {
            match self.iterators.iter().position(|name| name.eq_ignore_ascii_case(word)) {
                Some(iterator) => Ok(iterator as u64),
                None if !declares => Err("no `iter` line has named this iterator".into()),
                None if self.iterators.len() == limits::ITERATORS => {
                    Err(format!("a case may have {} iterator names; `iter` can use a name again", limits::ITERATORS))
                }
                None => {
                    self.iterators.push(word);
                    Ok(self.iterators.len() as u64 - 1)
                }
            }
        })
    }
}

/// The optional count of `next` and `range`.
fn entries(words: &mut Words) -> Parsed<Option<u64>> {
    if !words.has_more() {
        return Ok(None);
    }
    match words.count("", u32::MAX)? {
        0 => Err(words.error("the number of entries must be at least 1")),
        count => Ok(Some(count)),
    }
}
