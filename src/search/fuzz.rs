//! Everything that the `ops` fuzz target does, short of talking to libFuzzer.

use std::fs;
use std::path::Path;

use fastrand::Rng;

use super::examiner::{Examiner, Problem};
use super::generate::Recipe;
use super::library::LibraryExaminer;
use super::mutate;
use super::rig::{Rig, Setup};
use super::session::{Run, Session};
use crate::case::{Case, Hash, KeyKind, Loaded, Op, bytes, corpus};
use crate::error::Context;
use crate::report::terminal::{self, Style};
use crate::report::{Finding, write_file};
use crate::toolchain::{Choice, Store};
use crate::{Error, Result};

/// How many distinct numbers [`Fuzzer::test`] reports as features.
pub const FEATURES: usize = 1024;
/// One input in so many also runs on the library's maps. Its seed decides, so that it always does or never.
const LIBRARY_EVERY: u64 = 16;

/// About as many single operations as fit in libFuzzer's default of 4,096 bytes.
const SINGLES: usize = 600;

/// The oracles of a fuzzing process.
pub struct Fuzzer {
    rigs: Vec<Rig>,
    recipes: Vec<Recipe>,
    deny_known: bool,
    /// Mutants have no bulk operations, for a fair comparison with fuzzers that have none.
    singles: bool,
    /// Known bugs that have had their one line.
    mentioned: Vec<Problem>,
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
        let mut rigs = Vec::new();
        for go in toolchains {
            match Rig::start(&Setup { model, ..Setup::new(go.clone()) }) {
                // Nobody asked for the Go on PATH, and the default classic one goes on.
                Err(Error::Environment(cause)) if go.profile.guessed && choices.is_empty() => {
                    eprintln!(
                        "gomap: leaving out {}, which cannot be pinned; set GOMAP_GO to choose another: {cause}",
                        go.name()
                    );
                }
                rig => rigs.push(rig?),
            }
        }
        let singles = switch("GOMAP_BULK") == Some(false);
        let recipe =
            |rig: &Rig| Recipe { giants: false, operations: singles.then_some(SINGLES), ..rig.recipe().clone() };
        for rig in &rigs {
            eprintln!("gomap: fuzzing {}", [vec![rig.name()], rig.notes()].concat().join("; "));
        }
        Ok(Self {
            recipes: rigs.iter().map(recipe).collect(),
            rigs,
            deny_known: switch("GOMAP_DENY_KNOWN") == Some(true),
            singles,
            mentioned: Vec::new(),
            operations: 0,
        })
    }

    /// Writes the cases of `corpus/` into libFuzzer's own corpus, unless `GOMAP_SEEDS=0`.
    pub fn seed(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).context(format!("cannot create {}", folder.display()))?;
        for Loaded { name, case, .. } in corpus().into_iter().filter(|_| switch("GOMAP_SEEDS") != Some(false)) {
            let path = folder.join(name.trim_end_matches(".ops").replace(['/', '\\', '.'], "-"));
            write_file(&path, &bytes::encode(&case))?;
        }
        Ok(())
    }

    /// Runs the statistics, which do not depend on any input. Returns the report if a test rejects.
    pub fn test_statistics(&mut self) -> Result<Option<String>> {
        for rig in &mut self.rigs {
            let tests = rig.statistics(None)?;
            if tests.iter().any(|sampled| sampled.test.rejected) {
                let (name, tests) = (rig.name(), terminal::statistics(&tests, Style::default()));
                return Ok(Some(format!(
                    "error[random-start]: on {name}\n{tests}  = replay: gomap check --only stats --go {name}"
                )));
            }
        }
        Ok(None)
    }

    /// Judges one input, and calls `feature` for each pairing of a twin's state and an operation in it.
    /// Returns the report if the input fails.
    pub fn test(&mut self, input: &[u8], mut feature: impl FnMut(usize)) -> Result<Option<String>> {
        let case = bytes::decode(input);
        let mut found = Vec::new();
        judge_on_each(&mut self.rigs, &case, &mut feature, &mut self.operations, &mut found)?;
        let mut findings = Vec::new();
        let loaded = || Loaded { name: artifact_path(input), case: case.clone(), source: None };
        for (from_last, problem) in found {
            let rig = &self.rigs[self.rigs.len() - 1 - from_last];
            if problem.known.is_none() || self.deny_known {
                findings.push(Finding::in_file(rig, &loaded(), problem, 0.0));
                findings.last_mut().expect("just added").flags += if self.deny_known { " --deny-known" } else { "" };
            } else if !self
                .mentioned
                .iter()
                .any(|other| (other.known, &other.subject) == (problem.known, &problem.subject))
            {
                eprintln!("gomap: known Go bug {} on {}", problem.known.map_or("", |bug| bug.name()), problem.subject);
                self.mentioned.push(problem);
            }
        }
        for recipe in self.recipes.iter().filter(|_| case.seed % LIBRARY_EVERY == 1) {
            let mut library = LibraryExaminer::new(recipe.model.profile.swiss, None);
            let problems = library.problems(&library.prepare(&case)?, 1)?;
            findings.extend(problems.into_iter().map(|problem| Finding::in_file(&library, &loaded(), problem, 0.0)));
        }
        let style = Style { known_in_full: true, ..Style::default() };
        Ok((!findings.is_empty())
            .then(|| format!("\nThe failing case:\n\n{case}{}", terminal::findings(&findings, style))))
    }

    /// A mutant of `input`, of at most `max_size` bytes.
    pub fn mutate(&self, input: &[u8], max_size: usize, seed: u32) -> Vec<u8> {
        let mut rng = Rng::with_seed(seed.into());
        let recipe = Recipe { seed: seed.into(), ..self.recipes[rng.usize(..self.recipes.len())].clone() };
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
            (from..to).map(|number| Op::Set(case.numbered_key(number), case.value.numbered(number.into()))).collect()
        }
        Op::Unfill(from, to) => (from..to).map(|number| Op::Del(case.numbered_key(number))).collect(),
        Op::Churn(_) | Op::Nans(_) => Vec::new(),
        op => vec![op],
    }
}

/// Runs `case` on the first rig, and on the rest while that Go works. Each problem comes with its rig's place from the end.
fn judge_on_each(
    rigs: &mut [Rig],
    case: &Case,
    feature: &mut dyn FnMut(usize),
    operations: &mut u64,
    found: &mut Vec<(usize, Problem)>,
) -> Result<()> {
    let Some((rig, rest)) = rigs.split_first_mut() else { return Ok(()) };
    let recipe = rig.recipe();
    if !recipe.keys.contains(&case.key) {
        return judge_on_each(rest, case, feature, operations, found);
    }
    let hash = case.hash.filter(|hash| recipe.hashes.contains(hash)).unwrap_or(Hash::Portable);
    let mut session =
        Session::new(&Case { hash: Some(hash), ..case.with_lines(Vec::new()) }, &recipe.model, recipe.abilities);
    for &line in &case.lines {
        let before = session.states;
        session.push(line);
        let pairing = u64::from(before) << 32 | u64::from(session.states) << 5 | line.op.number() as u64;
        feature(crate::map::random::expand(pairing, 0) as usize % FEATURES);
    }
    let run: Run = session.finish();
    *operations += run.reach.total();
    let (from_last, mut others) = (rest.len(), Ok(()));
    let verdicts = rig.examine_while(&[run], || others = judge_on_each(rest, case, feature, operations, found))?;
    found.extend(verdicts.into_iter().flat_map(|verdict| verdict.problems).map(|problem| (from_last, problem)));
    others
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
