//! The statistical tests on somebody else's map: of what it promises, and of what it reports.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::sampling::{Sampled, Sampling, Stop, run};
use crate::case::{Action, Answer, Buckets, Case, KeyKind, Op, Outcome, Program};
use crate::judge::rules;
use crate::judge::statistics::{self, Test};
use crate::subject::Subject;

const ORDER: &str = "order-varies";
const OVERFLOW: &str = "overflow-share";
pub const TESTS: [&str; 2] = [ORDER, OVERFLOW];

const ITERATIONS: usize = 128;
const MAPS: u32 = 64;
/// Six entries for each of 256 buckets: the most that no release of Go doubles at.
const ENTRIES: u32 = 6 * 256;

/// The tests that apply to what `subject` promises and reports.
pub fn sample(subject: &mut dyn Subject) -> Sampling<Vec<Sampled>> {
    let declared = subject.declaration().clone();
    let mut tests = Vec::new();
    let mut add = |header: &Case, map: String, test| {
        tests.push(Sampled { go: declared.name.clone(), map, test, case: header.clone() });
    };
    let header = |key: KeyKind| Case { stats: true, ..Case::new(key, declared.values[0], 0) };
    for header in declared.keys.iter().copied().map(header) {
        for keys in [8, 100].into_iter().filter(|_| declared.random_order) {
            add(&header, format!("{keys} {} keys", header.key.name()), order_varies(subject, &header, keys)?);
        }
        if let Some(test) = overflow_share(subject, &header)? {
            add(&header, format!("{ENTRIES} {} keys", header.key.name()), test);
        }
    }
    Ok(tests)
}

/// The answers to the steps of `ops` that do `action`.
fn answers(subject: &mut dyn Subject, header: &Case, ops: &[Op], action: Action) -> Sampling<Vec<Answer>> {
    let case = Case { stats: false, ..header.with_lines(ops.iter().map(|&op| op.into()).collect()) };
    let program = Program::new(&case, subject.declaration().abilities);
    let trace = run(subject, &program)?;
    if rules::judge(&program, &trace).is_some() {
        return Err(Stop::Wrong(Box::new((case, trace))));
    }
    let mut answers = trace.answers;
    answers.retain(|answer| program.steps[answer.step()].action == action);
    Ok(answers)
}

fn order_varies(subject: &mut dyn Subject, header: &Case, keys: u32) -> Sampling<Test> {
    let ops = [vec![Op::Fill(0, keys)], vec![Op::Range(None); ITERATIONS]].concat();
    let mut answers = answers(subject, header, &ops, Action::Range)?;
    answers.retain(|answer| answer.outcome() == Outcome::Yielded);
    let orders: Vec<Vec<u64>> =
        answers.chunk_by(|a, b| a.step() == b.step()).map(|order| order.iter().map(|at| at.key).collect()).collect();
    Ok(statistics::varies(ORDER, &orders))
}

/// Without deletions, a bucket's chain follows from its number of keys, which a good hash makes binomial.
/// Buckets compete for keys, so the total varies less than the test allows for.
fn overflow_share(subject: &mut dyn Subject, header: &Case) -> Sampling<Option<Test>> {
    let (mut buckets, mut overflows, mut expected) = (0, 0, 0.0);
    for map in 0..MAPS {
        // Each map has other keys, so that a hash without a seed gives independent samples too.
        let sets = answers(subject, header, &[Op::Fill(map * ENTRIES, (map + 1) * ENTRIES)], Action::Set)?;
        let Some(Buckets { b: b @ 8..=12, noverflow: Some(count) }) = sets.last().and_then(Buckets::of) else {
            return Ok(None);
        };
        let keys = Binomial::new(0.5_f64.powi(b.into()), ENTRIES.into()).expect("a valid distribution");
        expected += f64::from(1 << b) * (1..8).map(|full| keys.sf(8 * full)).sum::<f64>();
        (buckets, overflows) = (buckets + (1 << b), overflows + count as usize);
    }
    let samples = (0..buckets).map(|bucket| usize::from(bucket < overflows));
    let weights = [buckets as f64 - expected, expected];
    Ok(Some(statistics::fits(OVERFLOW, "the share of overflow buckets is Go's", samples, &weights)))
}
