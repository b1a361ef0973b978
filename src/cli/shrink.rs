//! `gomap shrink` and `gomap export`.

use std::time::Instant;

use super::arguments::{Export, Shrink};
use super::{CLEAN, FINDING, print};
use crate::case;
use crate::report::terminal::{self, Style};
use crate::report::{Finding, Report, export};
use crate::search::{retries, shrink};
use crate::{Error, Result};

pub fn run(arguments: &Shrink) -> Result<u8> {
    let mut loaded = case::load(&arguments.file)?;
    loaded.case.hash = arguments.target.hash.or(loaded.case.hash);
    let mut examiners = arguments.target.examiners(Some(&loaded.case))?;
    examiners.extend(arguments.target.libraries(&examiners));
    let began = Instant::now();
    let mut problems = Vec::new();
    for (index, examiner) in examiners.iter_mut().enumerate().filter(|(_, examiner)| examiner.accepts(&loaded.case)) {
        if problems.iter().all(|(_, problem): &(usize, crate::search::Problem)| problem.known.is_some()) {
            let run = examiner.prepare(&loaded.case)?;
            let tries = 4 * retries(&run);
            problems.extend(examiner.problems(&run, tries)?.into_iter().map(|problem| (index, problem)));
        }
    }
    // A new problem matters more than a known one.
    let is_old = |(index, problem): &(usize, crate::search::Problem)| {
        problem.known.is_some() || examiners[*index].waives(problem)
    };
    let Some((index, problem)) = problems.into_iter().min_by_key(is_old) else {
        let names: Vec<String> = examiners.iter().map(|examiner| examiner.name()).collect();
        return Err(Error::Input(format!(
            "{} passes on {}, so there is nothing to shrink",
            loaded.name,
            names.join(", ")
        )));
    };
    let (case, problem) = shrink(&mut *examiners[index], &loaded.case, &problem)?;
    let seconds = began.elapsed().as_secs_f64();
    let finding = Finding::save(&*examiners[index], case, problem, &arguments.out, seconds);
    let before = terminal::counted(loaded.case.lines.len() as u64, "operation");
    eprintln!("shrunk from {before} to {} in {seconds:.1} s", finding.source.spans.len());
    let report = Report { cases: 1, seconds, findings: vec![finding], ..Report::default() };
    eprint!("{}", terminal::findings(&report.findings, Style { known_in_full: true, ..Style::default() }));
    print(&if arguments.json { report.json() + "\n" } else { report.findings[0].source.text.clone() });
    Ok(if report.fails(false) { FINDING } else { CLEAN })
}

pub fn export(arguments: &Export) -> Result<u8> {
    let mut case = case::load(&arguments.file)?.case;
    case.go = arguments.go.or(case.go);
    print(&export::go_program(&case));
    Ok(CLEAN)
}
