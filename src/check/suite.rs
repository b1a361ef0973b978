//! The conformance suite: the corpus, generated cases and statistics, on one checker.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::cause::shown_by_twin;
use super::{Checker, Finding, Problem, Report, Verdict, reduce};
use crate::case::{Case, KeyKind, Loaded, corpus};
use crate::generate::{Coverage, ROUND, Recipe, Run, generate, reseed};
use crate::judge::Rule;
use crate::map::Bug;
use crate::subject::Access;
use crate::twin::Profile;
use crate::{Error, Result, interrupt};

/// One of the suite's three parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum SuitePart {
    Corpus,
    Generated,
    Stats,
}

/// What to run.
#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    /// Generated cases for each subject, over all shards.
    pub cases: u64,
    /// Each subject's search also ends after this long.
    pub time: Option<Duration>,
    pub jobs: usize,
    /// This shard, from 0, and the number of shards.
    pub shard: (u64, u64),
    pub parts: Vec<SuitePart>,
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
            parts: vec![SuitePart::Corpus, SuitePart::Generated, SuitePart::Stats],
            operations: None,
            out: "findings".into(),
        }
    }
}

/// Answers in one batch: enough to spread a round trip thin, and few enough to stay in the cache.
const BATCH: usize = 8000;

/// What findings are grouped by: a known bug, or else a rule; and the field or test, if any.
type Cause = (Option<Bug>, Option<Rule>, Option<String>);

/// Lower is better. It does not depend on which thread came first.
#[derive(PartialEq, PartialOrd)]
struct Rank {
    once: bool,
    /// A huge map would use up the shrinker's budget in a few tries.
    huge: bool,
    /// Plain Go cannot choose hashes, so other keys make a better hand-over.
    chosen_keys: bool,
    line: usize,
    index: Option<u64>,
}

/// The best case so far for one cause.
struct Candidate {
    case: Case,
    problem: Problem,
    rank: Rank,
    wants_shrinking: bool,
    first_seen: Duration,
}

/// What one subject has been through.
struct Tally<'a> {
    began: Instant,
    report: &'a mut Report,
    /// The place of its summary in the report.
    subject: usize,
    coverage: Coverage,
    candidates: BTreeMap<Cause, Candidate>,
}

impl Tally<'_> {
    /// `index` is the number of a generated case.
    fn count(&mut self, run: &Run, verdict: Verdict, index: Option<u64>) {
        self.report.count(self.subject, &run.program, &verdict);
        if !matches!(verdict, Verdict::Skipped(_)) {
            self.coverage.add(&run.coverage);
        }
        verdict.into_problems().into_iter().for_each(|problem| self.offer(&run.case, problem, index));
    }

    /// Whether the subject has died or hung, so that going on would only do the same again.
    fn has_ended(&self) -> bool {
        self.candidates.values().any(|candidate| candidate.problem.ends_search())
    }

    fn offer(&mut self, case: &Case, problem: Problem, index: Option<u64>) {
        let cause = (problem.known, problem.known.is_none().then_some(problem.rule), problem.field.clone());
        let (huge, chosen_keys) = (case.steps() > 20_000, case.key == KeyKind::Chosen);
        let rank =
            Rank { once: problem.once, huge, chosen_keys, line: problem.line().unwrap_or(case.lines.len()), index };
        let earlier = self.candidates.get(&cause);
        if earlier.is_none_or(|earlier| rank < earlier.rank) {
            let first_seen = earlier.map_or_else(|| self.began.elapsed(), |earlier| earlier.first_seen);
            let is_minimal = index.is_none() && (case.known.is_some() && case.known == problem.known || case.stats);
            let wants_shrinking = !is_minimal && !problem.waived && !problem.resembles;
            self.candidates.insert(cause, Candidate { case: case.clone(), problem, rank, wants_shrinking, first_seen });
        }
    }
}

/// Runs `plan` on `checker`, and adds to `report`. Whatever was found before an error or interrupt is still saved
/// and reported. A run in which nothing passed is an error too.
pub fn run_suite(checker: &mut Checker, plan: &Plan, report: &mut Report) -> Result<()> {
    let (began, subject, tests, findings) =
        (Instant::now(), report.begin(checker), report.stats.len(), report.findings.len());
    let mut tally = Tally { began, report, subject, coverage: Coverage::default(), candidates: BTreeMap::new() };
    let searched = search(checker, plan, &mut tally);
    let Tally { coverage, candidates, .. } = tally;
    report.subjects[subject].seconds = began.elapsed().as_secs_f64();
    if checker.is_pinned() {
        report.subjects[subject].states = coverage.by_name(checker.settings.recipe.profile.swiss);
    }
    let second_opinion = checker.settings.second_opinion;
    let candidates = candidates.into_values().filter(|candidate| !second_opinion || candidate.problem.known.is_none());
    let handed_over = hand_over(checker, plan, candidates.collect(), report);
    report.seconds += began.elapsed().as_secs_f64();
    searched.and(handed_over)?;
    let summary = &report.subjects[subject];
    let only_tests = report.stats.len() > tests && summary.failed_cases + summary.failed_once_cases == 0;
    let says_something = report.findings[findings..].iter().any(|finding| !finding.problem.waived);
    if summary.passed_cases == 0 && !only_tests && !says_something && !second_opinion {
        return Err(summary.nothing_passed());
    }
    checker.settings.waivers.audit(checker, plan, report);
    Ok(())
}

fn search(checker: &mut Checker, plan: &Plan, tally: &mut Tally) -> Result<()> {
    let wants_stats = plan.parts.contains(&SuitePart::Stats) && plan.shard.0 == 0;
    // The corpus leaves a core idle. Somebody else's map may well hang or die, and is then not worth sampling.
    let at_once = wants_stats && plan.jobs > 1 && checker.subject.declaration().access != Access::Answers;
    let (mut sampler, mut sampled) = (checker.sibling(), None);
    thread::scope(|scope| {
        if at_once {
            scope.spawn(|| sampled = Some(sampler.statistics(None)));
        }
        if plan.parts.contains(&SuitePart::Corpus) { run_corpus(checker, plan.shard, tally) } else { Ok(()) }
    })?;
    if plan.parts.contains(&SuitePart::Generated) && !tally.has_ended() {
        run_generated(checker, plan, tally)?;
    }
    if wants_stats && !tally.has_ended() {
        let (tests, problems) = sampled.unwrap_or_else(|| sampler.statistics(None))?;
        tally.report.stats.extend(tests);
        problems.into_iter().for_each(|(case, problem)| tally.offer(&case, problem, None));
    }
    Ok(())
}

fn run_corpus(checker: &mut Checker, (shard, shards): (u64, u64), tally: &mut Tally) -> Result<()> {
    let corpus = corpus();
    for loaded in corpus.iter().skip(shard as usize).step_by(shards as usize) {
        run_corpus_case(checker, &loaded.case, tally)?;
        if tally.has_ended() {
            return Ok(());
        }
    }
    if shard == 0 && checker.is_pinned() && checker.settings.model.is_none() {
        checker.settings.bugs.iter().try_for_each(|bug| confirm_known_bug(checker, bug, &corpus, tally))?;
    }
    Ok(())
}

/// Runs a corpus case under each hash that the subject has.
fn run_corpus_case(checker: &mut Checker, case: &Case, tally: &mut Tally) -> Result<()> {
    interrupt::check()?;
    for hash in checker.settings.recipe.hashes.clone() {
        let case = Case { hash: Some(hash), ..case.clone() };
        if let Some(reason) = checker.refusal(&case) {
            tally.report.skip(tally.subject, reason);
        } else if !tally.has_ended() {
            let run = checker.settings.recipe.run(&case)?;
            tally.count(&run, checker.check_one(&run)?, None);
        }
    }
    Ok(())
}

/// A bug that the profile lists must still show on real Go, in some variant of one of its corpus cases.
fn confirm_known_bug(checker: &mut Checker, bug: Bug, corpus: &[Loaded], tally: &mut Tally) -> Result<()> {
    let recipe = checker.settings.recipe.clone();
    let cases = corpus.iter().filter(|loaded| loaded.case.known == Some(bug));
    let mut cases: Vec<Case> =
        cases.map(|loaded| Case { hash: recipe.hashes.last().copied(), ..loaded.case.clone() }).collect();
    // A case for a release with the same load has its thresholds in the right places.
    let unlike =
        |home: Profile| (home.swiss != recipe.profile.swiss, home.behaviour.load != recipe.profile.behaviour.load);
    cases.sort_by_key(|case| case.go.map(Profile::of).map(unlike));
    let variants = cases.iter().flat_map(|case| reseed::reseeded(case, &recipe));
    let mut promising = variants.filter(|run| shown_by_twin(&recipe.profile, run) == Some(bug)).take(50);
    while !tally.candidates.contains_key(&(Some(bug), None, None)) && !tally.has_ended() {
        let Some(run) = promising.next() else {
            let message =
                format!("{} no longer shows the known bug {}, which its profile lists", checker.name(), bug.name());
            let problem =
                Problem { field: Some(bug.name().into()), ..Problem::new(checker.name(), Rule::Lockstep, message) };
            // No case shows that a bug is absent, so there is nothing to shrink.
            tally.report.findings.push(Finding::without_case(checker, problem));
            break;
        };
        tally.count(&run, checker.check_one(&run)?, None);
    }
    Ok(())
}

fn run_generated(checker: &mut Checker, plan: &Plan, tally: &mut Tally) -> Result<()> {
    let Plan { seed, cases, time, jobs, shard: (shard, shards), operations, .. } = *plan;
    let recipe = Recipe { seed, operations, ..checker.settings.recipe.clone() };
    let style = ProgressStyle::with_template("{prefix} {spinner} {human_pos} cases, {per_sec}, {elapsed}")
        .expect("a valid template");
    let progress = ProgressBar::no_length().with_style(style).with_prefix(checker.name().to_owned());
    let (began, taken, stop) = (Instant::now(), AtomicU64::new(0), AtomicBool::new(false));
    let tally = Mutex::new(tally);
    // Shards take cases in whole rounds, so that each gets every kind.
    let next_index = || {
        let turn = taken.fetch_add(1, Relaxed);
        Some((turn / ROUND).checked_mul(shards)?.checked_add(shard)?.checked_mul(ROUND)? + turn % ROUND)
            .filter(|&index| index < cases)
    };
    let work = |checker: &mut Checker| -> Result<()> {
        let batch = if checker.is_pinned() { BATCH } else { BATCH / 2 };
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
            let verdicts = checker.check(&runs)?;
            let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
            for ((run, verdict), index) in runs.iter().zip(verdicts).zip(indices) {
                tally.count(run, verdict, Some(index));
            }
            stop.fetch_or(tally.has_ended(), Relaxed);
            progress.inc(runs.len() as u64);
        }
        Ok(())
    };
    let jobs = jobs.min(usize::try_from(cases.div_ceil(16)).unwrap_or(jobs));
    let result = in_parallel(checker, jobs, |checker| work(checker).inspect_err(|_| stop.store(true, Relaxed)));
    progress.finish_and_clear();
    result
}

/// Shrinks and saves each candidate.
fn hand_over(checker: &mut Checker, plan: &Plan, mut candidates: Vec<Candidate>, report: &mut Report) -> Result<()> {
    let waiting: Vec<&mut Candidate> = candidates.iter_mut().filter(|candidate| candidate.wants_shrinking).collect();
    let (jobs, waiting) = (plan.jobs.min(waiting.len()), Mutex::new(waiting));
    let result = in_parallel(checker, jobs, |checker| {
        while let Some(candidate) = { waiting.lock().unwrap_or_else(PoisonError::into_inner).pop() } {
            (candidate.case, candidate.problem) = reduce(checker, &candidate.case, &candidate.problem)?;
        }
        Ok(())
    });
    let earlier = report.findings.len();
    for Candidate { case, problem, first_seen, rank, .. } in candidates {
        // Only now is it known whether a wrong answer shows again.
        if let Some(summary) = report.subjects.last_mut().filter(|_| problem.once && !rank.once) {
            summary.count_as_failed_once();
        }
        // Shrinking can show that a `clone` is really another candidate's rule.
        if !report.findings[earlier..].iter().any(|other| other.problem.is_like(&problem)) {
            report.findings.push(Finding::save(checker, &case, problem, &plan.out, first_seen.as_secs_f64()));
        }
    }
    result
}

/// Runs `work` on `checker` and on siblings of it, `jobs` in all.
fn in_parallel(checker: &mut Checker, jobs: usize, work: impl Fn(&mut Checker) -> Result<()> + Sync) -> Result<()> {
    thread::scope(|scope| {
        let (work, siblings) = (&work, (1..jobs).map(|_| checker.sibling()));
        let threads: Vec<_> = siblings.map(|mut sibling| scope.spawn(move || work(&mut sibling))).collect();
        let joined = |thread: thread::ScopedJoinHandle<Result<()>>| {
            thread.join().unwrap_or_else(|_| Err(Error::Environment("a worker panicked".into())))
        };
        let own = work(checker);
        threads.into_iter().map(joined).fold(own, Result::and)
    })
}
