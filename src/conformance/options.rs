//! The suite, replay and shrinking, on a Rust map.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Key, Testable, Value};
use crate::case::{self, Case, Loaded, Release, bytes};
use crate::check::{self, Checker, Finding, Plan, Report, Status, Waivers};
use crate::report::terminal::{self, Style};
use crate::subject::rust::RustMap;
use crate::text::shell_word;
use crate::{Error, Result, file};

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
        let fuzz = || {
            // A fuzzer has its own timeout.
            let mut checker = self.checker::<M>(None)?;
            let run = checker.settings.recipe.run(&decode::<M>(bytes))?;
            let problems = checker.check_one(&run)?.into_problems();
            let Some(problem) = problems.iter().find(|problem| problem.is_new()) else { return Ok(None) };
            let ((small, problem), mut report) = (check::reduce(&mut checker, &run.case, problem)?, Report::default());
            report.findings.push(Finding::save(&checker, &small, problem, &self.out, 0.0));
            Ok(Some(report))
        };
        if let Some(report) = fuzz().transpose() {
            passed(report, |_| None);
        }
    }

    /// Runs the corpus, generated cases and the statistics on `M`. Findings are shrunk and saved.
    pub fn search<M: Testable>(&self) -> Result<Report> {
        let seed = env::var("GOMAP_SEED").ok().map(|seed| seed.parse()).transpose();
        let seed = seed.map_err(|error| Error::Input(format!("GOMAP_SEED: {error}")))?.or(self.seed);
        let usual = Plan::new(seed.unwrap_or_else(|| fastrand::u32(..).into()), self.cases);
        // The test runner already uses every core.
        let plan = Plan { time: self.time, jobs: 1, out: self.out.clone(), ..usual };
        let mut report = Report::with_seed(Some(plan.seed));
        if let Err(error) = check::run_suite(&mut self.checker::<M>(Some(self.patience))?, &plan, &mut report) {
            report.note_error(&error);
        }
        Ok(report)
    }

    /// Runs a saved case, a raw fuzz input or a folder of them on `M`, each again and again if it passes.
    pub fn replay<M: Testable>(&self, path: impl AsRef<Path>) -> Result<Report> {
        let (mut checker, mut report) = (self.checker::<M>(Some(self.patience))?, Report::default());
        for loaded in case::load_all(path.as_ref()) {
            match loaded.and_then(|loaded| check::replay(&mut checker, &fitted::<M>(loaded)?, false, &mut report)) {
                // What has been found must not be lost over a bad file.
                Err(error) if !report.findings.is_empty() => report.note_error(&error),
                result => drop(result?),
            }
        }
        report.require_answers().map(|()| report)
    }

    /// Shrinks a case that fails on `M`, and saves the result.
    pub fn shrink<M: Testable>(&self, path: impl AsRef<Path>) -> Result<Report> {
        let loaded = fitted::<M>(case::load(path.as_ref())?)?;
        check::shrink_file(&mut [self.checker::<M>(Some(self.patience))?], &loaded, &self.out)
    }

    fn checker<M: Testable>(&self, patience: Option<Duration>) -> Result<Checker> {
        let waivers = Waivers::parse("known_failures".into(), self.known_failures)?;
        Ok(Checker::other(Box::new(RustMap::new::<M>(patience)), self.go, waivers))
    }
}

/// A fuzz input chooses its kinds, but here the map does.
fn decode<M: Testable>(input: &[u8]) -> Case {
    bytes::decode_as(input, Some((<M::Key as Key>::KIND, <M::Value as Value>::KIND)))
}

/// `loaded` as a case for `M`, if it can be one.
fn fitted<M: Testable>(mut loaded: Loaded) -> Result<Loaded> {
    if loaded.source.is_none() {
        loaded.case = decode::<M>(&file::read(loaded.name.as_ref())?);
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
    assert!(report.status(false) == Status::Clean, "{text}");
    text
}
