//! A dump of Go's map or the twin's, read back into buckets and slots.

use crate::map::inspect::{Field, GROUP, OVERFLOW, State};
use crate::map::storage::{Ctrl, WIDTH};
use crate::map::{Classic, Swiss, classic, swiss};

/// The names of one family's fields.
#[derive(Clone, Copy, Debug)]
pub struct Fields {
    pub swiss: bool,
    pub header: &'static [Field],
    pub cursor: &'static [Field],
    pub part: &'static [&'static str],
}

impl Fields {
    pub fn of(swiss: bool) -> Self {
        use {classic::inspect as c, swiss::inspect as s};
        if swiss {
            Self { swiss, header: &s::HEADER_FIELDS, cursor: &s::CURSOR_FIELDS, part: &s::PART_FIELDS }
        } else {
            Self { swiss, header: &c::HEADER_FIELDS, cursor: &c::CURSOR_FIELDS, part: &c::PART_FIELDS }
        }
    }

    /// The header or iterator field called `name`. Panics if the family has none.
    pub fn get(&self, name: &str, state: &State) -> u64 {
        self.header
            .iter()
            .chain(self.cursor)
            .find(|field| field.name == name)
            .expect("a field of this family")
            .get(state)
    }
}

/// A bucket or group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// The tophash or control bytes.
    pub ctrl: [u8; WIDTH],
    /// The key and value codes of the full slots.
    pub entries: [Option<(u64, u64)>; WIDTH],
}

/// A bucket array (the current one, then the old one), or a Swiss table in directory order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    pub fields: Vec<(&'static str, u64)>,
    /// Each bucket with its overflow buckets. A Swiss group is a chain of one.
    pub chains: Vec<Vec<Group>>,
}

impl Part {
    /// Panics if the family's parts have no such field.
    pub fn field(&self, name: &str) -> u64 {
        self.fields.iter().find(|field| field.0 == name).expect("a field of this family").1
    }
}

/// Every slot of a map.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub parts: Vec<Part>,
}

impl Layout {
    /// Reads one of a trace's dumps.
    pub fn parse(words: &[u64], fields: Fields) -> Self {
        let mut words = words.iter().copied();
        let (mut parts, mut part) = (Vec::new(), Part::default());
        while let Some(record) = words.next() {
            if record != GROUP && record != OVERFLOW {
                part.fields = fields.part.iter().copied().zip(&mut words).collect();
                parts.push(std::mem::take(&mut part));
                continue;
            }
            let ctrl = Ctrl(words.next().unwrap_or_default());
            let mut group = Group { ctrl: ctrl.0.to_le_bytes(), entries: [None; WIDTH] };
            for slot in if fields.swiss { ctrl.full::<Swiss>() } else { ctrl.full::<Classic>() } {
                group.entries[slot] = words.next().zip(words.next());
            }
            match part.chains.last_mut() {
                Some(chain) if record == OVERFLOW => chain.push(group),
                _ => part.chains.push(vec![group]),
            }
        }
        Self { parts }
    }

    /// Every key and value code.
    pub fn entries(&self) -> impl Iterator<Item = (u64, u64)> {
        self.parts
            .iter()
            .flat_map(|part| part.chains.iter().flatten())
            .flat_map(|group| group.entries.into_iter().flatten())
    }
}
