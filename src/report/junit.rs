//! A report for CI systems: one suite for each subject.

use std::time::Duration;

use annotate_snippets::Renderer;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Finding, Report};

/// The report as JUnit XML. Known bugs and waived findings are skipped tests, unless `deny_known`.
pub fn junit(report: &Report, deny_known: bool) -> String {
    let mut xml = quick_junit::Report::new("gomap");
    xml.set_time(Duration::from_secs_f64(report.seconds));
    for summary in &report.subjects {
        let mut suite = TestSuite::new(&summary.go);
        let findings: Vec<&Finding> =
            report.findings.iter().filter(|finding| finding.problem.subject == summary.go).collect();
        if summary.cases > 0 && !findings.iter().any(|finding| finding.fails(deny_known)) {
            let mut passed = TestCase::new("cases", TestCaseStatus::success());
            passed.set_time(Duration::from_secs_f64(summary.seconds)).set_system_out(super::terminal::summary(summary));
            suite.add_test_case(passed);
        }
        for finding in findings {
            let mut status = if finding.fails(deny_known) {
                TestCaseStatus::non_success(NonSuccessKind::Failure)
            } else {
                TestCaseStatus::skipped()
            };
            let problem = &finding.problem;
            status
                .set_type(problem.rule.name())
                .set_message(&problem.message)
                .set_description(finding.render(&Renderer::plain()));
            let cause = problem.known.map(|bug| bug.name()).or(problem.field.as_deref()).or(finding.path.as_deref());
            suite.add_test_case(TestCase::new(format!("{} {}", problem.rule, cause.unwrap_or_default()), status));
        }
        // A test that rejects is among the findings.
        for sampled in report.stats.iter().filter(|sampled| sampled.go == summary.go && !sampled.test.rejected) {
            suite.add_test_case(TestCase::new(
                format!("{} ({})", sampled.test.test, sampled.map),
                TestCaseStatus::success(),
            ));
        }
        suite.test_cases.iter_mut().for_each(|case| case.classname = Some(summary.go.as_str().into()));
        xml.add_test_suite(suite);
    }
    if !report.errors.is_empty() {
        let mut suite = TestSuite::new("errors");
        for error in &report.errors {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(error);
            suite.add_test_case(TestCase::new(error.lines().next().unwrap_or_default(), status));
        }
        xml.add_test_suite(suite);
    }
    xml.to_string().expect("writing to a string")
}
