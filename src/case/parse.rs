//! Reads the text form.

use std::ops::Range;

use super::literal::number;
use super::{Case, Form, Hash, KeyKind, Line, Op, ValueKind, limits};
use crate::map::Bug;

/// A case's text, and where in it each operation stands.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub text: String,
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

pub fn parse(text: &str) -> Parsed<(Case, Source)> {
    let mut parser = Parser {
        case: Case::new(KeyKind::String, ValueKind::String, 0),
        headers: Vec::new(),
        iterators: Vec::new(),
        steps: 0,
        stack_maps: 0,
    };
    let mut spans = Vec::new();
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    for line in text[start..].split_inclusive(['\n', '\r']) {
        let mut words = Words::split(line, start)?;
        start += line.len();
        if let Some(span) = words.span() {
            parser.line(&mut words)?;
            spans.resize(parser.case.lines.len(), span);
        }
    }
    if parser.headers.len() < 2 {
        let message = "a case starts with the lines `gomap 1` and `map KEY VALUE`".into();
        return Err(ParseError { span: 0..0, message });
    }
    Ok((parser.case, Source { text: text.to_owned(), spans }))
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

    fn count(&mut self, what: &str, max: u32) -> Parsed<u32> {
        self.read(what, |word| number(word, max.into()).map(|count| count as u32))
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

struct Parser<'a> {
    case: Case,
    headers: Vec<&'static str>,
    iterators: Vec<&'a str>,
    steps: usize,
    stack_maps: usize,
}

impl<'a> Parser<'a> {
    fn line(&mut self, words: &mut Words<'a>) -> Parsed<()> {
        const NAMES: [&str; 26] = {
            let mut names = [""; 26];
            let (ops, headers) = names.split_at_mut(Op::NAMES.len());
            ops.copy_from_slice(&Op::NAMES);
            headers.copy_from_slice(&HEADERS);
            names
        };
        let name = NAMES[words.choice("an operation", &NAMES)?];
        if self.headers.is_empty() && name != "gomap" {
            return Err(words.error("a case starts with the line `gomap 1`"));
        }
        if HEADERS.contains(&name) {
            self.header(name, words)?;
            return words.end();
        }
        if !self.headers.contains(&"map") {
            return Err(words.error("a line such as `map string string` must come before the operations"));
        }
        let op = self.op(name, words)?;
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

    fn op(&mut self, name: &str, words: &mut Words<'a>) -> Parsed<Op> {
        let most = limits::OPERATIONS as u32;
        let mut key = || words.read("the key", |word| self.case.parse_key(word));
        Ok(match name {
            "set" => Op::Set(key()?, self.value(words)?),
            "add" => match (key()?, self.case.value) {
                (key, ValueKind::U64) => Op::Add(key, self.value(words)?),
                _ => return Err(words.error("`add` needs a map with u64 values")),
            },
            "get" => Op::Get(key()?),
            "index" => Op::Index(key()?),
            "del" => Op::Del(key()?),
            "make" if !words.has_more() => Op::Make(Form::Plain, 0),
            "make" => words.read("", |word| {
                if word.starts_with(|c: char| c.is_alphabetic()) {
                    Ok(Op::Make(Form::ALL[2 + choose(word, "a form of make", &["literal", "stack", "nil"])?], 0))
                } else {
                    Ok(Op::Make(Form::Hint, number(word, limits::SIZE_HINT.into())? as u32))
                }
            })?,
            "fill" | "unfill" => {
                let from = words.count("the first key number", limits::KEY_NUMBERS)?;
                let to = words.count("the end of the key numbers", limits::KEY_NUMBERS)?;
                if to < from {
                    return Err(words.error("the second number is where the keys end, so it cannot be the smaller"));
                }
                if name == "fill" { Op::Fill(from, to) } else { Op::Unfill(from, to) }
            }
            "churn" => Op::Churn(words.count("the number of rounds", most)?),
            "nans" if self.case.key.nan().is_none() => return Err(words.error("`nans` needs f64 or iface keys")),
            "nans" => Op::Nans(words.count("the number of keys", most)?),
            "iter" => Op::Iter(self.iterator(words, true)?),
            "next" => Op::Next(self.iterator(words, false)?, entries(words)?.unwrap_or(1)),
            "drain" => Op::Drain(self.iterator(words, false)?),
            "range" => Op::Range(entries(words)?),
            "clear" => Op::Clear,
            "clone" => Op::Clone,
            _ => Op::Swap,
        })
    }

    fn value(&mut self, words: &mut Words<'a>) -> Parsed<u64> {
        if self.case.value == ValueKind::Empty && !words.has_more() {
            return Ok(0);
        }
        words.read("the value", |word| self.case.parse_value(word))
    }

    fn iterator(&mut self, words: &mut Words<'a>, declares: bool) -> Parsed<u8> {
        words.read("the iterator's name", |word| {
            match self.iterators.iter().position(|name| name.eq_ignore_ascii_case(word)) {
                Some(iterator) => Ok(iterator as u8),
                None if !declares => Err("no `iter` line has named this iterator".into()),
                None if self.iterators.len() == limits::ITERATORS => {
                    Err(format!("a case may have {} iterator names; `iter` can use a name again", limits::ITERATORS))
                }
                None => {
                    self.iterators.push(word);
                    Ok(self.iterators.len() as u8 - 1)
                }
            }
        })
    }
}

/// The optional count of `next` and `range`.
fn entries(words: &mut Words) -> Parsed<Option<u32>> {
    if !words.has_more() {
        return Ok(None);
    }
    match words.count("", u32::MAX)? {
        0 => Err(words.error("the number of entries must be at least 1")),
        count => Ok(Some(count)),
    }
}
