//! The templates of the HTML pages, and the page of a `check` or `replay`.

use annotate_snippets::Renderer;
use indicatif::HumanCount;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use super::terminal;
use crate::check::{Finding, Report, Sampled, Status, Summary};
use crate::judge::statistics::{ALPHA, Bar};
use crate::text::printable;

/// Those whose names end in `.html` escape every value.
const TEMPLATES: [(&str, &str); 6] = [
    ("base.html", include_str!("html/base.html")),
    ("report.html", include_str!("html/report.html")),
    ("report.css", include_str!("html/report.css")),
    ("show/page.html", include_str!("show/page.html")),
    ("show/page.css", include_str!("show/page.css")),
    ("show/script", include_str!("show/page.js")),
];

pub(super) fn render(name: &str, values: Value) -> String {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.expect("the default delimiters"));
    environment.add_filter("commas", |count: u64| HumanCount(count).to_string());
    for (name, source) in TEMPLATES {
        environment.add_template(name, source).expect("a valid template");
    }
    environment.get_template(name).and_then(|template| template.render(values)).expect("a valid template")
}

/// The findings, how far each subject was checked, and a chart of each statistical test.
pub fn report(report: &Report, deny_known: bool) -> String {
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    findings.sort_by_key(|finding| !finding.fails(deny_known));
    let finding = |finding: &&Finding| {
        context! {
            fails => finding.fails(deny_known),
            rule => finding.problem.rule.name(),
            known => finding.problem.known.map(|_| finding.problem.excuse()),
            message => printable(&finding.problem.message),
            text => finding.render(&Renderer::plain()),
        }
    };
    let subject = |summary: &Summary| context! { go => printable(&summary.go), ..Value::from(Serde(summary)) };
    let charts = |tests: &[Sampled]| {
        let rejected = tests.iter().filter(|sampled| sampled.test.rejected).count();
        context! { go => printable(&tests[0].go), rejected, tests => tests.iter().map(chart).collect::<Vec<_>>() }
    };
    let values = context! {
        conclusion => terminal::conclusion(report, deny_known).trim_end(),
        passed => report.status(deny_known) == Status::Clean,
        seed => report.seed,
        errors => report.errors.iter().map(|error| printable(error)).collect::<Vec<_>>(),
        findings => findings.iter().map(finding).collect::<Vec<_>>(),
        subjects => report.subjects.iter().map(subject).collect::<Vec<_>>(),
        statistics => report.stats.chunk_by(|one, next| one.go == next.go).map(charts).collect::<Vec<_>>(),
        alpha => format!("{ALPHA:e}"),
    };
    render("report.html", values)
}

/// Heights are percentages of the tallest bar. With 100,000 samples every fair bar looks level with its
/// expectation, so each also gets its deviation, in units of the square root of the expected count.
fn chart(sampled: &Sampled) -> Value {
    let test = &sampled.test;
    let top = test.histogram.iter().map(|bar| bar.observed.max(bar.expected)).fold(1.0, f64::max);
    let tenths = |number: f64| (number * 10.0).round() / 10.0;
    let bar = |&Bar { observed, expected }: &Bar| {
        context! {
            observed => observed as u64,
            expected => tenths(expected),
            height => tenths(100.0 * observed / top),
            level => tenths(100.0 * expected / top),
            deviation => tenths(((observed - expected) / expected.max(f64::MIN_POSITIVE).sqrt()).clamp(-5.0, 5.0)),
        }
    };
    let (statistic, p) = terminal::figures(test);
    let bars: Vec<Value> = test.histogram.iter().map(bar).collect();
    context! { map => &sampled.map, statistic, p, bars, top => top.round() as u64, ..Value::from(Serde(test)) }
}
