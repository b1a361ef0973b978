//! Holds the twin against real Go on every input. docs/fuzzing.md lists the environment variables.

#![no_main]

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::Instant;

use gomap::fuzz::{FEATURES, Fuzzer};
use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};

static FUZZER: LazyLock<Mutex<Fuzzer>> = LazyLock::new(|| Mutex::new(or_leave(Fuzzer::from_environment())));
static BEGAN: LazyLock<Instant> = LazyLock::new(Instant::now);

/// The second at which to print the count of operations next.
static NEXT_TALLY: AtomicU64 = AtomicU64::new(5);

fn fuzzer() -> MutexGuard<'static, Fuzzer> {
    FUZZER.lock().expect("a panic ends the process")
}

/// Trouble with Go itself ends the process without libFuzzer's exit hook, which would save the input as a crash.
fn or_leave<T>(result: gomap::Result<T>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        signal_hook::low_level::exit(if matches!(error, gomap::Error::Input(_)) { 2 } else { 3 })
    })
}

fn start() {
    let mut fuzzer = fuzzer();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let has = |flag: &str| arguments.iter().any(|argument| argument.starts_with(flag));
    let corpus = arguments.iter().find(|argument| !argument.starts_with('-')).map(Path::new);
    // Only a fuzzing run on cargo-fuzz's own corpus folder: not a replay, a merge, or a child of -fork.
    if let Some(corpus) =
        corpus.filter(|corpus| corpus.is_dir() && corpus.ends_with("fuzz/corpus/ops") && !has("-merge"))
    {
        or_leave(fuzzer.seed(corpus));
        if let Some(report) = or_leave(fuzzer.test_statistics()) {
            eprintln!("{report}");
            signal_hook::low_level::exit(1);
        }
    }
    LazyLock::force(&BEGAN);
}

/// A function of its own for each feature, so that libFuzzer's coverage includes the twin's states.
#[inline(never)]
fn reach<const HIGH: usize, const LOW: usize>() {
    std::hint::black_box((HIGH, LOW));
}

macro_rules! table {
    ($($digit:literal)*) => { table!(@rows [$($digit)*] $($digit)*) };
    (@rows $digits:tt $($high:literal)*) => { [$(table!(@row $high $digits)),*] };
    (@row $high:literal [$($low:literal)*]) => { [$(reach::<$high, $low>),*] };
}

static REACH: [[fn(); 32]; FEATURES / 32] =
    table!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);

fuzz_target!(init: start(), |input: Input| {
    let mut fuzzer = fuzzer();
    if let Some(report) = or_leave(fuzzer.test(input.0, |feature| REACH[feature / 32][feature % 32]())) {
        eprintln!("{report}");
        std::process::abort();
    }
    if BEGAN.elapsed().as_secs() >= NEXT_TALLY.load(Relaxed) {
        NEXT_TALLY.store(2 * NEXT_TALLY.load(Relaxed), Relaxed);
        eprintln!("gomap: {} operations judged in {:.2} s", fuzzer.operations, BEGAN.elapsed().as_secs_f64());
    }
});

/// The raw input. `cargo fuzz fmt` prints it as a text case.
struct Input<'a>(&'a [u8]);

impl<'a> libfuzzer_sys::arbitrary::Arbitrary<'a> for Input<'a> {
    fn arbitrary(input: &mut libfuzzer_sys::arbitrary::Unstructured<'a>) -> libfuzzer_sys::arbitrary::Result<Self> {
        input.bytes(input.len()).map(Self)
    }
}

impl std::fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", gomap::internals::bytes::decode(self.0))
    }
}

fn store(mutant: &[u8], data: &mut [u8]) -> usize {
    data[..mutant.len()].copy_from_slice(mutant);
    mutant.len()
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if seed.is_multiple_of(8) && fuzzer().allows_raw_mutation() {
        return fuzzer_mutate(data, size, max_size);
    }
    store(&fuzzer().mutate(&data[..size], max_size, seed), data)
});

fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
    store(&fuzzer().cross(first, second, out.len(), seed), out)
});
