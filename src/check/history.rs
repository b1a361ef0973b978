//! The cases that a subject's process has run, kept for a failure that no case causes alone.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::case::{Case, Line};
use crate::generate::Run;

/// Past so many lines, the oldest cases are forgotten.
const MOST_LINES: usize = 1 << 18;

/// Cases without their lines, each with the place of those. One list of lines costs far less than one for each case.
#[derive(Debug)]
struct Batch {
    headers: Vec<(Case, Range<usize>)>,
    lines: Vec<Line>,
}

impl Batch {
    /// A header weighs about as much as four lines.
    fn weight(&self) -> usize {
        self.lines.len() + 4 * self.headers.len()
    }
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// They are shared, so that each problem can have its own history at little cost.
    batches: VecDeque<Arc<Batch>>,
    lines: usize,
    /// Cases at the end of the last batch that do not count.
    later: usize,
}

impl History {
    pub fn record(&mut self, runs: &[Run]) {
        let mut lines = Vec::with_capacity(runs.iter().map(|run| run.case.lines.len()).sum());
        let header = |Run { case, .. }: &Run| {
            lines.extend_from_slice(&case.lines);
            (case.with_lines(Vec::new()), lines.len() - case.lines.len()..lines.len())
        };
        let batch = Batch { headers: runs.iter().map(header).collect(), lines };
        self.lines += batch.weight();
        self.batches.push_back(batch.into());
        while self.lines > MOST_LINES && self.batches.len() > 1 {
            self.lines -= self.batches.pop_front().map_or(0, |oldest| oldest.weight());
        }
    }

    /// The history as it was before the last `count` cases.
    pub fn before_last(&self, count: usize) -> Self {
        Self { later: count, ..self.clone() }
    }

    pub fn len(&self) -> usize {
        self.batches.iter().map(|batch| batch.headers.len()).sum::<usize>().saturating_sub(self.later)
    }

    pub fn cases(&self) -> impl Iterator<Item = Case> {
        let cases = self.batches.iter().flat_map(|batch| {
            batch.headers.iter().map(|(header, place)| header.with_lines(batch.lines[place.clone()].into()))
        });
        cases.take(self.len())
    }
}
