//! The three judges. Each is a pure function of traces.

pub mod first_key;
pub mod lockstep;
pub mod rules;
pub mod statistics;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::Serialize;

/// What a finding breaks. docs/judges.md defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Rule {
    Lockstep,
    Len,
    Lookup,
    Missed,
    Twice,
    TwiceNew,
    Removed,
    Stale,
    Clone,
    Panic,
    Crash,
    Hang,
    RandomStart,
}

impl Rule {
    pub const ALL: [Self; 13] = [
        Self::Lockstep,
        Self::Len,
        Self::Lookup,
        Self::Missed,
        Self::Twice,
        Self::TwiceNew,
        Self::Removed,
        Self::Stale,
        Self::Clone,
        Self::Panic,
        Self::Crash,
        Self::Hang,
        Self::RandomStart,
    ];

    pub fn name(self) -> &'static str {
        const NAMES: &str =
            "lockstep len lookup missed twice twice-new removed stale clone panic crash hang random-start";
        NAMES.split(' ').nth(self as usize).expect("a name for each rule")
    }
}

impl From<Rule> for &str {
    fn from(rule: Rule) -> Self {
        rule.name()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
