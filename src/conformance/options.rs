//! The suite, replay and shrinking, on a Rust map.

use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::worker::RustMap;
use super::{Key, Testable, Value};
use crate::case::{self, Case, Loaded, bytes};
use crate::error::Context;
use crate::report::terminal::{self, Style};
use crate::report::{Finding, Report, shell_word};
use crate::search::{self, Examiner, GuestExaminer, Plan, Suite, Waivers};
use crate::toolchain::Release;
use crate::{Error, Result};

/// How to test a map. Start from [`Options::default`].
#[derive(Clone, Debug)]
pub struct Options {
    /// The seed of the generated cases; random if `None`.
    pub seed: Option<u64>,
    /// How many cases to generate.
    pub cases: u64,
    /// Generating also ends after this long.
    pub time: Option<Duration>,
    /// The text of a known-failures file.
    pub known_failures: &'static str,
    /// The Go whose B [`Testable::buckets`] should match; 1.14 if `None`.
    pub go: Option<Release>,
    /// Where findings are saved.
    pub out: PathBuf,
    /// How long one operation may take before it counts as a hang.
    pub patience: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: None,
            cases: 20_000,
            time: Some(Duration::from_secs(10)),
            known_failures: "",
            go: None,
            out: "findings".into(),
            patience: Duration::from_secs(3),
        }
    }
}

impl Options {
    /// Runs the suite on `M`, and panics with the findings if there are any.
    ///
    /// With a path in `GOMAP_REPLAY` or `GOMAP_SHRINK`, it replays or shrinks that case instead.
    /// `GOMAP_SEED` overrides the seed.
    #[track_caller]
    pub fn check<M: Testable>(&self) {
        let report = match (env::var_os("GOMAP_SHRINK"), env::var_os("GOMAP_REPLAY")) {
            (Some(path), _) => self.shrink::<M>(path),
            (_, Some(path)) => self.replay::<M>(path),
            _ => self.search::<M>(),
        };
        // The test runner names each thread after its test.
        let test = std::thread::current().name().filter(|&name| name != "main").map(shell_word);
        let command = |path: &str| Some(format!("GOMAP_REPLAY={} cargo test {}", shell_word(path), test.as_ref()?));
        print!("{}", passed(report, command));
    }

    /// Runs the case that `bytes` stand for on `M`. A finding is shrunk and saved, and then this panics with it.
    #[track_caller]
    pub fn fuzz<M: Testable>(&self, bytes: &[u8]) {
        // A fuzzer has its own timeout.
        match self.examiner::<M>(None).and_then(|mut examiner| self.shrunk(&mut examiner, &decode::<M>(bytes), |_| 1)) {
            Ok(None) => {}
            report => drop(passed(report.map(Option::unwrap_or_default), |_| None)),
        }
    }

    /// Runs the corpus, generated cases and the statistics on `M`. Findings are shrunk and saved.
    pub fn search<M: Testable>(&self) -> Result<Report> {
        let seed = env::var("GOMAP_SEED").ok().map(|seed| seed.parse()).transpose();
        let seed = seed.map_err(|error| Error::Input(format!("GOMAP_SEED: {error}")))?.or(self.seed);
        let usual = Plan::new(seed.unwrap_or_else(|| fastrand::u32(..).into()), self.cases);
        // The test runner already uses every core.
        let mut suite = Suite::new(Plan { time: self.time, jobs: 1, out: self.out.clone(), ..usual });
        match suite.run(&mut self.examiner::<M>(Some(self.patience))?) {
            Ok(()) => self.waivers()?.audit(&suite.plan, &mut suite.report),
            Err(error) => suite.report.errors.push(error.to_string()),
        }
        Ok(suite.report)
    }

    /// Runs a saved case, a raw fuzz input or a folder of them on `M`, each again and again if it passes.
    pub fn replay<M: Testable>(&self, path: impl AsRef<Path>) -> Result<Report> {
        let (mut examiner, mut report) = (self.examiner::<M>(Some(self.patience))?, Report::default());
        for loaded in case::load_all(path.as_ref()) {
            search::replay(&mut examiner, &fitted::<M>(loaded?)?, false, true, &mut report)?;
        }
        let empty = || Error::Input(format!("{} holds no case", path.as_ref().display()));
        report.seconds = report.subjects.first().ok_or_else(empty)?.seconds;
        Ok(report)
    }

    /// Shrinks a case that fails on `M`, and saves the result.
    pub fn shrink<M: Testable>(&self, path: impl AsRef<Path>) -> Result<Report> {
        let (mut examiner, loaded) =
            (self.examiner::<M>(Some(self.patience))?, fitted::<M>(case::load(path.as_ref())?)?);
        self.shrunk(&mut examiner, &loaded.case, |run| 4 * search::retries(run))?.ok_or_else(|| {
            Error::Input(format!("{} passes on {}, so there is nothing to shrink", loaded.name, examiner.name()))
        })
    }

    fn waivers(&self) -> Result<Waivers> {
        Waivers::parse("known_failures".into(), self.known_failures)
    }

    fn examiner<M: Testable>(&self, patience: Option<Duration>) -> Result<GuestExaminer<RustMap>> {
        Ok(GuestExaminer::new(RustMap::new::<M>(patience), self.go, self.waivers()?))
    }

    /// The shrunk and saved finding of `case`, if so many tries show one.
    fn shrunk(
        &self,
        examiner: &mut dyn Examiner,
        case: &Case,
        tries: fn(&search::Run) -> usize,
    ) -> Result<Option<Report>> {
        let (began, run) = (Instant::now(), examiner.prepare(case)?);
        let problems = examiner.problems(&run, tries(&run))?;
        let Some(problem) = problems.iter().find(|problem| !examiner.waives(problem)) else { return Ok(None) };
        let (case, problem) = search::shrink(examiner, case, problem)?;
        let seconds = began.elapsed().as_secs_f64();
        let findings = vec![Finding::save(examiner, case, problem, &self.out, seconds)];
        Ok(Some(Report { cases: 1, ops: run.reach.total(), seconds, findings, ..Report::default() }))
    }
}

/// The byte form's first two bytes choose the kinds, which here the map does.
fn decode<M: Testable>(input: &[u8]) -> Case {
    let kinds = [<M::Key as Key>::KIND as u8, <M::Value as Value>::KIND as u8];
    bytes::decode(&[&kinds, input.get(2..).unwrap_or_default()].concat())
}

/// `loaded` as a case for `M`, if it can be one.
fn fitted<M: Testable>(mut loaded: Loaded) -> Result<Loaded> {
    if loaded.source.is_none() {
        loaded.case = decode::<M>(&std::fs::read(&loaded.name).context(&loaded.name)?);
    }
    let (key, value) = (<M::Key as Key>::KIND, <M::Value as Value>::KIND);
    if (loaded.case.key, loaded.case.value) != (key, value) {
        return Err(Error::Input(format!("{} is no case for a `map {} {}`", loaded.name, key.name(), value.name())));
    }
    Ok(loaded)
}

/// The report in words. Panics with them if it fails. `command` gives the command that replays a path, if one does.
#[track_caller]
fn passed(report: Result<Report>, command: impl Fn(&str) -> Option<String>) -> String {
    let mut report = match report {
        Ok(report) => report,
        Err(error) => panic!("{error}"),
    };
    for finding in &mut report.findings {
        let in_code =
            |path| format!("gomap::conformance::Options::default().replay::<{}>({path:?})", finding.problem.subject);
        finding.command = finding.path.as_deref().map(|path| command(path).unwrap_or_else(|| in_code(path)));
    }
    let mut text = report.seed.map(|seed| format!("GOMAP_SEED={seed}\n")).unwrap_or_default();
    text.extend(report.subjects.iter().map(terminal::summary));
    text += &terminal::statistics(&report.stats, Style::default());
    text += &terminal::findings(&report.findings, Style::default());
    text.extend(report.errors.iter().map(|error| format!("error: {error}\n")));
    text += &terminal::conclusion(&report, false);
    assert!(!report.fails(false) && report.errors.is_empty(), "{text}");
    text
}
