//! The conformance suite: the corpus, generated cases and statistics, on one examiner after another.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::attribute::shown_by_twin;
use super::examiner::{Examiner, Problem, Verdict};
use super::generate::{ROUND, Recipe, generate};
use super::reach::Reach;
use super::session::Run;
use super::shrink::shrink;
use super::vary;
use crate::case::{Case, KeyKind, Loaded, corpus};
use crate::judge::Rule;
use crate::map::Bug;
use crate::report::{Finding, Report, Summary};
use crate::{Error, Result, interrupt};

/// One of the suite's three parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    Corpus,
    Generated,
    Stats,
}

/// What to run.
#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    /// Generated cases for each examiner, over all shards.
    pub cases: u64,
    /// Each examiner's search also ends after this long.
    pub time: Option<Duration>,
    pub jobs: usize,
    /// This shard, from 0, and the number of shards.
    pub shard: (u64, u64),
    pub parts: Vec<Part>,
    /// About so many single operations in each generated case.
    pub operations: Option<usize>,
    /// Where findings are saved.
    pub out: PathBuf,
}

impl Plan {
    /// Every part, on every core.
    pub fn new(seed: u64, cases: u64) -> Self {
        Self {
            seed,
            cases,
            time: None,
            jobs: thread::available_parallelism().map_or(1, usize::from),
            shard: (0, 1),
            parts: vec![Part::Corpus, Part::Generated, Part::Stats],
            operations: None,
            out: "findings".into(),
        }
    }
}

/// Answers in one batch: enough to spread a round trip thin, and few enough to stay in the cache.
const BATCH: usize = 8000;

/// What findings are grouped by: a known bug, or else a rule; and the field or test, if any.
type Cause = (Option<Bug>, Option<Rule>, Option<String>);

/// The best case so far for one cause.
struct Candidate {
    case: Case,
    problem: Problem,
    /// Lower is better. It does not depend on which thread came first.
    rank: (bool, bool, usize, u64),
    /// It is from the corpus, and so as small as it gets.
    shrunk: bool,
    first_seen: Duration,
}

/// What one examiner has been through.
struct Tally {
    began: Instant,
    pinned: bool,
    cases: u64,
    skipped_cases: u64,
    skipped_operations: u64,
    /// Operations in `reach` that lockstep could not cover.
    past_hazards: u64,
    reach: Reach,
    candidates: BTreeMap<Cause, Candidate>,
}

impl Tally {
    fn count(&mut self, run: &Run, verdict: Verdict, index: Option<u64>) {
        if verdict.trace.is_none() || self.pinned && run.never_ends() {
            self.skipped_cases += 1;
        } else {
            self.cases += 1;
            self.skipped_operations += run.program.skipped as u64;
            self.past_hazards += run.operations_past_hazard();
            self.reach.add(&run.reach);
        }
        verdict.problems.into_iter().for_each(|problem| self.offer(&run.case, problem, index));
    }

    /// Whether an unpinned subject has died or hung, so that going on would only do the same again.
    fn has_lost(&self, examiner: &dyn Examiner) -> bool {
        !examiner.is_pinned() && self.candidates.values().any(|candidate| examiner.ends_search(&candidate.problem))
    }

    fn offer(&mut self, case: &Case, problem: Problem, index: Option<u64>) {
        let cause = (problem.known, problem.known.is_none().then_some(problem.rule), problem.field.clone());
        // A huge map would use up the shrinker's budget in a few tries.
        let is_huge = case.steps() > 20_000;
        // Plain Go cannot choose hashes, so other keys make a better hand-over.
        let rank =
            (is_huge, case.key == KeyKind::Chosen, problem.line().unwrap_or(case.lines.len()), index.unwrap_or(0));
        let earlier = self.candidates.get(&cause);
        if earlier.is_none_or(|earlier| rank < earlier.rank) {
            let first_seen = earlier.map_or_else(|| self.began.elapsed(), |earlier| earlier.first_seen);
            let shrunk = index.is_none()
                && (case.known.is_some() && case.known == problem.known || problem.rule == Rule::RandomStart);
            self.candidates.insert(cause, Candidate { case: case.clone(), problem, rank, shrunk, first_seen });
        }
    }
}

/// Runs a plan and gathers its report.
pub struct Suite {
    pub plan: Plan,
    pub report: Report,
    reports_known: bool,
}

impl Suite {
    pub fn new(plan: Plan) -> Self {
        Self { report: Report { seed: Some(plan.seed), ..Report::default() }, plan, reports_known: true }
    }

    /// Runs the plan on `examiner`. Whatever was found before an error or interrupt is still saved and reported.
    pub fn run(&mut self, examiner: &mut dyn Examiner) -> Result<()> {
        let mut tally = Tally {
            began: Instant::now(),
            pinned: examiner.is_pinned(),
            cases: 0,
            skipped_cases: 0,
            skipped_operations: 0,
            past_hazards: 0,
            reach: Reach::default(),
            candidates: BTreeMap::new(),
        };
        let searched = self.search(examiner, &mut tally);
        let swiss = examiner.recipe().model.profile.swiss;
        let uncovered = if tally.pinned { tally.past_hazards } else { 0 };
        self.report.add(Summary {
            go: examiner.name(),
            lockstep: examiner.is_pinned(),
            cases: tally.cases,
            ops: tally.reach.total() - uncovered,
            skipped_cases: tally.skipped_cases,
            skipped_ops: tally.skipped_operations + uncovered,
            seconds: tally.began.elapsed().as_secs_f64(),
            mix: tally.reach.operations(),
            states: if examiner.is_pinned() { tally.reach.states(swiss) } else { BTreeMap::new() },
            notes: examiner.notes(),
        });
        tally.candidates.retain(|(known, ..), _| self.reports_known || known.is_none());
        let shrunk = self.hand_over(examiner, tally.candidates.into_values().collect());
        self.report.seconds += tally.began.elapsed().as_secs_f64();
        searched.and(shrunk)
    }

    /// Like [`Suite::run`], for a subject that was not asked for. It stays out of the totals, and reports
    /// no known bug again.
    pub fn run_second_opinion(&mut self, examiner: &mut dyn Examiner) -> Result<()> {
        let totals = (self.report.cases, self.report.ops);
        self.reports_known = false;
        let result = self.run(examiner);
        self.reports_known = true;
        (self.report.cases, self.report.ops) = totals;
        result
    }

    fn search(&mut self, examiner: &mut dyn Examiner, tally: &mut Tally) -> Result<()> {
        let (shard, shards) = self.plan.shard;
        if self.plan.parts.contains(&Part::Corpus) {
            let corpus = corpus();
            for loaded in corpus.iter().skip(shard as usize).step_by(shards as usize) {
                run_corpus_case(examiner, &loaded.case, tally)?;
                if tally.has_lost(examiner) {
                    return Ok(());
                }
            }
            if shard == 0 {
                self.confirm_known_bugs(examiner, &corpus, tally)?;
            }
        }
        if self.plan.parts.contains(&Part::Generated) {
            self.run_generated(examiner, tally)?;
        }
        if self.plan.parts.contains(&Part::Stats) && shard == 0 && !tally.has_lost(examiner) {
            for sampled in examiner.statistics(None)? {
                sampled.problem().into_iter().for_each(|problem| tally.offer(&sampled.case, problem, None));
                self.report.stats.push(sampled);
            }
        }
        Ok(())
    }

    /// Each bug that the profile lists must still show on real Go, in some variant of one of its corpus cases.
    fn confirm_known_bugs(&mut self, examiner: &mut dyn Examiner, corpus: &[Loaded], tally: &mut Tally) -> Result<()> {
        let recipe = examiner.recipe().clone();
        for bug in examiner.listed_bugs().iter() {
            let mut cases: Vec<Case> = corpus
                .iter()
                .filter(|loaded| loaded.case.known == Some(bug))
                .map(|loaded| loaded.case.clone())
                .collect();
            cases.iter_mut().for_each(|case| case.hash = recipe.hashes.last().copied());
            // A case for a release with the same load has its thresholds in the right places.
            let load = recipe.model.profile.behaviour.load;
            cases.sort_by_key(|case| {
                case.go
                    .map(|go| (go.profile().swiss != recipe.model.profile.swiss, go.profile().behaviour.load != load))
            });
            let variants = cases.iter().flat_map(|case| vary::reseeded(case, &recipe));
            let mut promising =
                variants.filter(|run| shown_by_twin(&recipe.model, run).is_some_and(|shown| shown.0 == bug)).take(50);
            while !tally.candidates.contains_key(&(Some(bug), None, None)) {
                let Some(run) = promising.next() else {
                    let message = format!(
                        "{} no longer shows the known bug {}, which its profile lists",
                        examiner.name(),
                        bug.name()
                    );
                    let problem = Problem {
                        field: Some(bug.name().into()),
                        ..Problem::new(examiner.name(), Rule::Lockstep, message)
                    };
                    cases.first().into_iter().for_each(|case| tally.offer(case, problem.clone(), None));
                    break;
                };
                let verdict = examiner.examine(std::slice::from_ref(&run))?.remove(0);
                tally.count(&run, verdict, None);
            }
        }
        Ok(())
    }

    fn run_generated(&self, examiner: &mut dyn Examiner, tally: &mut Tally) -> Result<()> {
        let Plan { seed, cases, time, jobs, shard: (shard, shards), operations, .. } = self.plan;
        let recipe = Recipe { seed, operations, ..examiner.recipe().clone() };
        let style = ProgressStyle::with_template("{prefix} {spinner} {human_pos} cases, {per_sec}, {elapsed}")
            .expect("a valid template");
        let progress = ProgressBar::no_length().with_style(style).with_prefix(examiner.name());
        let (began, taken, stop, tally) =
            (Instant::now(), AtomicU64::new(0), AtomicBool::new(false), Mutex::new(tally));
        // Shards take cases in whole rounds, so that each gets every kind.
        let next_index = || {
            let turn = taken.fetch_add(1, Relaxed);
            Some((turn / ROUND).checked_mul(shards)?.checked_add(shard)?.checked_mul(ROUND)? + turn % ROUND)
                .filter(|&index| index < cases)
        };
        let work = |examiner: &mut dyn Examiner| -> Result<()> {
            let batch = if examiner.is_pinned() { BATCH } else { BATCH / 2 };
            while !stop.load(Relaxed) && time.is_none_or(|time| began.elapsed() < time) {
                interrupt::check()?;
                let (mut indices, mut runs, mut answers) = (Vec::new(), Vec::new(), 0);
                while answers < batch
                    && let Some(index) = next_index()
                {
                    let run = generate(&recipe, index);
                    answers += run.twin.answers.len();
                    indices.push(index);
                    runs.push(run);
                }
                if runs.is_empty() {
                    break;
                }
                let verdicts = examiner.examine(&runs)?;
                let is_fatal = |problem: &Problem| examiner.ends_search(problem);
                stop.fetch_or(verdicts.iter().flat_map(|verdict| &verdict.problems).any(is_fatal), Relaxed);
                let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
                for ((run, verdict), index) in runs.iter().zip(verdicts).zip(indices) {
                    tally.count(run, verdict, Some(index));
                }
                progress.inc(runs.len() as u64);
            }
            Ok(())
        };
        let jobs = jobs.min(usize::try_from(cases.div_ceil(16)).unwrap_or(jobs));
        let result = in_parallel(examiner, jobs, |examiner| work(examiner).inspect_err(|_| stop.store(true, Relaxed)));
        progress.finish_and_clear();
        result
    }

    /// Shrinks and saves each candidate.
    fn hand_over(&mut self, examiner: &mut dyn Examiner, mut candidates: Vec<Candidate>) -> Result<()> {
        let waits = |candidate: &&mut Candidate| !candidate.shrunk && !examiner.waives(&candidate.problem);
        let waiting: Vec<&mut Candidate> = candidates.iter_mut().filter(waits).collect();
        let jobs = self.plan.jobs.min(waiting.len());
        let waiting = Mutex::new(waiting);
        let result = in_parallel(examiner, jobs, |examiner| {
            while let Some(candidate) = { waiting.lock().unwrap_or_else(PoisonError::into_inner).pop() } {
                (candidate.case, candidate.problem) = shrink(examiner, &candidate.case, &candidate.problem)?;
            }
            Ok(())
        });
        // Shrinking can show that a `clone` is really another candidate's rule.
        let mut saved: Vec<Problem> = Vec::new();
        for Candidate { case, problem, first_seen, .. } in candidates {
            if saved.iter().any(|other| other.is_like(&problem)) {
                continue;
            }
            saved.push(problem.clone());
            let seconds = first_seen.as_secs_f64();
            self.report.findings.push(Finding::save(examiner, case, problem, &self.plan.out, seconds));
        }
        result
    }
}

/// Runs a corpus case under each hash that the examiner has.
fn run_corpus_case(examiner: &mut dyn Examiner, case: &Case, tally: &mut Tally) -> Result<()> {
    interrupt::check()?;
    for hash in examiner.recipe().hashes.clone() {
        let case = Case { hash: Some(hash), ..case.clone() };
        if !examiner.accepts(&case) {
            tally.skipped_cases += 1;
            continue;
        }
        let run = examiner.prepare(&case)?;
        let verdict = examiner.examine(std::slice::from_ref(&run))?.remove(0);
        tally.count(&run, verdict, None);
    }
    Ok(())
}

/// Runs `work` on `examiner` and on siblings of it, `jobs` in all.
fn in_parallel(
    examiner: &mut dyn Examiner,
    jobs: usize,
    work: impl Fn(&mut dyn Examiner) -> Result<()> + Sync,
) -> Result<()> {
    let siblings = (1..jobs).map(|_| examiner.sibling()).collect::<Result<Vec<_>>>()?;
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> =
            siblings.into_iter().map(|mut sibling| scope.spawn(move || work(&mut *sibling))).collect();
        let joined = |thread: thread::ScopedJoinHandle<Result<()>>| {
            thread.join().unwrap_or_else(|_| Err(Error::Environment("a worker panicked".into())))
        };
        let own = work(examiner);
        threads.into_iter().map(joined).fold(own, Result::and)
    })
}
