//! A report for CI systems: one suite for each subject.

use std::collections::HashMap;
use std::time::Duration;

use annotate_snippets::Renderer;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::terminal;
use crate::check::{Finding, Report};
use crate::text::{counted, printable};

/// The report as JUnit XML. Known bugs and waived findings are skipped tests, unless `deny_known`.
pub fn report(report: &Report, deny_known: bool) -> String {
    let mut xml = quick_junit::Report::new("gomap");
    xml.set_time(Duration::from_secs_f64(report.seconds));
    for (index, summary) in report.subjects.iter().enumerate() {
        // Two builds of one release share a name, and their findings are listed once.
        let is_own = |name: &str| name == summary.go && report.subjects[..index].iter().all(|other| other.go != name);
        let findings = report.findings.iter().filter(|finding| is_own(&finding.problem.subject));
        let mut tests: Vec<TestCase> = findings.map(|finding| test_of(finding, deny_known)).collect();
        if summary.passed_cases > 0 {
            let mut passed = TestCase::new("cases", TestCaseStatus::success());
            passed.set_time(Duration::from_secs_f64(summary.seconds)).set_system_out(terminal::summary(summary));
            tests.insert(0, passed);
        }
        let skipped = |(why, &count)| format!("skipped {} because {why}", counted(count, "case"));
        tests.extend(
            summary.skip_reasons.iter().map(|reason| TestCase::new(skipped(reason), TestCaseStatus::skipped())),
        );
        // A test that rejects is among the findings.
        let held = report.stats.iter().filter(|sampled| is_own(&sampled.go) && !sampled.test.rejected);
        tests.extend(
            held.map(|held| TestCase::new(format!("{} ({})", held.test.test, held.map), TestCaseStatus::success())),
        );
        xml.add_test_suite(suite(&summary.go, tests));
    }
    let test_of_error = |error: &String| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(printable(error));
        TestCase::new(printable(error.lines().next().unwrap_or_default()), status)
    };
    if !report.errors.is_empty() {
        xml.add_test_suite(suite("errors", report.errors.iter().map(test_of_error).collect()));
    }
    xml.to_string().expect("writing to a string")
}

fn test_of(finding: &Finding, deny_known: bool) -> TestCase {
    let (problem, failure) = (&finding.problem, TestCaseStatus::non_success(NonSuccessKind::Failure));
    let mut status = if finding.fails(deny_known) { failure } else { TestCaseStatus::skipped() };
    // The text quotes lines of the user's file, comments and all.
    let text = printable(&finding.render(&Renderer::plain()));
    status.set_type(problem.rule.name()).set_message(printable(&problem.message)).set_description(text);
    let cause = problem.known.map(|bug| bug.name()).or(problem.field.as_deref()).or(finding.path.as_deref());
    TestCase::new(printable(&format!("{} {}", problem.rule, cause.unwrap_or_default())), status)
}

/// Some readers keep only one test of each name, so a repeated name gets a number.
fn suite(name: &str, tests: Vec<TestCase>) -> TestSuite {
    let (mut suite, mut seen) = (TestSuite::new(name), HashMap::new());
    for mut test in tests {
        let count = seen.entry(test.name.to_string()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            test.name = format!("{} #{count}", test.name.as_str()).into();
        }
        test.set_classname(name);
        suite.add_test_case(test);
    }
    suite
}
