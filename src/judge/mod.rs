//! The three judges. Each is a pure function of traces.

pub mod first_key;
pub mod lockstep;
pub mod rules;
pub mod statistics;
#[cfg(test)]
mod tests;

use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

/// What a finding breaks. docs/judges.md defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Default, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    #[default]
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
    pub fn name(self) -> &'static str {
        const NAMES: &str =
            "lockstep len lookup missed twice twice-new removed stale clone panic crash hang random-start";
        NAMES.split(' ').nth(self as usize).expect("a name for each rule")
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
