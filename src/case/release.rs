//! How Go releases are named.

use std::fmt;
use std::str::FromStr;

/// A Go version: `Version(21, 5)` is go1.21.5.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32, pub u32);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}.{}", self.0, self.1)
    }
}

/// The patch release that stands for each series, oldest first.
pub const SERIES: [Version; 14] = [
    Version(14, 14),
    Version(15, 11),
    Version(16, 10),
    Version(17, 8),
    Version(18, 5),
    Version(19, 9),
    Version(20, 14),
    Version(21, 13),
    Version(22, 12),
    Version(23, 12),
    Version(24, 13),
    Version(25, 10),
    Version(26, 3),
    Version(27, 3),
];

/// A series such as `1.21`, a patch release such as `1.21.5`, or either with `-noswiss`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Release {
    pub series: u32,
    pub patch: Option<u32>,
    /// The build with `GOEXPERIMENT=noswissmap`.
    pub noswiss: bool,
}

impl Release {
    pub const OLDEST: Self = Self::series(SERIES[0].0);
    pub const NEWEST: Self = Self::series(SERIES[SERIES.len() - 1].0);

    pub const fn series(series: u32) -> Self {
        Self { series, patch: None, noswiss: false }
    }

    /// The version that it stands for.
    pub fn version(self) -> Version {
        let usual = SERIES.iter().find(|version| version.0 == self.series).map_or(0, |version| version.1);
        Version(self.series, self.patch.unwrap_or(usual))
    }

    /// The release itself, unless gomap knows no such Go.
    pub fn checked(self) -> Result<Self, String> {
        if self.series < Self::OLDEST.series {
            Err(format!("the oldest Go that gomap knows is {}", Self::OLDEST))
        } else if self.noswiss && !(24..=25).contains(&self.series) {
            Err("only Go 1.24 and 1.25 have a noswiss build".into())
        } else {
            Ok(self)
        }
    }
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase();
        let number = lower.trim_start_matches("go").trim_start_matches('v');
        let (number, noswiss) = number.strip_suffix("-noswiss").map_or((number, false), |number| (number, true));
        let parts: Option<Vec<u32>> = number.split('.').map(|part| part.parse().ok()).collect();
        match parts.as_deref() {
            Some(&[1, series]) => Self { series, patch: None, noswiss }.checked(),
            Some(&[1, series, patch]) => Self { series, patch: Some(patch), noswiss }.checked(),
            _ => Err("expected a Go release such as 1.14, 1.21.5 or 1.25-noswiss".into()),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let patch = self.patch.map(|patch| format!(".{patch}")).unwrap_or_default();
        write!(f, "1.{}{patch}{}", self.series, if self.noswiss { "-noswiss" } else { "" })
    }
}
