//! A case as one self-contained page.

use foldhash::HashMap;
use minijinja::context;
use serde_json::{Value, json};

use super::view::shorten;
use super::{Extent, Recording};
use crate::Result;
use crate::report::{html, printable};

const MOST_BYTES: usize = 1_800_000;
const MOST_FRAMES: usize = 1200;
/// Of a finding's message, which may quote a huge key.
const MESSAGE_CHARACTERS: usize = 400;

/// The page, which opens at `moment`.
pub fn render(recording: &Recording, moment: usize) -> Result<String> {
    let needed: Vec<usize> =
        [Some(moment), recording.finding(), Some(0), Some(recording.timeline.end())].into_iter().flatten().collect();
    let mut most = MOST_FRAMES;
    loop {
        let chosen = recording.timeline.choose(&recording.go, recording.fields, &needed, most);
        let page = with_frames(recording, &chosen, moment)?;
        if page.len() <= MOST_BYTES || most == 0 {
            return Ok(page);
        }
        // Fewer frames change more from one to the next, so aim well below the limit.
        most = chosen.len().min(most) * (MOST_BYTES * 3 / 4) / page.len();
    }
}

fn with_frames(recording: &Recording, chosen: &[usize], opening: usize) -> Result<String> {
    let (mut pool, mut frames) = (Pool::default(), Vec::new());
    recording.film(chosen, Extent::PAGE, |frame| frames.push(pool.add(json!(frame))))?;
    let frame_of = |moment: usize| chosen.binary_search(&moment).ok();
    let finding = |finding: &crate::report::Finding| {
        let problem = &finding.problem;
        let detail = problem.labels.first().map(|label| shorten(label.1.clone(), MESSAGE_CHARACTERS));
        context! { rule => problem.rule.name(), known => problem.known.is_some(), message => problem.message, detail, notes => problem.notes }
    };
    let case = &recording.run.case;
    let data = json!({
        "pool": pool.entries,
        "frames": frames,
        "opening": frame_of(opening),
        "finding": recording.finding().and_then(frame_of),
        "swiss": recording.fields.swiss,
    });
    let values = context! {
        name => printable(&recording.name),
        go => recording.go(),
        key => case.key.name(),
        value => case.value.name(),
        seed => case.seed,
        hash => recording.run.program.hash.to_string(),
        swiss => recording.fields.swiss,
        notes => recording.notes,
        findings => recording.findings.iter().map(finding).collect::<Vec<_>>(),
        shown => chosen.len(),
        moments => recording.timeline.moments.len(),
        // JSON has `<` only within strings, where this escape keeps a key from ending the script element.
        data => minijinja::Value::from_safe_string(data.to_string().replace('<', "\\u003c")),
    };
    Ok(html::render("show/page.html", values))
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
