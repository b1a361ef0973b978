//! Everything that the `ops` fuzz target does, short of talking to libFuzzer.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::path::Path;

use fastrand::Rng;
use foldhash::fast::FixedState;

use crate::case::{Case, Hash, KeyKind, Loaded, Op, bytes, corpus};
use crate::check::{Checker, Finding, GoOptions, Judged, Problem, reduce};
use crate::generate::{Recipe, Run, mutate};
use crate::map::Bug;
use crate::report::terminal::{self, Style};
use crate::toolchain::{Choice, Store};
use crate::{Error, Result, console, file};

/// How many distinct numbers [`Fuzzer::test`] reports as features.
pub const FEATURES: usize = 1024;
/// One input in so many also runs on the library's maps. Its seed decides, so that it always does or never.
const LIBRARY_EVERY: u64 = 16;

/// About as many single operations as fit in libFuzzer's default of 4,096 bytes.
const SINGLES: usize = 600;

/// The oracles of a fuzzing process.
pub struct Fuzzer {
    checkers: Vec<Checker>,
    deny_known: bool,
    /// Mutants have no bulk operations, for a fair comparison with fuzzers that have none.
    singles: bool,
    /// Known bugs that have had their one line.
    mentioned: HashSet<(Option<Bug>, String)>,
    /// Single operations judged so far, once for each Go.
    pub operations: u64,
}

fn switch(name: &str) -> Option<bool> {
    std::env::var(name).ok().filter(|value| !value.is_empty()).map(|value| !["0", "false", "no"].contains(&&*value))
}

impl Fuzzer {
    /// Starts the releases that `GOMAP_GO` lists, or else the default ones.
    pub fn from_environment() -> Result<Self> {
        let listed = |name: &str| std::env::var(name).unwrap_or_default();
        let refuse = |name: &'static str| move |cause: String| Error::Input(format!("{name}: {cause}"));
        let releases = listed("GOMAP_GO");
        let choices = releases.split(',').map(str::trim).filter(|choice| !choice.is_empty()).map(str::parse);
        let choices = choices.collect::<std::result::Result<Vec<Choice>, _>>().map_err(refuse("GOMAP_GO"))?;
        let model = Some(listed("GOMAP_MODEL")).filter(|model| !model.is_empty()).map(|model| model.parse());
        let model = model.transpose().map_err(refuse("GOMAP_MODEL"))?;
        let toolchains = Store::new(switch("GOMAP_OFFLINE") == Some(true))?.choose(&choices)?;
        let mut checkers = Vec::new();
        for go in toolchains {
            let checker = Checker::go(&go, GoOptions { model, ..GoOptions::default() })?;
            console::err(&format!(
                "gomap: fuzzing {}\n",
                [&[checker.name().into()], &checker.settings.notes[..]].concat().join("; ")
            ));
            checkers.push(checker);
        }
        Ok(Self {
            checkers,
            deny_known: switch("GOMAP_DENY_KNOWN") == Some(true),
            singles: switch("GOMAP_BULK") == Some(false),
            mentioned: HashSet::new(),
            operations: 0,
        })
    }

    /// Writes the cases of `corpus/` into libFuzzer's own corpus, unless `GOMAP_SEEDS=0`.
    pub fn seed(&self, folder: &Path) -> Result<()> {
        for Loaded { name, case, .. } in corpus().into_iter().filter(|_| switch("GOMAP_SEEDS") != Some(false)) {
            let path = folder.join(name.trim_end_matches(".ops").replace(['/', '\\', '.'], "-"));
            file::write(&path, &bytes::encode(&case))?;
        }
        Ok(())
    }

    /// Runs the statistics, which do not depend on any input. Returns the report if a test rejects.
    pub fn test_statistics(&mut self) -> Result<Option<String>> {
        for checker in &mut self.checkers {
            if let Some((_, problem)) = checker.statistics(None)?.1.first() {
                let (Problem { rule, message, notes, .. }, flags) = (problem, &checker.settings.flags);
                let go = checker.settings.go.as_ref().filter(|_| !flags.contains("--go"));
                let go = go.map(|go| format!(" --go {}", go.release)).unwrap_or_default();
                let notes = notes.join("\n  = ");
                return Ok(Some(format!(
                    "error[{rule}]: {message}\n  = {notes}\n  = replay: gomap check --only stats{go}{flags}"
                )));
            }
        }
        Ok(None)
    }

    /// Judges one input, and calls `feature` for each pairing of a twin's state and an operation in it.
    /// Returns the report if the input fails.
    pub fn test(&mut self, input: &[u8], mut feature: impl FnMut(usize)) -> Result<Option<String>> {
        let case = bytes::decode(input);
        let runs: Vec<Option<Run>> =
            self.checkers.iter().map(|checker| rehearse(checker, &case, &mut feature)).collect();
        // Every Go has its case before any is waited for.
        let sent = self.checkers.iter_mut().zip(&runs).map(|(checker, run)| checker.send(run.as_slice()));
        let sent = sent.collect::<Result<Vec<_>>>()?;
        let (mut findings, loaded) =
            (Vec::new(), || Loaded { name: artifact_path(input), case: case.clone(), source: None, leads_up: false });
        for ((checker, sent), run) in self.checkers.iter_mut().zip(sent).zip(&runs) {
            let Some((run, verdict)) = run.as_ref().zip(checker.finish(sent)?.pop()) else { continue };
            let Judged { answered, problems, .. } = verdict.into();
            self.operations += answered.count(&run.program, &mut Default::default());
            for problem in problems {
                if problem.once {
                    // The input alone does not fail, so what led up to it is saved beside it.
                    let (case, problem) = reduce(checker, &run.case, &problem)?;
                    findings.push(Finding::save(checker, &case, problem, Path::new("findings"), 0.0));
                } else if problem.known.is_none() || self.deny_known {
                    let mut finding = Finding::in_file(checker, &loaded(), problem, 0.0);
                    finding.flags += if self.deny_known { " --deny-known" } else { "" };
                    findings.push(finding);
                } else if self.mentioned.insert((problem.known, problem.subject.clone())) {
                    console::err(&format!("gomap: {} on {}\n", problem.excuse(), problem.subject));
                }
            }
            if case.seed % LIBRARY_EVERY == 1 {
                let mut library = Checker::library(checker.settings.recipe.profile.swiss, None);
                let problems = library.check_one(&library.settings.recipe.run(&case)?)?.into_problems();
                findings
                    .extend(problems.into_iter().map(|problem| Finding::in_file(&library, &loaded(), problem, 0.0)));
            }
        }
        let style = Style { known_in_full: true, ..Style::default() };
        Ok((!findings.is_empty())
            .then(|| format!("\nThe failing case:\n\n{case}{}", terminal::findings(&findings, style))))
    }

    /// A mutant of `input`, of at most `max_size` bytes.
    pub fn mutate(&self, input: &[u8], max_size: usize, seed: u32) -> Vec<u8> {
        let mut rng = Rng::with_seed(seed.into());
        let usual = self.checkers[rng.usize(..self.checkers.len())].settings.recipe.clone();
        let recipe = Recipe { seed: seed.into(), giants: false, operations: self.singles.then_some(SINGLES), ..usual };
        let mut case = bytes::decode(input);
        // `cargo fuzz tmin` asks for something shorter than it gives.
        if max_size < input.len() && !case.lines.is_empty() {
            case.spell_out_entropy();
            case.lines.remove(rng.usize(..case.lines.len()));
        } else if case.key != KeyKind::Chosen || case.steps() < 4096 {
            case = mutate::mutate(case, &recipe, &mut rng);
        }
        self.encoded(case, max_size)
    }

    /// A cross of two inputs, of at most `max_size` bytes.
    pub fn cross(&self, first: &[u8], second: &[u8], max_size: usize, seed: u32) -> Vec<u8> {
        self.encoded(
            mutate::cross(bytes::decode(first), bytes::decode(second), &mut Rng::with_seed(seed.into())),
            max_size,
        )
    }

    /// Whether libFuzzer's own byte mutations may be used, which can make any operation.
    pub fn allows_raw_mutation(&self) -> bool {
        !self.singles
    }

    fn encoded(&self, mut case: Case, max_size: usize) -> Vec<u8> {
        if self.singles {
            case.lines = case.lines.iter().flat_map(|line| singles(&case, line.op)).map(Into::into).collect();
        }
        let mut encoded = bytes::encode(&case);
        encoded.truncate(max_size);
        encoded
    }
}

/// Single operations that do about the same as `op`.
fn singles(case: &Case, op: Op) -> Vec<Op> {
    match op {
        Op::Fill(from, to) => {
            (from..to).map(|number| Op::set(case.numbered_key(number), case.value.numbered(number.into()))).collect()
        }
        Op::Unfill(from, to) => (from..to).map(|number| Op::delete(case.numbered_key(number))).collect(),
        Op::Churn(_) | Op::Nans(_) => Vec::new(),
        op => vec![op],
    }
}

/// Runs `case` on the twin of `checker`, unless its Go lacks the keys, and reports the features of each line.
fn rehearse(checker: &Checker, case: &Case, feature: &mut impl FnMut(usize)) -> Option<Run> {
    let recipe = &checker.settings.recipe;
    let hash = case.hash.filter(|hash| recipe.hashes.contains(hash)).unwrap_or(Hash::Portable);
    let header = Case { hash: Some(hash), ..case.with_lines(Vec::new()) };
    let mut builder = checker.refusal(&header).is_none().then(|| recipe.builder(&header))?;
    let mut before = builder.moment.reached();
    for &line in &case.lines {
        builder.push(line);
        let after = builder.moment.reached();
        feature(FixedState::default().hash_one((before, after, line.op.parts().0)) as usize % FEATURES);
        before = after;
    }
    Some(builder.finish())
}

/// Where libFuzzer will save `input`.
fn artifact_path(input: &[u8]) -> String {
    let flag =
        |name: &str| std::env::args().filter_map(|argument| argument.strip_prefix(name).map(str::to_owned)).next_back();
    let named =
        || format!("{}crash-{}", flag("-artifact_prefix=").unwrap_or_default(), sha1_smol::Sha1::from(input).digest());
    let path = flag("-exact_artifact_path=").unwrap_or_else(named);
    let here = std::env::current_dir().unwrap_or_default();
    Path::new(&path).strip_prefix(here).map_or_else(|_| path.clone(), |relative| relative.display().to_string())
}
