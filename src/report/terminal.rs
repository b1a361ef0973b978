//! A report for people.

use std::collections::BTreeMap;
use std::fmt::Write;

use annotate_snippets::Renderer;
use indicatif::HumanCount;

use crate::check::{Finding, Report, Sampled, Status, Summary};
use crate::judge::statistics::Test;
use crate::text::counted;

/// How much a report says.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub colour: bool,
    /// Known Go bugs get a full report, and not one line.
    pub known_in_full: bool,
    /// Every statistical test gets its line, and not only those that reject.
    pub every_test: bool,
}

pub fn findings(findings: &[Finding], style: Style) -> String {
    let renderer = if style.colour { Renderer::styled() } else { Renderer::plain() };
    let text = |finding: &Finding| {
        if finding.fails(style.known_in_full) {
            format!("\n{}\n\n", finding.render(&renderer))
        } else {
            format!("  {}\n", finding.brief())
        }
    };
    findings.iter().map(text).collect()
}

pub fn summary(summary: &Summary) -> String {
    let Summary { go, cases, ops, seconds, skipped_cases, skipped_ops, .. } = summary;
    let judges = if summary.lockstep { "lockstep and rules" } else { "rules" };
    let mut text = format!("{go}:");
    let failed = summary.failed_cases + summary.failed_once_cases;
    if summary.passed_cases + failed + skipped_cases > 0 {
        text +=
            &format!(" {}, {} in {seconds:.1} s under {judges}", counted(*cases, "case"), counted(*ops, "operation"));
    }
    if failed > 0 {
        text += &format!("; {} failed", counted(failed, "case"));
    }
    let skipped = [(*skipped_cases, "case"), (*skipped_ops, "operation")];
    let skipped: Vec<String> = skipped.iter().filter(|part| part.0 > 0).map(|part| counted(part.0, part.1)).collect();
    if !skipped.is_empty() {
        text += &format!("; skipped {} that it cannot run", skipped.join(" and "));
    }
    let list = |name: &str, counts: &BTreeMap<&str, u64>, show: &dyn Fn(u64) -> String| {
        let mut counts: Vec<_> = counts.iter().collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let items: Vec<String> = counts.into_iter().map(|(name, &count)| format!("{name} {}", show(count))).collect();
        items
            .chunks(if name == "mix" { 11 } else { 4 })
            .enumerate()
            .map(|(row, items)| format!("\n  {:8} {}", if row == 0 { name } else { "" }, items.join(", ")))
            .collect::<String>()
    };
    if *cases > 0 && !summary.states.is_empty() {
        text += &list("mix", &summary.mix.by_name(), &|count| format!("{:.1}%", 100.0 * count as f64 / *ops as f64));
        text += &list("reached", &summary.states, &|count| HumanCount(count).to_string());
    }
    let reasons =
        summary.skip_reasons.iter().map(|(why, &count)| format!("skipped {} because {why}", counted(count, "case")));
    reasons.chain(summary.notes.iter().cloned()).fold(text, |text, note| format!("{text}\n  note: {note}")) + "\n"
}

pub fn statistics(tests: &[Sampled], style: Style) -> String {
    let mut text = String::new();
    let Some(least) = tests.iter().map(|sampled| sampled.test.p).min_by(f64::total_cmp) else { return text };
    for Sampled { map, test, .. } in tests.iter().filter(|sampled| style.every_test || sampled.test.rejected) {
        let most = test.histogram.iter().map(|bar| bar.observed).fold(1.0, f64::max);
        let bars: String = test
            .histogram
            .iter()
            .map(|bar| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(7.0 * bar.observed / most).round() as usize])
            .collect();
        let (statistic, p) = figures(test);
        let verdict = if test.rejected { "REJECTED: it is not true that" } else { "holds:" };
        writeln!(
            text,
            "  {:17} {map:21} n = {:<6} {statistic:17} p = {p:6} {verdict} {}  {bars}",
            test.test, test.samples, test.hypothesis
        )
        .expect("writing to a string");
    }
    let rejected = tests.iter().filter(|sampled| sampled.test.rejected).count();
    text + &format!(
        "  {}, {rejected} rejected; the least p is {least:.2e}\n",
        counted(tests.len() as u64, "statistical test")
    )
}

/// A test's statistic and its p-value.
pub(super) fn figures(test: &Test) -> (String, String) {
    let statistic = match test.degrees {
        Some(degrees) => format!("χ²({degrees}) = {:.1}", test.statistic.min(1e12)),
        None => format!("{} repeats", test.statistic),
    };
    let p = if test.p < 0.001 { format!("{:.0e}", test.p) } else { format!("{:.3}", test.p) };
    (statistic, p)
}

/// The last line.
pub fn conclusion(report: &Report, deny_known: bool) -> String {
    let failing = report.findings.iter().filter(|finding| finding.fails(deny_known)).count() as u64;
    let excused = report.findings.len() as u64 - failing;
    let verdict = match report.status(deny_known) {
        Status::Clean => "ok",
        Status::Finding => "FAILED",
        Status::BadInput | Status::CouldNotRun => "INCOMPLETE",
    };
    let mut parts = vec![counted(report.cases, "case"), counted(report.ops, "operation"), counted(failing, "finding")];
    parts.extend((excused > 0).then(|| format!("{excused} known or waived")));
    parts.extend((!report.errors.is_empty()).then(|| counted(report.errors.len() as u64, "error")));
    format!("{verdict}: {} in {:.1} s\n", parts.join(", "), report.seconds)
}
