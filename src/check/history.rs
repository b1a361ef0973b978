//! The cases that a subject's process has run, kept for a failure that no case causes alone.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::case::{Case, Line, Strings};

/// Past so many bytes, the oldest pages are forgotten.
const MOST_BYTES: usize = 8 << 20;
const PAGE_BYTES: usize = MOST_BYTES / 32;

/// Many cases in a few lists. No case keeps an allocation of its own: that is slow, and libFuzzer scans the whole
/// heap for leaks after each input that allocates more often than it frees.
#[derive(Clone, Debug, Default)]
struct Page {
    entries: Vec<Entry>,
    lines: Vec<Line>,
    /// The place of each string literal in `text`.
    literals: Vec<Range<usize>>,
    text: Vec<u8>,
}

/// A case without its lines and literals, and the places of those in its page.
#[derive(Clone, Debug)]
struct Entry {
    header: Case,
    lines: Range<usize>,
    literals: Range<usize>,
}

fn append<T: Copy>(list: &mut Vec<T>, items: &[T]) -> Range<usize> {
    list.extend_from_slice(items);
    list.len() - items.len()..list.len()
}

impl Page {
    fn bytes(&self) -> usize {
        size_of_val(&*self.entries) + size_of_val(&*self.lines) + size_of_val(&*self.literals) + self.text.len()
    }

    fn push(&mut self, case: &Case) {
        let first = self.literals.len();
        self.literals.extend(case.strings.literals().iter().map(|literal| append(&mut self.text, literal)));
        self.entries.push(Entry {
            header: Case { lines: Vec::new(), strings: Strings::default(), ..*case },
            lines: append(&mut self.lines, &case.lines),
            literals: first..self.literals.len(),
        });
    }

    fn case(&self, entry: &Entry) -> Case {
        let mut case = entry.header.with_lines(self.lines[entry.lines.clone()].into());
        for place in &self.literals[entry.literals.clone()] {
            case.strings.intern(&self.text[place.clone()]);
        }
        case
    }
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// They are shared, so that each problem can have its own history at little cost.
    pages: VecDeque<Arc<Page>>,
    /// Cases at the end of the last page that do not count.
    later: usize,
}

impl History {
    /// The cases of one call share a page, so none of them is forgotten before the next call.
    pub fn record<'a>(&mut self, cases: impl Iterator<Item = &'a Case>) {
        if self.pages.back().is_none_or(|page| page.bytes() >= PAGE_BYTES) {
            self.pages.push_back(Arc::default());
        }
        let page = Arc::make_mut(self.pages.back_mut().expect("there is a page"));
        cases.for_each(|case| page.push(case));
        while self.pages.len() > 1 && self.pages.iter().map(|page| page.bytes()).sum::<usize>() > MOST_BYTES {
            self.pages.pop_front();
        }
    }

    /// The history as it was before the last `count` cases.
    pub fn before_last(&self, count: usize) -> Self {
        Self { later: count, ..self.clone() }
    }

    pub fn len(&self) -> usize {
        self.pages.iter().map(|page| page.entries.len()).sum::<usize>().saturating_sub(self.later)
    }

    pub fn cases(&self) -> impl Iterator<Item = Case> {
        self.pages.iter().flat_map(|page| page.entries.iter().map(|entry| page.case(entry))).take(self.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::bytes;

    fn random_case(seed: u64) -> Case {
        let mut rng = fastrand::Rng::with_seed(seed);
        bytes::decode(&(0..2000).map(|_| rng.u8(..)).collect::<Vec<_>>())
    }

    #[test]
    fn the_newest_cases_come_back_whole_and_own_no_memory() {
        let (mut history, cases) = (History::default(), (0..8000).map(random_case).collect::<Vec<_>>());
        cases.chunks(3).for_each(|batch| history.record(batch.iter()));
        assert!((100..cases.len()).contains(&history.len()), "{}", history.len());
        assert!(history.cases().eq(cases[cases.len() - history.len()..].iter().cloned()));
        assert!(history.pages.len() <= MOST_BYTES / PAGE_BYTES + 1);
        let literals: Vec<_> = cases.iter().flat_map(|case| case.strings.literals()).collect();
        assert!(!literals.is_empty());
        assert!(
            history.pages.iter().flat_map(|page| &page.entries).all(|entry| entry.header.strings.literals().is_empty())
        );
    }

    #[test]
    fn a_problems_history_ends_before_its_case() {
        let (mut history, cases) = (History::default(), [1, 2, 3].map(random_case));
        history.record(cases[..2].iter());
        let lead_up = history.before_last(1);
        history.record(cases[2..].iter());
        assert_eq!(lead_up.cases().collect::<Vec<_>>(), cases[..1]);
    }
}
