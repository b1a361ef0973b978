//! The cases that a subject's process has run, kept for a failure that no case causes alone.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::case::Case;
use crate::generate::Run;

/// Past so many lines, the oldest cases are forgotten.
const MOST_LINES: usize = 1 << 18;

#[derive(Clone, Debug, Default)]
pub struct History {
    /// They are shared, so that each problem can have its own history at little cost.
    batches: VecDeque<Arc<[Case]>>,
    lines: usize,
    /// Cases at the end of the last batch that do not count.
    later: usize,
}

/// A header weighs about as much as four lines.
fn lines(batch: &[Case]) -> usize {
    batch.iter().map(|case| case.lines.len() + 4).sum()
}

impl History {
    pub fn record(&mut self, runs: &[Run]) {
        let batch: Arc<[Case]> = runs.iter().map(|run| run.case.clone()).collect();
        self.lines += lines(&batch);
        self.batches.push_back(batch);
        while self.lines > MOST_LINES && self.batches.len() > 1 {
            self.lines -= self.batches.pop_front().map_or(0, |oldest| lines(&oldest));
        }
    }

    /// The history as it was before the last `count` cases.
    pub fn before_last(&self, count: usize) -> Self {
        Self { later: count, ..self.clone() }
    }

    pub fn len(&self) -> usize {
        self.batches.iter().map(|batch| batch.len()).sum::<usize>().saturating_sub(self.later)
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.batches.iter().flat_map(|batch| batch.iter()).take(self.len())
    }
}
