//! `gomap replay`.

use std::time::Instant;

use super::arguments::Replay;
use super::{CLEAN, complain};
use crate::case::{self, Loaded};
use crate::report::terminal::{self, Style};
use crate::report::{Report, trace};
use crate::search::{Examiner, replay};
use crate::toolchain::Release;
use crate::{Error, Result, interrupt};

/// The examiners for the cases that name one Go and model; the first `chosen` of them count toward the totals.
struct Panel {
    named: (Option<Release>, Option<Release>),
    examiners: Vec<Box<dyn Examiner>>,
    chosen: usize,
}

struct Replayer<'a> {
    arguments: &'a Replay,
    panels: Vec<Panel>,
    report: Report,
    error_status: u8,
}

pub fn run(arguments: &Replay) -> Result<u8> {
    let report = Report { seed: arguments.seed, ..Report::default() };
    let mut replayer = Replayer { arguments, panels: Vec::new(), report, error_status: CLEAN };
    let style = Style {
        known_in_full: arguments.output.deny_known || matches!(&arguments.paths[..], [only] if !only.is_dir()),
        every_test: true,
        ..arguments.output.style()
    };
    let overrides = [
        arguments.seed.map(|seed| format!(" --seed {seed}")),
        arguments.target.hash.map(|hash| format!(" --hash {hash}")),
        arguments.output.deny_known.then(|| " --deny-known".into()),
    ];
    let overrides: String = overrides.into_iter().flatten().collect();
    for loaded in arguments.paths.iter().flat_map(|path| case::load_all(path)) {
        let (findings, tests) = (replayer.report.findings.len(), replayer.report.stats.len());
        let result = interrupt::check().and(loaded).and_then(|loaded| replayer.replay(loaded));
        replayer.report.findings[findings..].iter_mut().for_each(|finding| finding.flags += &overrides);
        arguments.output.say(&terminal::statistics(&replayer.report.stats[tests..], style));
        arguments.output.say(&terminal::findings(&replayer.report.findings[findings..], style));
        if let Err(error) = result {
            replayer.note(&error);
            if matches!(error, Error::Interrupted) {
                break;
            }
        }
    }
    let ran = replayer.report.subjects.iter().filter(|summary| summary.cases + summary.skipped_cases > 0);
    ran.for_each(|summary| arguments.output.say(&terminal::summary(summary)));
    if replayer.report.cases == 0 && replayer.report.errors.is_empty() {
        replayer.note(&if replayer.panels.is_empty() {
            Error::Input("these folders hold no case".into())
        } else {
            Error::Environment("every case was skipped".into())
        });
    }
    arguments.output.conclude(&replayer.report, replayer.error_status)
}

impl Replayer<'_> {
    fn note(&mut self, error: &Error) {
        self.error_status = self.error_status.max(complain(error));
        self.report.errors.push(error.to_string());
    }

    fn replay(&mut self, mut loaded: Loaded) -> Result<()> {
        let Replay { target, output, .. } = self.arguments;
        loaded.case.seed = self.arguments.seed.unwrap_or(loaded.case.seed);
        loaded.case.hash = target.hash.or(loaded.case.hash);
        self.report.seed = self.report.seed.or(Some(loaded.case.seed));
        let named = (loaded.case.go.filter(|_| target.go.is_empty()), loaded.case.model);
        if !self.panels.iter().any(|panel| panel.named == named) {
            let mut examiners = target.examiners(Some(&loaded.case))?;
            let chosen = examiners.len();
            examiners.extend(target.libraries(&examiners));
            self.panels.push(Panel { named, examiners, chosen });
        }
        let panel = self.panels.iter_mut().find(|panel| panel.named == named).expect("just added");
        let began = Instant::now();
        for (index, examiner) in panel.examiners.iter_mut().enumerate() {
            let chosen = index < panel.chosen;
            let detail = chosen && (self.arguments.trace || output.json);
            let replayed = replay(&mut **examiner, &loaded, detail, chosen, &mut self.report)?;
            if let Some((run, answers)) = replayed.filter(|_| chosen && self.arguments.trace) {
                output.say(&trace::render(&loaded.name, &**examiner, &run, &answers));
            }
        }
        self.report.seconds += began.elapsed().as_secs_f64();
        Ok(())
    }
}
