//! One side's map at one moment, cut down to what a person can read.

use std::cell::RefCell;
use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::Serialize;

use super::follow::Cursor;
use crate::case::{Case, Fields, Group, Layout, Part};
use crate::map::inspect::{Field, State};
use crate::map::storage::WIDTH;

/// The tophash values below `minTopHash`.
const MARKS: [&str; 5] = ["emptyRest", "emptyOne", "evacuatedX", "evacuatedY", "evacuatedEmpty"];
const FLAGS: [&str; 4] = ["iterator", "oldIterator", "hashWriting", "sameSizeGrow"];
const CTRL_EMPTY: u8 = 0x80;
/// With more tables than this, the overview is one strip for all of them.
const STRIPS: usize = 8;

/// How much of a map to show.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// A map with at most this many buckets or groups is shown whole, as is a directory of this many entries.
    pub whole: usize,
    /// Of a larger one, at least and at most this many.
    pub rows: (usize, usize),
    /// Cells in a strip of the overview.
    pub cells: usize,
    /// Characters of a key or value.
    pub characters: usize,
}

impl Extent {
    pub const TERMINAL: Self = Self { whole: 24, rows: (4, 12), cells: 64, characters: 40 };
    pub const PAGE: Self = Self { whole: 56, rows: (1, 14), cells: 128, characters: 32 };
    pub const ALL: Self = Self { whole: usize::MAX, characters: usize::MAX, ..Self::TERMINAL };
}

/// One side at one moment. docs/show.md describes the JSON form.
#[derive(Clone, Debug, Serialize)]
pub struct View {
    pub answer: Option<String>,
    pub header: Vec<(&'static str, String)>,
    pub iterators: Vec<Cursor>,
    /// The table that each of the directory's first entries points to.
    pub directory: Vec<usize>,
    pub overview: Vec<Strip>,
    /// The arrays or tables that have a row to show.
    pub parts: Vec<PartView>,
    /// Buckets or groups that are left out.
    pub hidden: usize,
}

/// An array, a table or all tables, in a few cells.
#[derive(Clone, Debug, Serialize)]
pub struct Strip {
    pub name: String,
    /// Buckets or groups in each cell.
    pub each: usize,
    /// For each cell, the mean entries per bucket up to `9`, or `e` if all of it is evacuated.
    pub load: String,
    pub changed: Vec<usize>,
    pub differs: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PartView {
    pub number: usize,
    pub name: String,
    pub fields: Vec<(&'static str, u64)>,
    pub rows: Vec<Row>,
}

/// A bucket or group. Its lists hold slot numbers.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub index: usize,
    /// Counts overflow buckets along the chain; 0 at its head.
    pub overflow: usize,
    pub slots: Vec<Slot>,
    pub changed: Vec<usize>,
    pub differs: Vec<usize>,
    /// Where the key is that the operation was about.
    pub touched: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Slot {
    Full { byte: u8, key: String, value: String },
    Marked { byte: u8, mark: &'static str },
}

/// A header or iterator field as Go's source would have it.
pub fn field_text(field: &Field, state: &State) -> String {
    let value = field.get(state);
    match field.name {
        "hash0" | "seed" | "it.entryOffset" | "it.dirOffset" => format!("{value:#x}"),
        "it.checkBucket" if value == u64::from(u32::MAX) => "noCheck".into(),
        "it.dirIdx" if value == u64::from(u32::MAX) => "-1".into(),
        "flags" if value != 0 && value >> FLAGS.len() == 0 => {
            (0..).zip(FLAGS).filter(|(bit, _)| value >> bit & 1 != 0).map(|flag| flag.1).collect::<Vec<_>>().join("|")
        }
        _ => value.to_string(),
    }
}

/// Keys and values as text. It remembers them, since a string may have a million bytes.
pub struct Spelling<'a> {
    case: &'a Case,
    characters: usize,
    long: RefCell<HashMap<(bool, u64), String>>,
}

impl<'a> Spelling<'a> {
    pub fn new(case: &'a Case, extent: Extent) -> Self {
        Self { case, characters: extent.characters, long: RefCell::default() }
    }

    /// Shortens a line that may hold a key and a value.
    pub fn line(&self, text: String) -> String {
        shorten(text, self.characters.saturating_mul(3))
    }

    fn text(&self, is_key: bool, code: u64) -> String {
        if let Some(text) = self.long.borrow().get(&(is_key, code)) {
            return text.clone();
        }
        let text = if is_key { self.case.key_text(code) } else { self.case.value_text(code) };
        if text.len() <= self.characters {
            return text;
        }
        self.long.borrow_mut().entry((is_key, code)).or_insert(shorten(text, self.characters)).clone()
    }
}

/// Keeps both ends, since long keys often share one of them.
pub fn shorten(text: String, most: usize) -> String {
    if text.len() <= most {
        return text;
    }
    format!(
        "{}…{}",
        &text[..text.floor_char_boundary(most / 2)],
        &text[text.ceil_char_boundary(text.len() - most / 2)..]
    )
}

/// A part, a chain in it, and a link of that.
type Place = (usize, usize, usize);

/// One side's slots, and all that decides which of them matter.
pub struct Scene<'a> {
    pub layout: &'a Layout,
    /// The same map at the moment shown before this one.
    pub before: Option<&'a Layout>,
    /// The other side, if its slots differ.
    pub other: Option<&'a Layout>,
    /// The key that the operation was about, and its value if known.
    pub touched: Option<(u64, Option<u64>)>,
    pub iterators: Vec<Cursor>,
    pub fields: Fields,
    pub extent: Extent,
}

/// What stands out in one bucket or group: a bit for each slot.
#[derive(Clone, Copy)]
pub struct Note<'a> {
    place: Place,
    group: &'a Group,
    changed: u8,
    differs: u8,
    touched: u8,
}

fn slots_where(test: impl Fn(usize) -> bool) -> u8 {
    (0..WIDTH).fold(0, |bits, slot| bits | u8::from(test(slot)) << slot)
}

fn slot_numbers(bits: u8) -> Vec<usize> {
    (0..WIDTH).filter(|slot| bits >> slot & 1 != 0).collect()
}

fn unlike(one: &Group, other: &Group) -> u8 {
    slots_where(|slot| (one.ctrl[slot], one.entries[slot]) != (other.ctrl[slot], other.entries[slot]))
}

impl<'a> Scene<'a> {
    /// What stays the same about an array or table while others come and go.
    fn identity(&self, part: &Part) -> [u64; 3] {
        let size = part.chains.len() as u64;
        if self.fields.swiss {
            [part.field("localDepth"), part.field("index") / part.field("entries").max(1), size]
        } else {
            [part.field("old"), 0, size]
        }
    }

    /// A note on every bucket or group, in order.
    pub fn notes(&self) -> Vec<Note<'a>> {
        let earlier: HashMap<_, _> =
            self.before.iter().flat_map(|layout| &layout.parts).map(|part| (self.identity(part), part)).collect();
        let mut notes = Vec::new();
        for (number, part) in self.layout.parts.iter().enumerate() {
            let identity = self.identity(part);
            // An array that has just become the old one was the current one.
            let was =
                earlier.get(&identity).or_else(|| earlier.get(&[0, 0, identity[2]]).filter(|_| !self.fields.swiss));
            for (index, chain) in part.chains.iter().enumerate() {
                for (link, group) in chain.iter().enumerate() {
                    let within = |part: Option<&'a Part>| part?.chains.get(index)?.get(link);
                    let full = || slots_where(|slot| group.entries[slot].is_some());
                    let changed = |_| within(was.copied()).map_or_else(full, |was| unlike(group, was));
                    let differs = |other: &'a Layout| {
                        within(other.parts.get(number)).map_or(u8::MAX, |other| unlike(group, other))
                    };
                    let touched = |(key, value): (u64, Option<u64>)| {
                        slots_where(|slot| {
                            group.entries[slot].is_some_and(|entry| entry == (key, value.unwrap_or(entry.1)))
                        })
                    };
                    notes.push(Note {
                        place: (number, index, link),
                        group,
                        changed: self.before.map_or(0, changed),
                        differs: self.other.map_or(0, differs),
                        touched: self.touched.map_or(0, touched),
                    });
                }
            }
        }
        notes
    }

    /// The places to show. A place is worth more if it is touched, differs, has an
    /// iterator on it, or changed, in that order.
    pub fn choose(&self, notes: &[Note]) -> BTreeSet<Place> {
        if notes.len() <= self.extent.whole {
            return notes.iter().map(|note| note.place).collect();
        }
        let (least, most) = self.extent.rows;
        let places = |wanted: fn(&Note) -> bool| notes.iter().filter(move |note| wanted(note)).map(|note| note.place);
        let spots = self.iterators.iter().flat_map(|cursor| [cursor.position.place, cursor.start.place]).flatten();
        // Changes are taken from both ends, so that old buckets show along with those that they went to.
        let changes = places(|note| note.changed != 0).zip(places(|note| note.changed != 0).rev());
        let wishes = (places(|note| note.touched != 0).take(2))
            .chain(places(|note| note.differs != 0).take(most / 2))
            .chain(spots.map(|(part, chain)| (part, chain, 0)).take(most / 2))
            .chain(changes.flat_map(<[Place; 2]>::from));
        let mut chosen = BTreeSet::new();
        let mut fill = |wishes: &mut dyn Iterator<Item = Place>, size: usize| {
            while chosen.len() < size
                && let Some(place) = wishes.next()
            {
                chosen.extend([(place.0, place.1, 0), place]);
            }
        };
        fill(&mut { wishes }, most);
        fill(&mut places(|_| true), least);
        chosen
    }

    /// The view, without its answer and header.
    pub fn view(self, notes: &[Note], chosen: &BTreeSet<Place>, spelling: &Spelling) -> View {
        let by_part = || notes.chunk_by(|one, other| one.place.0 == other.place.0);
        let part = |notes: &[Note]| {
            let number = notes[0].place.0;
            let shown = notes.iter().filter(|note| chosen.contains(&note.place));
            let rows: Vec<Row> = shown.map(|note| self.row(note, spelling)).collect();
            let fields = self.layout.parts[number].fields.iter().copied().filter(|field| field.0 != "old").collect();
            (!rows.is_empty()).then(|| PartView { number, name: self.name(number), fields, rows })
        };
        let parts: Vec<PartView> = by_part().filter_map(part).collect();
        let tables = self.layout.parts.iter().enumerate().filter(|_| self.fields.swiss);
        let directory = tables.flat_map(|(number, table)| std::iter::repeat_n(number, table.field("entries") as usize));
        let overview = if self.layout.parts.len() > STRIPS {
            vec![self.strip(format!("{} tables", self.layout.parts.len()), notes)]
        } else {
            by_part().map(|notes| self.strip(self.name(notes[0].place.0), notes)).collect()
        };
        View {
            answer: None,
            header: Vec::new(),
            directory: directory.take(self.extent.whole).collect(),
            overview,
            hidden: notes.len() - parts.iter().map(|part| part.rows.len()).sum::<usize>(),
            parts,
            iterators: self.iterators,
        }
    }

    fn name(&self, part: usize) -> String {
        match (self.fields.swiss, part) {
            (false, 0) => "buckets".into(),
            (false, _) => "oldbuckets".into(),
            (true, _) if self.layout.parts[part].field("entries") == 0 => "small map".into(),
            (true, _) => format!("table {part}"),
        }
    }

    fn mark(&self, byte: u8) -> &'static str {
        match byte {
            _ if !self.fields.swiss => MARKS.get(usize::from(byte)).unwrap_or(&"unknown"),
            CTRL_EMPTY => "ctrlEmpty",
            _ => "ctrlDeleted",
        }
    }

    fn row(&self, note: &Note, spelling: &Spelling) -> Row {
        let slot = |(&byte, entry): (&u8, &Option<(u64, u64)>)| match *entry {
            Some((key, value)) => {
                Slot::Full { byte, key: spelling.text(true, key), value: spelling.text(false, value) }
            }
            None => Slot::Marked { byte, mark: self.mark(byte) },
        };
        Row {
            index: note.place.1,
            overflow: note.place.2,
            slots: note.group.ctrl.iter().zip(&note.group.entries).map(slot).collect(),
            changed: slot_numbers(note.changed),
            differs: slot_numbers(note.differs),
            touched: slot_numbers(note.touched),
        }
    }

    fn strip(&self, name: String, notes: &[Note]) -> Strip {
        let chains: Vec<&[Note]> = notes.chunk_by(|_, next| next.place.2 > 0).collect();
        let each = chains.len().div_ceil(self.extent.cells);
        let mut strip = Strip { name, each, load: String::new(), changed: Vec::new(), differs: Vec::new() };
        for (cell, chains) in chains.chunks(each).enumerate() {
            let notes = || chains.iter().copied().flatten();
            let entries: usize = notes().map(|note| note.group.entries.iter().flatten().count()).sum();
            let evacuated = entries == 0 && notes().all(|note| self.mark(note.group.ctrl[0]).starts_with("evacuated"));
            strip.load.push(if evacuated {
                'e'
            } else {
                char::from(b'0' + entries.div_ceil(chains.len()).min(9) as u8)
            });
            strip.changed.extend(notes().any(|note| note.changed != 0).then_some(cell));
            strip.differs.extend(notes().any(|note| note.differs != 0).then_some(cell));
        }
        strip
    }
}
