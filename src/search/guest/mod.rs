//! A third-party map under its judges.

mod growth;
mod sample;
mod waivers;

pub use waivers::Waivers;

use super::examiner::{Examiner, Problem, Verdict};
use super::explain;
use super::generate::Recipe;
use super::sampling::Sampled;
use super::session::Run;
use crate::case::{Abilities, Case, Program};
use crate::judge::{Rule, rules};
use crate::map::profile::{Behaviour, Profile, SERIES};
use crate::subject::{Failure, Guest, Model, Subject, Trace};
use crate::toolchain::Release;
use crate::{Error, Result};

/// The rules, B and the statistics, on a map that is not ours.
pub struct GuestExaminer<G> {
    guest: G,
    recipe: Recipe,
    /// The Go that steers the cases and whose B is expected.
    release: Release,
    waivers: Waivers,
    notes: Vec<String>,
}

fn default_release() -> Release {
    Release::series_of(SERIES[0])
}

/// A method that an adapter misspells only turns its checks off, so a report names what was left out.
fn untested(abilities: Abilities) -> Vec<String> {
    let notes = [
        (abilities.clear, "it has no clear, so it was never cleared"),
        (abilities.clone, "it has no clone, so it was never cloned"),
        (abilities.iterators, "it has no cursor, so it was never changed during an iteration"),
    ];
    notes.into_iter().filter(|note| !note.0).map(|note| note.1.into()).collect()
}

impl<G: Guest> GuestExaminer<G> {
    pub fn new(guest: G, release: Option<Release>, waivers: Waivers) -> Self {
        let release = release.unwrap_or_else(default_release);
        // Only the growth of that Go matters here. Its bugs would cut the twin's run short.
        let profile = release.profile();
        let model = Model::new(Profile {
            behaviour: Behaviour { load: profile.behaviour.load, ..Behaviour::FIXED },
            ..profile
        });
        let declared = guest.declaration().clone();
        let recipe = Recipe {
            abilities: declared.abilities,
            keys: declared.keys,
            values: declared.values,
            giants: false,
            ..Recipe::new(model)
        };
        let notes = untested(recipe.abilities);
        Self { guest, recipe, release, waivers, notes }
    }

    /// Each waived rule that `trace` breaks, up to the first rule that is not waived; and a death or hang.
    fn broken_rules(&self, run: &Run, trace: &Trace) -> Vec<Problem> {
        let is_waived = |rule| self.waivers.cover(rule, Some(run.case.key.name()));
        let (mut problems, mut only_echoes) = (Vec::<Problem>::new(), false);
        for mut violation in rules::violations(&run.program, trace) {
            // A failure that is known without clones is no news in a clone.
            if violation.rule == Rule::Clone && is_waived(violation.symptom) {
                violation.rule = violation.symptom;
            }
            let is_news = !only_echoes || matches!(violation.rule, Rule::Crash | Rule::Hang);
            if is_news && problems.iter().all(|problem| problem.rule != violation.rule) {
                let mut problem = explain::violation(self.name(), run, trace, &violation);
                problem.field = self.waivers.scope(violation.rule, run.case.key).map(Into::into);
                if let (Rule::Panic, Some(Failure::Crash(message))) = (violation.rule, &trace.failure) {
                    problem.notes.push(message.clone());
                }
                problems.push(problem);
            }
            if violation.rule == Rule::Panic {
                break;
            }
            only_echoes |= !is_waived(violation.rule);
        }
        problems
    }

    fn wrong_growth(&self, run: &Run, trace: &Trace) -> Option<Problem> {
        let (step, theirs, go) = growth::first_difference(&self.recipe.model, &run.program, trace)?;
        let (name, release) = (self.name(), self.release);
        Some(Problem {
            field: Some("B".into()),
            labels: vec![(run.program.line_of(step), format!("B is {theirs} here, and {go} in Go"))],
            ..Problem::new(name.clone(), Rule::Lockstep, format!("{name} and Go {release} differ in B"))
        })
    }
}

impl<G: Guest> Examiner for GuestExaminer<G> {
    fn name(&self) -> String {
        self.guest.name()
    }

    fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    fn sibling(&self) -> Result<Box<dyn Examiner>> {
        Ok(Box::new(Self::new(self.guest.sibling(), Some(self.release), self.waivers.clone())))
    }

    fn examine(&mut self, runs: &[Run]) -> Result<Vec<Verdict>> {
        let programs: Vec<&Program> = runs.iter().map(|run| &run.program).collect();
        let (mut verdicts, mut ended) = (Vec::new(), false);
        // After a hang, the rest might each cost as long a wait.
        while verdicts.len() < runs.len() && !ended {
            let done = verdicts.len();
            for (run, trace) in runs[done..].iter().zip(self.guest.run_many(&programs[done..])?) {
                let mut problems = self.broken_rules(run, &trace);
                problems.extend(trace.failure.is_none().then(|| self.wrong_growth(run, &trace)).flatten());
                ended |= problems.iter().any(|problem| self.ends_search(problem));
                verdicts.push(Verdict { trace: Some(trace), problems });
            }
        }
        Ok(verdicts)
    }

    fn statistics(&mut self, _case: Option<&Case>) -> Result<Vec<Sampled>> {
        let may_fail = [Rule::Panic, Rule::Crash, Rule::Hang]
            .iter()
            .any(|&rule| self.recipe.keys.iter().any(|key| self.waivers.cover(rule, Some(key.name()))));
        match sample::sample(&mut self.guest) {
            Err(Error::Environment(cause)) if may_fail => {
                self.notes.push(format!("the statistics were left out: {cause}"));
                Ok(Vec::new())
            }
            tests => tests,
        }
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    fn sign(&self, case: &mut Case) -> String {
        (case.go, case.model, case.hash) = (None, Some(self.release).filter(|&own| own != default_release()), None);
        self.guest.flags() + &self.waivers.flags()
    }

    fn waives(&self, problem: &Problem) -> bool {
        self.waivers.cover(problem.rule, problem.field.as_deref())
    }

    fn restart(&mut self) {
        self.guest.restart();
    }

    fn hurry(&mut self, hurried: bool) -> bool {
        self.guest.hurry(hurried)
    }
}
