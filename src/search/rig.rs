//! Real Go under its judges.

use super::attribute::{cause, shown_by_twin};
use super::examiner::{Examiner, Problem, Verdict, by_the_rules};
use super::generate::Recipe;
use super::sampling::{self, Sampled};
use super::session::Run;
use super::{explain, vary};
use crate::case::{Action, Case, Hash, KeyKind, Program};
use crate::judge::{Rule, lockstep, rules};
use crate::map::policy::Hazard;
use crate::map::profile::{Profile, SERIES};
use crate::map::{Bug, Bugs};
use crate::subject::{Mode, Model, Oracle, PlantedFault, Subject, Trace};
use crate::toolchain::{Release, Toolchain};
use crate::{Error, Result};

/// A Go, and how to hold the twin against it.
#[derive(Clone, Debug)]
pub struct Setup {
    pub go: Toolchain,
    /// The release whose behaviour the twin takes, if not Go's own.
    pub model: Option<Release>,
    /// The only hash to use.
    pub hash: Option<Hash>,
    pub fault: Option<PlantedFault>,
}

impl Setup {
    pub fn new(go: Toolchain) -> Self {
        Self { go, model: None, hash: None, fault: None }
    }

    fn twin(&self) -> Result<Model> {
        let own = self.go.profile;
        let other = self.model.map_or(own, Release::profile);
        if let Some(model) = self.model.filter(|_| other.swiss != own.swiss) {
            let family = |profile: Profile| if profile.swiss { "Swiss" } else { "classic" };
            let (name, theirs, ours) = (self.go.name(), family(other), family(own));
            return Err(Error::Input(format!(
                "--model {model} has the {theirs} map and {name} the {ours} one; choose a --go of the same family"
            )));
        }
        Ok(Model { profile: Profile { behaviour: other.behaviour, ..own }, fault: self.fault.clone() })
    }

    fn sign(&self, case: &mut Case) -> String {
        (case.go, case.model) = (Some(self.go.release()), self.model);
        self.go.flag()
    }
}

/// The best examiner that works for `setup`: lockstep, or on a Go newer than the table maybe only the rules.
pub fn examiner_for(setup: &Setup) -> Result<Box<dyn Examiner>> {
    match Rig::start(setup) {
        Err(Error::Environment(cause)) if setup.go.profile.guessed => Ok(Box::new(PlainGo::start(setup, Some(cause))?)),
        rig => Ok(Box::new(rig?)),
    }
}

/// An examiner of Go without runtime access.
pub fn plain_examiner_for(setup: &Setup) -> Result<Box<dyn Examiner>> {
    Ok(Box::new(PlainGo::start(setup, None)?))
}

/// Pinned Go and the twin, under lockstep and the rules.
pub struct Rig {
    setup: Setup,
    oracle: Oracle,
    recipe: Recipe,
}

impl Rig {
    pub fn start(setup: &Setup) -> Result<Self> {
        let mut recipe = Recipe::new(setup.twin()?);
        let oracle = Oracle::start(&setup.go, Mode::Pinned)?;
        recipe.keys.retain(|&key| key != KeyKind::Chosen || oracle.chooses_hashes);
        recipe.hashes = [Hash::Aes, Hash::Portable].into();
        recipe
            .hashes
            .retain(|&hash| (hash == Hash::Portable || oracle.has_aes) && setup.hash.is_none_or(|only| only == hash));
        if recipe.hashes.is_empty() {
            return Err(Error::Environment(
                "the AES hash needs an amd64 processor that has AES; use --hash portable".into(),
            ));
        }
        Ok(Self { setup: setup.clone(), oracle, recipe })
    }

    /// Runs `program` on Go, unjudged. It must stop short of any hazard.
    pub fn run(&mut self, program: &Program) -> Result<Trace> {
        self.oracle.run(program)
    }

    /// Like [`Examiner::examine`], and calls `meanwhile` while Go works.
    pub fn examine_while(&mut self, runs: &[Run], meanwhile: impl FnOnce()) -> Result<Vec<Verdict>> {
        // Go shares its process with other cases only up to the step where it would corrupt memory.
        let safe_part =
            |run: &Run| Some(run.program.with_steps(run.program.steps[..run.steps_before_hazard()?].to_vec()));
        let parts: Vec<Option<Program>> = runs.iter().map(safe_part).collect();
        let programs: Vec<&Program> =
            runs.iter().zip(&parts).map(|(run, part)| part.as_ref().unwrap_or(&run.program)).collect();
        // The rules judge the twin's trace meanwhile. That stands for Go's wherever the two are equal.
        let mut violations = Vec::new();
        let traces = self.oracle.run_batch(&programs, || {
            meanwhile();
            violations.extend(runs.iter().map(|run| rules::judge(&run.program, &run.twin)));
        })?;
        let mut verdicts = Vec::with_capacity(runs.len());
        for (((run, program), trace), violation) in runs.iter().zip(programs).zip(traces).zip(violations) {
            let clean = violation.is_none()
                && run.twin.hazard.is_none()
                && lockstep::first_difference(&trace, &run.twin).is_none();
            let problems = if clean { Vec::new() } else { self.judge(run, program, &trace)? };
            verdicts.push(Verdict { trace: Some(trace), problems });
        }
        Ok(verdicts)
    }

    /// `program` is the run's, or the part of it before a hazard.
    fn judge(&mut self, run: &Run, program: &Program, go: &Trace) -> Result<Vec<Problem>> {
        let model = &self.recipe.model;
        let cut_short = run.twin.hazard.map(|_| model.trace(program));
        let differs_at =
            lockstep::first_difference(go, cut_short.as_ref().unwrap_or(&run.twin)).filter(|_| go.failure.is_none());
        let violation = rules::judge(program, go);
        let mut broken = violation.map(|violation| explain::violation(self.oracle.name(), run, go, &violation));
        if let Some(index) = differs_at {
            let difference = explain::difference(&mut self.oracle, model, run, program, index)?;
            // Under another release's model, Go's own known bugs would pass for new ones.
            broken = broken.filter(|_| self.setup.model.is_none() && self.setup.fault.is_none());
            broken.iter_mut().for_each(|problem| {
                problem.notes.push("the twin differs from this Go, so no known bug can be ruled in or out".into())
            });
            return Ok([difference].into_iter().chain(broken).collect());
        }
        if let (Some(problem), Some(violation), None) = (&mut broken, violation, &go.failure) {
            problem.known = cause(model, program, &violation);
        }
        // A hazard that this Go cannot have is a difference, or the twin could get out of any comparison.
        let unfounded = |field: &str, what: &str| {
            let message = format!("the twin {what}, and {} does not", self.name());
            Ok(vec![Problem {
                field: Some(field.into()),
                labels: vec![(run.program.line_of(program.steps.len()), "the twin cannot go on here".into())],
                answer: run.twin.hazard.map(|hazard| hazard.0),
                ..Problem::new(self.name(), Rule::Lockstep, message)
            }])
        };
        match run.twin.hazard {
            Some((_, Hazard::SplitsForever)) if !run.never_ends() => unfounded("tables", "splits a table forever"),
            Some((_, Hazard::Corrupts(bug))) if !self.setup.go.profile.behaviour.bugs.has(bug) => {
                unfounded(bug.name(), &format!("has the bug {}", bug.name()))
            }
            Some((_, Hazard::Corrupts(bug))) if broken.is_none() => {
                self.judge_past_hazard(run, program.steps.len(), bug)
            }
            _ => Ok(broken.into_iter().collect()),
        }
    }

    /// Lets a throwaway Go run all of a case in whose step `hazard` it misuses memory because of `bug`.
    fn judge_past_hazard(&self, run: &Run, hazard: usize, bug: Bug) -> Result<Vec<Problem>> {
        let mut bare = run.program.clone();
        bare.steps[hazard].collects = true;
        // Without checkpoints, whatever goes wrong is Go's doing and not the inspector's.
        bare.steps.iter_mut().filter(|step| step.action == Action::Inspect).for_each(|step| step.action = Action::Get);
        let (model, trace) = (&self.recipe.model, self.oracle.run_disposably(&bare)?);
        let Some(violation) = rules::judge(&bare, &trace) else { return Ok(Vec::new()) };
        let mut problem = explain::violation(self.name(), run, &trace, &violation);
        // A crash leaves no answers to point at.
        if problem.labels.is_empty() {
            problem.labels.push((run.program.line_of(hazard), "Go misuses memory here".into()));
        }
        // Where Go still equals the twin, the misuse did no harm, and something else is to blame.
        if trace.failure.is_none() && lockstep::first_difference(&trace, &model.trace(&bare)).is_none() {
            return Ok(vec![Problem { known: cause(model, &bare, &violation), ..problem }]);
        }
        let notes = vec!["the twin shows that Go misuses memory here, so the symptom may vary".to_owned()];
        Ok(vec![Problem { known: Some(bug), notes, ..problem }])
    }
}

impl Examiner for Rig {
    fn name(&self) -> String {
        self.setup.go.name()
    }

    fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    fn sibling(&self) -> Result<Box<dyn Examiner>> {
        Ok(Box::new(Self {
            setup: self.setup.clone(),
            oracle: self.oracle.sibling(Mode::Pinned)?,
            recipe: self.recipe.clone(),
        }))
    }

    fn examine(&mut self, runs: &[Run]) -> Result<Vec<Verdict>> {
        self.examine_while(runs, || ())
    }

    fn is_pinned(&self) -> bool {
        true
    }

    fn statistics(&mut self, case: Option<&Case>) -> Result<Vec<Sampled>> {
        let observed = || self.oracle.sibling(Mode::Observed);
        let mut tests = sampling::sample(&mut observed()?, &self.setup.go.profile, case)?;
        if case.is_none() {
            tests.push(sampling::across_processes(self.name(), || sampling::order(&mut observed()?))?);
        }
        Ok(tests)
    }

    fn listed_bugs(&self) -> Bugs {
        let own = self.setup.model.is_none() && self.setup.fault.is_none();
        if own { self.setup.go.profile.behaviour.bugs } else { Bugs::NONE }
    }

    fn plain(&self) -> Result<Option<Box<dyn Examiner>>> {
        plain_examiner_for(&self.setup).map(Some)
    }

    fn notes(&self) -> Vec<String> {
        let newest = Release::series_of(SERIES[SERIES.len() - 1]);
        let guessed = format!(
            "it is newer than gomap's table or a development build, and was tried with the nearest profile (the newest is {newest})"
        );
        let notes = [
            self.setup.go.profile.guessed.then_some(guessed),
            self.setup.model.map(|model| format!("the twin behaved as Go {model}")),
            self.oracle.has_stopped_by_chance().then(|| "its oracle stopped; restarted, it ran the same cases".into()),
            (!self.oracle.chooses_hashes)
                .then(|| "its hasher could not be replaced, so cases with chosen keys were skipped".into()),
        ];
        notes.into_iter().flatten().collect()
    }

    fn sign(&self, case: &mut Case) -> String {
        self.setup.sign(case)
    }
}

/// Go without runtime access, under the rules alone.
struct PlainGo {
    setup: Setup,
    oracle: Oracle,
    recipe: Recipe,
    /// Why lockstep cannot run on this Go, if it cannot.
    unpinnable: Option<String>,
}

impl PlainGo {
    fn start(setup: &Setup, unpinnable: Option<String>) -> Result<Self> {
        let recipe = Recipe::new(Model::new(setup.go.profile));
        Ok(Self { setup: setup.clone(), oracle: Oracle::start(&setup.go, Mode::Plain)?, recipe, unpinnable })
    }

    fn verdict(&mut self, run: &Run) -> Result<Verdict> {
        let bugs = self.recipe.model.profile.behaviour.bugs;
        let recorded = run.case.known.filter(|&bug| bugs.has(bug));
        // With no twin to vouch for a cause, the open bugs would look new in every generated case that meets them.
        if self.unpinnable.is_some() && recorded.is_none() && run.reach.states(true)["yields after being emptied"] > 0 {
            return Ok(Verdict::default());
        }
        let mut verdict = by_the_rules(&mut self.oracle, run)?;
        for problem in &mut verdict.problems {
            problem.known = if self.unpinnable.is_some() {
                recorded
            } else {
                self.retry_pinned(run, problem).or(recorded.filter(|_| run.twin.hazard.is_some()))
            };
        }
        // A bug may have left memory corrupt. Those of Clone can do so without a sign.
        let clones = || run.program.steps.iter().any(|step| step.action == Action::Clone);
        if recorded.is_some() && clones() || !verdict.problems.is_empty() {
            self.oracle = self.oracle.sibling(Mode::Plain)?;
        }
        Ok(verdict)
    }

    /// A known bug that breaks the same rule in the same case under some pinned randomness.
    fn retry_pinned(&self, run: &Run, problem: &Problem) -> Option<Bug> {
        let shown = |run: Run| {
            let (bug, violation) = shown_by_twin(&self.recipe.model, &run)?;
            violation.is_none_or(|violation| violation.rule == problem.rule).then_some(bug)
        };
        vary::reseeded(&run.case, &self.recipe).find_map(shown)
    }
}

impl Examiner for PlainGo {
    fn name(&self) -> String {
        self.oracle.name()
    }

    fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    fn sibling(&self) -> Result<Box<dyn Examiner>> {
        Ok(Box::new(Self::start(&self.setup, self.unpinnable.clone())?))
    }

    fn examine(&mut self, runs: &[Run]) -> Result<Vec<Verdict>> {
        runs.iter().map(|run| self.verdict(run)).collect()
    }

    fn statistics(&mut self, case: Option<&Case>) -> Result<Vec<Sampled>> {
        let order = || sampling::order(&mut self.oracle.sibling(Mode::Plain)?);
        Ok(if case.is_none() && self.unpinnable.is_some() {
            vec![sampling::across_processes(self.name(), order)?]
        } else {
            Vec::new()
        })
    }

    fn notes(&self) -> Vec<String> {
        self.unpinnable
            .iter()
            .map(|cause| format!("lockstep did not run, only the rules on the plain oracle: {cause}"))
            .collect()
    }

    fn sign(&self, case: &mut Case) -> String {
        format!("{} --plain", self.setup.sign(case))
    }
}
