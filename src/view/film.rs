//! As many frames of a case as fit in one page.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::{Extent, Recording};
use crate::Result;

const MOST_BYTES: usize = 1_750_000;
const MOST_FRAMES: usize = 1200;

pub struct Film {
    /// What the page's script reads. It is safe inside a script element.
    pub json: String,
    /// How many frames it has, and of how many moments.
    pub frames: usize,
    pub moments: usize,
}

impl Recording {
    /// The film that opens at `moment`.
    pub fn film(&self, moment: usize) -> Result<Film> {
        let needed: Vec<usize> =
            [Some(moment), self.finding(), Some(0), Some(self.timeline.end())].into_iter().flatten().collect();
        let mut most = MOST_FRAMES;
        loop {
            let chosen = self.timeline.choose(&self.go, self.fields, &needed, most);
            let (mut pool, mut frames) = (Pool::default(), Vec::new());
            self.frames(&chosen, Extent::PAGE, |frame| frames.push(pool.add(json!(frame))))?;
            let frame_of = |moment: usize| chosen.binary_search(&moment).ok();
            let data = json!({
                "pool": pool.entries,
                "frames": frames,
                "opening": frame_of(moment),
                "finding": self.finding().and_then(frame_of),
                "swiss": self.fields.swiss,
            });
            // JSON has `<` only within strings, where this escape keeps a key from ending the script element.
            let json = data.to_string().replace('<', "\\u003c");
            if json.len() <= MOST_BYTES || most == 0 {
                return Ok(Film { json, frames: chosen.len(), moments: self.timeline.moments.len() });
            }
            // Fewer frames change more from one to the next, so aim well below the limit.
            most = chosen.len().min(most) * (MOST_BYTES * 3 / 4) / json.len();
        }
    }
}

/// JSON values with every repeated part stored once, since most of a frame is as in the one before.
///
/// An entry is a scalar, or a list of earlier entries' numbers. In a list, the first is null for an
/// array, and the array of names for an object.
#[derive(Default)]
struct Pool {
    entries: Vec<Value>,
    numbers: HashMap<Value, usize>,
}

impl Pool {
    fn add(&mut self, value: Value) -> usize {
        let entry = match value {
            Value::Array(items) => [Value::Null].into_iter().chain(items).map(|item| self.add(item)).collect(),
            Value::Object(members) => {
                let (names, items): (Vec<String>, Vec<Value>) = members.into_iter().unzip();
                [names.into()].into_iter().chain(items).map(|item| self.add(item)).collect()
            }
            scalar => scalar,
        };
        *self.numbers.entry(entry).or_insert_with_key(|entry| {
            self.entries.push(entry.clone());
            self.entries.len() - 1
        })
    }
}
