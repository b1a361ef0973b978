//! The known-failures file: one rule a line, perhaps marked as rare, perhaps narrowed to a key kind or a test.

use std::path::Path;

use clap::ValueEnum;

use super::promises::TESTS;
use super::{Checker, Finding, Plan, Problem, Report, SuitePart};
use crate::case::KeyKind;
use crate::judge::Rule;
use crate::{Error, Result, file};

/// A search of fewer cases says too little about a failure that it did not meet.
const TELLING_CASES: u64 = 500;

#[derive(Clone, Debug)]
struct Waiver {
    rule: Rule,
    /// A key kind, or for `random-start` a test. It becomes the problem's field.
    scope: Option<&'static str>,
    /// The failure is too rare for every run to meet it, so the waiver is never called unneeded.
    rare: bool,
    line: usize,
}

impl Waiver {
    fn covers(&self, rule: Rule, scope: Option<&str>) -> bool {
        self.rule == rule && self.scope.is_none_or(|own| Some(own) == scope)
    }
}

/// The failures that a map's owner knows of.
#[derive(Clone, Debug, Default)]
pub struct Waivers {
    /// Where they were read from.
    origin: String,
    list: Vec<Waiver>,
}

impl Waivers {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path.display().to_string(), &file::decode(path, &file::read(path)?)?)
    }

    pub fn parse(origin: String, text: &str) -> Result<Self> {
        let mut list = Vec::new();
        for (text, line) in file::lines(text.trim_start_matches('\u{feff}')).zip(1..) {
            let refuse = |word: &str, what: &str, choices: &[&str]| {
                Error::Input(format!("{origin}:{line}: `{word}` is not {what}; choose from {}", choices.join(", ")))
            };
            let text = text.split('#').next().unwrap_or_default().trim();
            let marked = text.split_once(char::is_whitespace).filter(|(first, _)| first.eq_ignore_ascii_case("rare"));
            let (rare, text) = marked.map_or((false, text), |(_, rest)| (true, rest.trim_start()));
            let (name, scope) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            if name.is_empty() {
                continue;
            }
            let names = || Rule::value_variants().iter().map(|rule| rule.name()).collect::<Vec<_>>();
            let rule = Rule::from_str(name, true).map_err(|_| refuse(name, "a rule", &names()))?;
            let (what, scopes): (_, &[&'static str]) = match rule {
                Rule::RandomStart => ("a test", &TESTS),
                Rule::Lockstep => ("a field", &["B"]),
                _ => ("a key kind", &KeyKind::NAMES[..4]),
            };
            let known = |scope| {
                scopes
                    .iter()
                    .copied()
                    .find(|known| known.eq_ignore_ascii_case(scope))
                    .ok_or_else(|| refuse(scope, what, scopes))
            };
            let scope = Some(scope.trim()).filter(|scope| !scope.is_empty()).map(known).transpose()?;
            list.push(Waiver { rule, scope, rare, line });
        }
        Ok(Self { origin, list })
    }

    pub(super) fn cover(&self, rule: Rule, scope: Option<&str>) -> bool {
        self.list.iter().any(|waiver| waiver.covers(rule, scope))
    }

    /// The name of `key`, if a waiver of `rule` is narrowed to it.
    pub(super) fn scope(&self, rule: Rule, key: KeyKind) -> Option<&'static str> {
        Some(key.name())
            .filter(|&name| self.list.iter().any(|waiver| (waiver.rule, waiver.scope) == (rule, Some(name))))
    }

    /// Adds a finding for each waiver that the run of `plan` did not need, or a note if it was too partial to tell.
    pub(super) fn audit(&self, checker: &Checker, plan: &Plan, report: &mut Report) {
        let cut_short = |finding: &Finding| finding.problem.ends_search();
        let whole = plan.shard.1 == 1 && !report.findings.iter().any(cut_short);
        let Some(summary) = report.subjects.last_mut() else { return };
        let searched = [SuitePart::Corpus, SuitePart::Generated].iter().all(|part| plan.parts.contains(part))
            && plan.operations.is_none()
            && summary.cases >= TELLING_CASES;
        for waiver @ Waiver { rule, scope, line, .. } in self.list.iter().filter(|waiver| !waiver.rare) {
            let needs = |finding: &Finding| {
                finding.problem.waived && waiver.covers(finding.problem.rule, finding.problem.field.as_deref())
            };
            if report.findings.iter().any(needs) {
                continue;
            }
            let text = scope.map_or(rule.to_string(), |scope| format!("{rule} {scope}"));
            let waiver = format!("{}:{line}: the waiver `{text}`", self.origin);
            if whole && if *rule == Rule::RandomStart { plan.parts.contains(&SuitePart::Stats) } else { searched } {
                report.findings.push(Finding::without_case(checker, Problem {
                    field: Some("unused waiver".into()),
                    notes: vec![format!(
                        "{} did not break that rule in this run; remove the line, or write `rare {text}` if it only seldom does",
                        summary.go
                    )],
                    ..Problem::new(&summary.go, *rule, format!("{waiver} is no longer needed"))
                }));
            } else {
                summary.notes.push(format!("{waiver} was not used, but this run is too partial to tell"));
            }
        }
    }
}
