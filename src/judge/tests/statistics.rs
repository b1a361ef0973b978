//! The statistics have power and raise no false alarms.

use fastrand::Rng;

use crate::case::tests::{case, recipe};
use crate::case::{Abilities, Action, Fields, Layout, Program, Step};
use crate::judge::first_key;
use crate::judge::statistics::{SAMPLES, Start, Test, distinct, offset_test, start_tests};

const BUCKETS: usize = 16;

fn fair(rng: &mut Rng, _: usize) -> Start {
    Start { bucket: rng.usize(..BUCKETS), offset: rng.usize(..8) }
}

fn starts(source: fn(&mut Rng, usize) -> Start, seed: u64, count: usize) -> Vec<Start> {
    // Neighbouring seeds give related streams, so each is scrambled first.
    let mut rng = Rng::with_seed(Rng::with_seed(seed).u64(..));
    (0..count).map(|index| source(&mut rng, index)).collect()
}

#[test]
fn each_fault_is_caught_in_at_least_99_of_100_runs() {
    type Source = fn(&mut Rng, usize) -> Start;
    let faults: [(&str, Source); 4] = [
        ("start-bucket", |rng, index| Start { bucket: 3, ..fair(rng, index) }),
        ("start-offset", |rng, index| Start { offset: 0, ..fair(rng, index) }),
        ("bucket-offset", |rng, _| {
            rng.choice((0..BUCKETS).map(|bucket| Start { bucket, offset: bucket % 8 })).unwrap()
        }),
        ("successive-starts", |_, index| Start { bucket: index % BUCKETS, offset: index / BUCKETS % 8 }),
    ];
    for (name, source) in faults {
        let rejects = |test: &Test| test.test == name && test.rejected;
        let caught = |&seed: &u64| start_tests(&starts(source, seed, SAMPLES), &[1.0; BUCKETS]).iter().any(rejects);
        assert!((0..100).filter(caught).count() >= 99, "{name}");
    }
    let tilted: Source = |rng, _| Start { bucket: 0, offset: if rng.f64() < 1.05 / 8.0 { 0 } else { rng.usize(1..8) } };
    // A check pools the offsets of five maps.
    let caught = |&seed: &u64| offset_test("pooled-offset", &starts(tilted, seed, 5 * SAMPLES)).rejected;
    assert!((0..100).filter(caught).count() >= 99);
}

#[test]
fn one_seed_for_every_process_or_map_is_caught() {
    assert!(distinct("", "", &[7; 6]).rejected);
    assert!(distinct("", "", &[7; 2000]).rejected);
    assert!(!distinct("", "", &(0..2000).chain([0]).collect::<Vec<_>>()).rejected);
}

#[test]
fn a_fair_source_gives_uniform_p_values_and_no_alarm() {
    let runs: Vec<Vec<Test>> =
        (0..1000).map(|seed| start_tests(&starts(fair, seed, SAMPLES), &[1.0; BUCKETS])).collect();
    assert!(runs.iter().flatten().all(|test| !test.rejected));
    for which in 0..4 {
        let mut values: Vec<f64> = runs.iter().map(|tests| tests[which].p).collect();
        values.sort_by(f64::total_cmp);
        let gaps = values.iter().enumerate().map(|(rank, p)| (p - (rank as f64 + 0.5) / 1000.0).abs());
        // The Kolmogorov-Smirnov bound for 1,000 values at the 0.1% level.
        assert!(gaps.fold(0.0, f64::max) < 0.0616, "{}", runs[0][which].test);
    }
}

#[test]
fn the_first_of_three_keys_in_a_bucket_comes_first_6_times_in_8() {
    let mut program = Program::new(&case("u64 u64", "set 7 0; set 8 0; set 9 0"), Abilities::ALL);
    program.steps.push(Step::new(Action::Inspect, 0, 1, 0));
    let trace = recipe("1.14").profile.trace(&program);
    let chances = first_key::classic(&Layout::parse(&trace.dumps[0], Fields::of(false)), |_| 0);
    let chance = |key| chances.iter().filter(|start| start.0 == key).map(|start| start.1).sum::<f64>();
    assert_eq!([7, 8, 9].map(chance), [0.75, 0.125, 0.125]);
}
