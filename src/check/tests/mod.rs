//! The checker against real Go, and against real Go whose traces are spoiled on their way.

mod causes;
mod lockstep;
mod verdicts;

use std::sync::Arc;

use super::*;
use crate::Result;
use crate::case::tests::case;
use crate::case::{Case, Program, Trace};
use crate::subject::{Declaration, Mode, Oracle, Pace, Subject};
use crate::toolchain::{Build, Store, Toolchain};

fn go(release: &str) -> Toolchain {
    Store::new(false).unwrap().get(&release.parse().unwrap()).unwrap()
}

/// The classic Go and the Swiss Go that commands use by default.
fn both_families() -> Vec<Toolchain> {
    Store::new(false).unwrap().choose(&[]).unwrap()
}

fn pinned(go: &Toolchain) -> Checker {
    Checker::go(go, GoOptions::default()).unwrap()
}

fn problems(checker: &mut Checker, case: &Case) -> Vec<Problem> {
    checker.check_one(&checker.settings.recipe.run(case).unwrap()).unwrap().into_problems()
}

/// Runs `part` of the suite with seed 1 on one thread. The findings are in the folder.
fn suite(checker: &mut Checker, part: SuitePart, cases: u64) -> (Report, tempfile::TempDir) {
    let (mut report, folder) = (Report::default(), tempfile::tempdir().unwrap());
    let plan = Plan { parts: vec![part], jobs: 1, out: folder.path().into(), ..Plan::new(1, cases) };
    run_suite(checker, &plan, &mut report).unwrap();
    (report, folder)
}

/// What a spoiler knows of the process.
#[derive(Clone, Copy)]
struct Process {
    mode: Mode,
    /// The steps that it had run before this program.
    steps: usize,
    pace: Pace,
}

type Spoil = Arc<dyn Fn(&Program, &mut Trace, Process) + Send + Sync>;

/// An oracle whose traces pass through `spoil`. They hold every field and every slot, so that any can be changed.
struct Spoiled {
    oracle: Box<dyn Subject>,
    spoil: Spoil,
    mode: Mode,
    steps: usize,
}

fn spoiled(
    go: &Toolchain,
    plain: bool,
    spoil: impl Fn(&Program, &mut Trace, Process) + Send + Sync + 'static,
) -> Checker {
    let binary = go.oracle(if plain { Build::Plain } else { Build::Inspecting }).unwrap();
    let oracle = Box::new(Oracle::start(go, binary, std::time::Duration::from_secs(15)).unwrap());
    let subject = Spoiled { oracle, spoil: Arc::new(spoil), mode: Mode::Usual, steps: 0 };
    Checker::with_oracle(Box::new(subject), go, GoOptions { plain, ..GoOptions::default() }).unwrap()
}

impl Subject for Spoiled {
    fn declaration(&self) -> &Declaration {
        self.oracle.declaration()
    }

    fn sibling(&self, mode: Mode) -> Box<dyn Subject> {
        Box::new(Self { oracle: self.oracle.sibling(mode), spoil: Arc::clone(&self.spoil), mode, steps: 0 })
    }

    fn receive(&mut self, programs: &[&Program], pace: Pace) -> Result<Vec<Trace>> {
        let mut traces = Vec::new();
        for &program in programs {
            let mut full = Program { detail: true, ..program.clone() };
            full.steps
                .iter_mut()
                .filter(|step| step.action == crate::case::Action::Inspect)
                .for_each(|step| step.key = 1);
            let mut trace = self.oracle.run(&full, pace)?;
            (self.spoil)(program, &mut trace, Process { mode: self.mode, steps: self.steps, pace });
            self.steps += program.steps.len();
            if trace.is_lost() {
                // As a real oracle does, it takes the whole batch with it.
                self.steps = 0;
                trace.answers.retain(|_| pace == Pace::Stepwise);
                return Ok(vec![trace]);
            }
            traces.push(trace);
        }
        Ok(traces)
    }
}
