//! What `gomap show` shows: the inside of Go's map and the twin's, at any moment of a case.

mod film;
mod follow;
pub mod scene;
mod timeline;

use std::cell::RefCell;

pub use film::Film;
use follow::{Follower, Live};
pub use scene::{Extent, shorten};
use scene::{Scene, Spelling, View};
use serde::Serialize;
pub use timeline::At;
use timeline::{Moment, Timeline};

use crate::case::{Action, Answer, Failure, Fields, Layout, Loaded, Outcome, Program, Step, Trace};
use crate::check::{Checker, Finding, Judged};
use crate::generate::{Run, RunBuilder};
use crate::map::inspect::{DRAWS, State};
use crate::map::policy::Hazard;
use crate::{Error, Result, interrupt};

/// Entries that one run may dump however short it is.
const BATCH_ENTRIES: usize = 1 << 19;

/// A case that has run on Go and the twin, ready to be looked into.
pub struct Recording {
    /// The name of the case.
    pub name: String,
    pub findings: Vec<Finding>,
    /// What limits the picture.
    pub notes: Vec<String>,
    pub run: Run,
    pub fields: Fields,
    checker: RefCell<Checker>,
    go: Trace,
    timeline: Timeline,
}

/// Both sides at one moment.
#[derive(Debug, Serialize)]
pub struct Frame {
    /// Counts the case's operations from 1; `None` in the checks at its end.
    pub operation: Option<usize>,
    pub text: String,
    /// The single step within the operation, how many it has, and what this one does.
    pub step: usize,
    pub steps: usize,
    pub action: Option<String>,
    /// Single steps since the frame before that have no frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<usize>,
    pub go_map: View,
    /// `None` if it is equal to Go's.
    pub twin_map: Option<View>,
}

/// All that one side knows at a moment.
#[derive(PartialEq)]
struct Side<'a> {
    /// The moment's own answer, if it has one.
    answer: Option<(Outcome, u64, u64)>,
    len: u32,
    state: State,
    iterators: Vec<Live>,
    dump: &'a [u64],
}

impl Recording {
    pub fn new(mut checker: Checker, loaded: &Loaded) -> Result<Self> {
        let (case, recipe) = (&loaded.case, &checker.settings.recipe);
        if !checker.is_pinned() || checker.refusal(case).is_some() {
            let cause =
                checker.refusal(case).map_or("it cannot be pinned".into(), |why| format!("{why}; try --hash portable"));
            return Err(Error::Environment(format!("{} cannot show this case: {cause}", checker.name())));
        }
        let (fields, abilities) = (Fields::of(recipe.profile.swiss), recipe.abilities);
        let run = RunBuilder::new(case, &recipe.profile, abilities, true).run(case)?;
        let Judged { answered, problems, skip } = checker.check_one(&run)?.into();
        // A case that is skipped has no answers, but its steps up to any hazard can still be shown.
        let safe = checker.safe_part(&run).shared;
        let go = if skip.is_some() { checker.probe(&safe)? } else { answered.trace };
        let go = survived(&checker, go)?;
        let findings = problems.into_iter().map(|problem| Finding::in_file(&checker, loaded, problem, 0.0)).collect();
        let timeline = Timeline::new(&run, &go, abilities);
        let mut recording = Self {
            name: loaded.name.clone(),
            findings,
            notes: checker.settings.notes.clone(),
            checker: checker.into(),
            run,
            go,
            fields,
            timeline,
        };
        let skipped = recording.run.program.skipped;
        recording
            .notes
            .extend((skipped > 0).then(|| format!("this Go lacks {skipped} of the operations, which do nothing here")));
        recording.notes.extend(recording.stop());
        Ok(recording)
    }

    /// The name of the Go.
    pub fn go(&self) -> String {
        self.checker.borrow().name().into()
    }

    /// Why Go stops before the end of the case, if it does.
    fn stop(&self) -> Option<String> {
        let harm = match self.run.twin.hazard?.1 {
            Hazard::Corrupts(bug) => format!("misuse memory ({})", bug.name()),
            Hazard::SplitsForever => "split a table forever".into(),
        };
        let line = self.timeline.cut.filter(|&line| line < self.run.case.lines.len());
        let place = line.map_or("the checks at the end".into(), |line| format!("operation {}", line + 1));
        Some(format!("Go would {harm} in {place}, so its map is shown only up to there"))
    }

    /// The moment of the first finding.
    fn finding(&self) -> Option<usize> {
        let answer = self.findings.first()?.problem.answer;
        Some(self.timeline.of_answer(answer.unwrap_or(usize::MAX)))
    }

    /// The moment that `at` names, or else that of the finding, or else the end.
    pub fn moment(&self, at: Option<At>) -> Result<usize> {
        match at {
            Some(at) => self.timeline.find(at, self.stop().as_deref()),
            None => Ok(self.finding().unwrap_or_else(|| self.timeline.end())),
        }
    }

    /// One moment, with its changes since the single step before.
    pub fn frame(&self, moment: usize, extent: Extent) -> Result<Frame> {
        let mut last = None;
        self.frames(&[moment.saturating_sub(1), moment][usize::from(moment == 0)..], extent, |frame| {
            last = Some(frame)
        })?;
        Ok(Frame { skipped: None, ..last.expect("a frame for each moment") })
    }

    /// Go's dump and the twin's at the first few of `moments`, from one more run. Taking only a few
    /// at a time keeps memory near the size of the map.
    fn dumps(&self, moments: &[Moment]) -> Result<Vec<[Vec<u64>; 2]>> {
        let (mut steps, mut copied, mut entries) = (Vec::new(), 0, 0);
        for moment in moments {
            let answer = self.go.answers[moment.answer];
            // An iteration moves no entry, so the dump after its step serves for each of its yields.
            let end = answer.step() + 1;
            steps.extend(&self.run.program.steps[std::mem::replace(&mut copied, end)..end]);
            steps.push(Step::new(Action::Inspect, moment.map, 1, 0));
            entries += answer.len as usize;
            if entries > BATCH_ENTRIES.max(2 * end) {
                break;
            }
        }
        let probe = Program { detail: false, ..self.run.program.with_steps(steps) };
        let mut checker = self.checker.borrow_mut();
        let go = checker.probe(&probe)?;
        let twin = checker.settings.recipe.profile.trace(&probe).dumps;
        Ok(survived(&checker, go)?.dumps.into_iter().zip(twin).map(Into::into).collect())
    }

    /// The twin's answer that matches one of Go's. One side may yield more often within a step.
    fn twin_answer(&self, index: usize) -> usize {
        let step = self.go.answers[index].step();
        let before = |trace: &Trace, step: usize| trace.answers.partition_point(|answer| answer.step() < step);
        let turn = index - before(&self.go, step);
        (before(&self.run.twin, step) + turn).min(before(&self.run.twin, step + 1) - 1)
    }

    /// Hands `take` a frame for each of `indices`, which are moments in order.
    fn frames(&self, indices: &[usize], extent: Extent, mut take: impl FnMut(Frame)) -> Result<()> {
        let moments: Vec<Moment> = indices.iter().map(|&index| self.timeline.moments[index]).collect();
        let mut batch = Vec::new().into_iter();
        let spelling = Spelling::new(&self.run.case, extent);
        let mut followers = [&self.go, &self.run.twin].map(|trace| Follower::new(&self.run, trace));
        // The last frame's layouts: Go's, and the twin's too if it differed.
        let mut before: Vec<Layout> = Vec::new();
        for (number, moment) in moments.iter().enumerate() {
            interrupt::check()?;
            if batch.as_slice().is_empty() {
                batch = self.dumps(&moments[number..])?.into_iter();
            }
            let dumps = batch.next().expect("a batch of at least one");
            let step = self.run.program.steps[self.go.answers[moment.answer].step()];
            let born = moment.answered && matches!(step.action, Action::Make | Action::Clone);
            if born || number > 0 && moments[number - 1].map != moment.map {
                before.clear();
            }
            followers[0].advance(moment.answer, moment.line);
            followers[1].advance(self.twin_answer(moment.answer), moment.line);
            let sides = [0, 1].map(|side| self.side(&followers[side], moment, &dumps[side]));
            let sides = &sides[..if sides[0] == sides[1] { 1 } else { 2 }];
            let layouts: Vec<Layout> = sides.iter().map(|side| Layout::parse(side.dump, self.fields)).collect();
            let scene = |(index, side): (usize, &Side)| Scene {
                layout: &layouts[index],
                before: before.get(index).or(before.first()),
                other: layouts.get(1 - index),
                touched: side.answer.and_then(|answer| touched(&step, answer)),
                iterators: side
                    .iterators
                    .iter()
                    .map(|live| live.describe(&layouts[index], &side.state, self.fields))
                    .collect(),
                fields: self.fields,
                extent,
            };
            let mut views = views(sides.iter().enumerate().map(scene).collect(), &spelling);
            for ((view, side), follower) in views.iter_mut().zip(sides).zip(&followers) {
                view.header = self.header(side);
                view.answer = side.answer.map(|_| spelling.line(self.words(&follower.latest(moment.map).0).1));
            }
            let (line, mut views) = (self.run.case.lines.get(moment.line), views.into_iter());
            take(Frame {
                operation: line.map(|_| moment.line + 1),
                text: line.map_or("checks at the end".into(), |line| spelling.line(self.run.case.op_text(line.op))),
                step: moment.step,
                steps: self.timeline.moments[self.timeline.end_of(moment.line)].step,
                action: moment.answered.then(|| spelling.line(self.words(&self.go.answers[moment.answer]).0)),
                skipped: number.checked_sub(1).map(|earlier| indices[number] - indices[earlier] - 1),
                go_map: views.next().expect("Go's side"),
                twin_map: views.next(),
            });
            before = layouts;
        }
        Ok(())
    }

    fn side<'a>(&self, follower: &Follower, moment: &Moment, dump: &'a [u64]) -> Side<'a> {
        let (answer, state) = follower.latest(moment.map);
        let own = moment.answered.then_some((answer.outcome(), answer.key, answer.value));
        Side { answer: own, len: answer.len, state, iterators: follower.iterators(moment.map), dump }
    }

    fn words(&self, answer: &Answer) -> (String, String) {
        self.run.case.exchange_text(&self.run.program, answer)
    }

    fn header(&self, side: &Side) -> Vec<(&'static str, String)> {
        let fields = self.fields.header.iter().chain(side.answer.map(|_| &DRAWS));
        let count = (if self.fields.swiss { "used" } else { "count" }, side.len.to_string());
        [count].into_iter().chain(fields.map(|field| (field.name, scene::field_text(field, &side.state)))).collect()
    }
}

/// A view of each scene, all of the same buckets or groups, so that they line up.
fn views(scenes: Vec<Scene>, spelling: &Spelling) -> Vec<View> {
    let notes: Vec<_> = scenes.iter().map(Scene::notes).collect();
    let chosen = scenes.iter().zip(&notes).flat_map(|(scene, notes)| scene.choose(notes)).collect();
    scenes.into_iter().zip(&notes).map(|(scene, notes)| scene.view(notes, &chosen, spelling)).collect()
}

/// The key that a step was about. The value, where known, tells NaN keys apart.
fn touched(step: &Step, (outcome, key, value): (Outcome, u64, u64)) -> Option<(u64, Option<u64>)> {
    match step.action {
        _ if outcome == Outcome::Yielded => Some((key, Some(value))),
        Action::Audit if outcome == Outcome::Found => Some((key, None)),
        Action::Set => Some((step.key, Some(step.value))),
        action if action.has_key() && action != Action::Delete => Some((step.key, None)),
        _ => None,
    }
}

fn survived(checker: &Checker, trace: Trace) -> Result<Trace> {
    let cause = match &trace.failure {
        None => return Ok(trace),
        Some(Failure::Crash(cause) | Failure::Panic(cause)) => format!("crashed ({cause})"),
        Some(Failure::Hang | Failure::Late) => "stopped answering".into(),
    };
    Err(Error::Environment(format!("{} {cause}, so there is no map to show; try `gomap shrink` first", checker.name())))
}
