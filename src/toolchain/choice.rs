//! Which Go to use.

use std::collections::HashSet;
use std::path::PathBuf;
use std::str::FromStr;

use crate::case::{Release, SERIES};

/// The oldest series that exists for this platform.
pub const DEFAULT_CLASSIC: Release = if cfg!(not(target_arch = "aarch64")) || cfg!(target_os = "linux") {
    Release::OLDEST
} else {
    Release::series(if cfg!(target_os = "macos") { 16 } else { 17 })
};

/// The Swiss release to fetch when none is at hand: the newest. An install route that lacks it gives way to the next.
pub const DEFAULT_SWISS: Release = Release::series(27);

/// Every series that exists for this platform, and each `noswiss` build.
pub fn all_releases() -> Vec<Release> {
    let series = SERIES.into_iter().filter(|version| version.0 >= DEFAULT_CLASSIC.series);
    let builds =
        series.flat_map(|version| [false, true].map(|noswiss| Release { noswiss, ..Release::series(version.0) }));
    builds.filter_map(|release| release.checked().ok()).collect()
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
            Self::All => all_releases().into_iter().map(Self::Release).collect(),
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
