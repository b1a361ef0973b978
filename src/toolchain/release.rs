//! How users name a Go.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::map::profile::{OLDEST_HERE, Profile, SERIES, Version};

/// A series such as `1.21`, a patch release such as `1.21.5`, or either with `-noswiss`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Release {
    pub series: u32,
    pub patch: Option<u32>,
    pub noswiss: bool,
}

impl Release {
    pub fn series_of(version: Version) -> Self {
        Self { series: version.0, patch: None, noswiss: false }
    }

    /// Every series that exists for this platform, and each `noswiss` build.
    pub fn all() -> Vec<Self> {
        let series = SERIES.into_iter().filter(|&version| version >= OLDEST_HERE).map(Self::series_of);
        let builds = series.flat_map(|release| [release, Self { noswiss: true, ..release }]);
        builds.filter(|release| Profile::of(release.version(), release.noswiss).is_some()).collect()
    }

    /// The version to install for this release.
    pub fn version(self) -> Version {
        let usual = SERIES.iter().find(|version| version.0 == self.series).map_or(0, |version| version.1);
        Version(self.series, self.patch.unwrap_or(usual))
    }

    pub fn profile(self) -> Profile {
        Profile::of(self.version(), self.noswiss).expect("a parsed release has a profile")
    }

    pub(super) fn accepts(self, version: Version) -> bool {
        version.0 == self.series && self.patch.is_none_or(|patch| patch == version.1)
    }
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase();
        let number = lower.trim_start_matches("go").trim_start_matches('v');
        let (number, noswiss) = number.strip_suffix("-noswiss").map_or((number, false), |number| (number, true));
        let parts: Option<Vec<u32>> = number.split('.').map(|part| part.parse().ok()).collect();
        let release = match parts.as_deref() {
            Some(&[1, series]) => Self { series, patch: None, noswiss },
            Some(&[1, series, patch]) => Self { series, patch: Some(patch), noswiss },
            _ => return Err("expected a Go release such as 1.14, 1.21.5 or 1.25-noswiss".into()),
        };
        match Profile::of(release.version(), noswiss) {
            Some(_) => Ok(release),
            None if noswiss => Err("only Go 1.24 and 1.25 have a noswiss build".into()),
            None => Err(format!("the oldest Go that gomap knows is 1.{}", SERIES[0].0)),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let patch = self.patch.map(|patch| format!(".{patch}")).unwrap_or_default();
        write!(f, "1.{}{patch}{}", self.series, if self.noswiss { "-noswiss" } else { "" })
    }
}

/// The argument of `--go`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    Release(Release),
    All,
    /// A `go` executable, or its `GOROOT`.
    Path(PathBuf),
}

impl Choice {
    /// `choices` with each release of `all` by itself, and none twice.
    pub fn spelled_out(choices: &[Self]) -> Vec<Self> {
        let mut seen = HashSet::new();
        let each = choices.iter().flat_map(|choice| match choice {
            Self::All => Release::all().into_iter().map(Self::Release).collect(),
            one => vec![one.clone()],
        });
        each.filter(|choice| seen.insert(choice.clone())).collect()
    }
}

impl FromStr for Choice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("all") {
            Ok(Self::All)
        } else if text == "go" || text.contains(std::path::is_separator) {
            Ok(Self::Path(text.into()))
        } else {
            text.parse().map(Self::Release).map_err(|cause| format!("{cause}; `all` and the path of a go work too"))
        }
    }
}
