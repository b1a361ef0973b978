//! `gomap shrink` and `gomap export`.

use super::arguments::{Export, Shrink};
use super::output::record;
use super::target::libraries;
use crate::check::{Report, Status, shrink_file};
use crate::emit::reproducer;
use crate::report::terminal::{self, Style};
use crate::text::counted;
use crate::{Result, case, console};

pub fn run(arguments: &Shrink) -> Status {
    let mut report = Report::default();
    let result = shrink(arguments).map(|done| report = done);
    record(&mut report, result);
    if arguments.json {
        console::out(&(report.json() + "\n"));
    } else {
        report.findings.iter().for_each(|finding| console::out(&finding.source.text));
    }
    report.status(false)
}

fn shrink(Shrink { file, out, target, .. }: &Shrink) -> Result<Report> {
    let mut loaded = case::load(file)?;
    loaded.case.hash = target.hash.or(loaded.case.hash);
    let mut checkers = target.checkers(Some(&loaded.case), &target.waivers()?)?;
    checkers.extend(libraries(&checkers));
    let report = shrink_file(&mut checkers, &loaded, out)?;
    let (before, after) = (counted(loaded.case.lines.len() as u64, "operation"), report.findings[0].source.spans.len());
    console::err(&format!("shrunk from {before} to {after} in {:.1} s\n", report.seconds));
    console::err(&terminal::findings(&report.findings, Style { known_in_full: true, ..Style::default() }));
    Ok(report)
}

pub fn export(arguments: &Export) -> Result<Status> {
    let mut case = case::load(&arguments.file)?.case;
    case.go = arguments.go.or(case.go);
    console::out(&reproducer::go_program(&case));
    Ok(Status::Clean)
}
