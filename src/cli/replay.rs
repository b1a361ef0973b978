//! `gomap replay`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::arguments::Replay;
use super::output::record;
use super::target::libraries;
use crate::case::{self, Loaded, Release};
use crate::check::{Checker, Report, Status, Waivers, replay};
use crate::report::terminal::{self, Style};
use crate::report::trace;
use crate::text::printable;
use crate::{Result, interrupt};

/// The checkers for the cases that name one Go and one model.
type Checkers = HashMap<(Option<Release>, Option<Release>), Vec<Checker>>;

pub fn run(arguments: &Replay) -> Status {
    arguments.output.report(arguments.seed, |report| replay_all(arguments, report))
}

fn replay_all(arguments: &Replay, report: &mut Report) -> Result<()> {
    let Replay { paths, seed, target, output, .. } = arguments;
    let one_file = matches!(&paths[..], [only] if !only.is_dir());
    let overrides = [
        seed.map(|seed| format!(" --seed {seed}")),
        target.hash.map(|hash| format!(" --hash {hash}")),
        output.deny_known.then(|| " --deny-known".into()),
    ];
    let overrides: String = overrides.into_iter().flatten().collect();
    let (waivers, mut checkers) = (target.waivers()?, Checkers::new());
    for loaded in paths.iter().flat_map(|path| case::load_all(path)).take_while(|_| !interrupt::requested()) {
        let (findings, tests) = (report.findings.len(), report.stats.len());
        let known_in_full = output.deny_known || one_file && loaded.as_ref().is_ok_and(|loaded| !loaded.leads_up);
        let result = loaded.and_then(|loaded| replay_one(arguments, loaded, &waivers, &mut checkers, report));
        report.findings[findings..].iter_mut().for_each(|finding| finding.flags += &overrides);
        let style = Style { known_in_full, every_test: true, ..output.style() };
        output.say(&terminal::statistics(&report.stats[tests..], style));
        output.say(&terminal::findings(&report.findings[findings..], style));
        record(report, if interrupt::requested() { Ok(()) } else { result });
    }
    report.subjects.iter().for_each(|summary| output.say(&terminal::summary(summary)));
    interrupt::check().and_then(|()| report.require_answers())
}

fn replay_one(
    arguments: &Replay,
    mut loaded: Loaded,
    waivers: &Waivers,
    checkers: &mut Checkers,
    report: &mut Report,
) -> Result<()> {
    let Replay { target, output, .. } = arguments;
    loaded.case.seed = arguments.seed.unwrap_or(loaded.case.seed);
    loaded.case.hash = target.hash.or(loaded.case.hash);
    report.seed = report.seed.or(Some(loaded.case.seed));
    let checkers = match checkers.entry((loaded.case.go.filter(|_| target.go.is_empty()), loaded.case.model)) {
        Entry::Occupied(started) => started.into_mut(),
        Entry::Vacant(place) => {
            let mut started = target.checkers(Some(&loaded.case), waivers)?;
            started.extend(libraries(&started));
            place.insert(started)
        }
    };
    for checker in checkers {
        let traced = arguments.trace && !checker.settings.second_opinion;
        let detail = traced || output.json && !checker.settings.second_opinion;
        match replay(checker, &loaded, detail, report)? {
            Some((run, answers)) if traced => output.say(&trace::render(&loaded.name, checker, &run, &answers)),
            None if !checker.settings.second_opinion => {
                output.say(&printable(&format!("  skipped {} on {}\n", loaded.name, checker.name())));
            }
            _ => {}
        }
    }
    Ok(())
}
