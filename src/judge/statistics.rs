//! Does iteration start at random? docs/judges.md gives the method.

use serde::Serialize;
use statrs::distribution::{Binomial, ChiSquared, ContinuousCDF, DiscreteCDF, Poisson};

/// A test rejects below this p-value. A thousand tests then raise a false alarm once in ten million
/// runs, which leaves a factor of ten for the error of the chi-squared approximation.
pub const ALPHA: f64 = 1e-10;
/// Cells that expect fewer samples are pooled with their neighbours.
const MIN_EXPECTED: f64 = 100.0;
/// Iterations to sample on one map.
pub const SAMPLES: usize = 100_000;

/// One bar of a test's histogram.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bar {
    pub observed: f64,
    pub expected: f64,
}

/// The result of one test.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Test {
    pub test: &'static str,
    pub hypothesis: &'static str,
    pub samples: usize,
    /// Chi-squared, or the number of repeats where there are no degrees of freedom.
    pub statistic: f64,
    pub degrees: Option<usize>,
    pub p: f64,
    pub rejected: bool,
    pub histogram: Vec<Bar>,
}

impl Test {
    fn new(
        test: &'static str,
        hypothesis: &'static str,
        bars: &[Bar],
        statistic: f64,
        degrees: Option<usize>,
        p: f64,
    ) -> Self {
        let sum = |bars: &[Bar]| Bar {
            observed: bars.iter().map(|bar| bar.observed).sum(),
            expected: bars.iter().map(|bar| bar.expected).sum(),
        };
        let histogram = bars.chunks(bars.len().div_ceil(32).max(1)).map(sum).collect();
        let samples = sum(bars).observed as usize;
        Self { test, hypothesis, samples, statistic, degrees, p, rejected: p < ALPHA, histogram }
    }

    fn chi_squared(test: &'static str, hypothesis: &'static str, bars: &[Bar], degrees: usize) -> Self {
        let terms = bars.iter().filter(|bar| bar.observed != bar.expected);
        // A sample in a cell that expects none makes this infinite, which JSON cannot hold.
        let statistic = terms.map(|bar| (bar.observed - bar.expected).powi(2) / bar.expected).sum::<f64>().min(1e300);
        let p = match ChiSquared::new(degrees as f64) {
            _ if statistic > 1e9 => 0.0,
            Ok(distribution) => distribution.sf(statistic),
            Err(_) => 1.0,
        };
        Self::new(test, hypothesis, bars, statistic, Some(degrees), p)
    }
}

/// Tests that each sample is cell `i` with a chance in proportion to `weights[i]`. Cells past the end have none.
pub fn fits(
    test: &'static str,
    hypothesis: &'static str,
    samples: impl Iterator<Item = usize>,
    weights: &[f64],
) -> Test {
    let mut counts = vec![0.0; weights.len() + 1];
    samples.for_each(|cell| counts[cell.min(weights.len())] += 1.0);
    let scale = counts.iter().sum::<f64>() / weights.iter().sum::<f64>();
    let mut bars: Vec<Bar> = Vec::new();
    let mut impossible = Bar { observed: 0.0, expected: 0.0 };
    for (&observed, weight) in counts.iter().zip(weights.iter().chain([&0.0])) {
        let expected = weight * scale;
        match bars.last_mut() {
            _ if expected == 0.0 => impossible.observed += observed,
            Some(last) if last.expected.min(expected) < MIN_EXPECTED && last.expected < 2.0 * MIN_EXPECTED => {
                *last = Bar { observed: last.observed + observed, expected: last.expected + expected };
            }
            _ => bars.push(Bar { observed, expected }),
        }
    }
    if let [.., before, last] = &mut bars[..]
        && last.expected < MIN_EXPECTED
    {
        *before = Bar { observed: before.observed + last.observed, expected: before.expected + last.expected };
        bars.pop();
    }
    let degrees = bars.len().saturating_sub(1);
    bars.extend(Some(impossible).filter(|bar| bar.observed > 0.0));
    Test::chi_squared(test, hypothesis, &bars, degrees)
}

/// Tests that the two halves of each pair, both below 16, are independent.
fn independent(test: &'static str, hypothesis: &'static str, pairs: impl Iterator<Item = (usize, usize)>) -> Test {
    let mut counts = [[0.0; 16]; 16];
    pairs.for_each(|(row, column)| counts[row][column] += 1.0);
    let seen = |sum: &dyn Fn(usize) -> f64| -> Vec<(usize, f64)> {
        (0..16).map(|index| (index, sum(index))).filter(|total| total.1 > 0.0).collect()
    };
    let rows = seen(&|row| counts[row].iter().sum());
    let columns = seen(&|column| counts.iter().map(|row| row[column]).sum());
    let total: f64 = rows.iter().map(|row| row.1).sum();
    let cells = rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)));
    let bars: Vec<Bar> = cells
        .map(|(row, column)| Bar { observed: counts[row.0][column.0], expected: row.1 * column.1 / total })
        .collect();
    Test::chi_squared(test, hypothesis, &bars, rows.len().saturating_sub(1) * columns.len().saturating_sub(1))
}

/// Where an iteration began.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    /// A bucket, or a group of some table.
    pub bucket: usize,
    /// A slot within it.
    pub offset: usize,
}

/// The tests on successive starts in one map, whose buckets should come up in proportion to `weights`.
pub fn start_tests(starts: &[Start], weights: &[f64]) -> Vec<Test> {
    let mut tests = Vec::new();
    if weights.len() > 1 {
        tests.push(fits(
            "start-bucket",
            "the start bucket is uniform",
            starts.iter().map(|start| start.bucket),
            weights,
        ));
        let pairs = starts.iter().map(|start| (start.bucket % 16, start.offset));
        tests.push(independent("bucket-offset", "bucket and offset are independent", pairs));
    }
    tests.push(offset_test("start-offset", starts));
    // Pairs that do not overlap are independent of each other, as the test requires.
    let class = |start: &Start| start.bucket % 2 * 8 + start.offset;
    let pairs = starts.as_chunks().0.iter().map(|[first, second]| (class(first), class(second)));
    tests.push(independent("successive-starts", "each start is independent of the last", pairs));
    tests
}

pub fn offset_test(test: &'static str, starts: &[Start]) -> Test {
    fits(test, "the start offset is uniform", starts.iter().map(|start| start.offset), &[1.0; 8])
}

/// Tests that `values` repeat no more than values with 32 random bits do.
pub fn distinct(test: &'static str, hypothesis: &'static str, values: &[u64]) -> Test {
    let count = values.len() as f64;
    let repeats = values.len() - values.iter().collect::<foldhash::HashSet<_>>().len();
    let expected = count * (count - 1.0) / 2.0 / 2.0_f64.powi(32);
    let p = repeats
        .checked_sub(1)
        .map_or(1.0, |fewer| Poisson::new(expected).map_or(1.0, |chance| chance.sf(fewer as u64)));
    let bars = [
        Bar { observed: count - repeats as f64, expected: count - expected },
        Bar { observed: repeats as f64, expected },
    ];
    Test::new(test, hypothesis, &bars, repeats as f64, None, p)
}

/// Asks little, since nobody promises Go's distribution: only that no order comes up more than half the time.
pub fn varies(test: &'static str, orders: &[Vec<u64>]) -> Test {
    let repeats = orders.iter().skip(1).filter(|&order| *order == orders[0]).count() as u64;
    let chance = Binomial::new(0.5, orders.len().max(1) as u64 - 1).expect("a valid distribution");
    let p = repeats.checked_sub(1).map_or(1.0, |fewer| chance.sf(fewer));
    Test {
        samples: orders.len(),
        ..Test::new(test, "the order varies between iterations", &[], repeats as f64, None, p)
    }
}
