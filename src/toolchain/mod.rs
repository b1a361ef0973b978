//! Finds or installs a Go, and builds and caches its oracle.

mod build;
mod choice;
mod fingerprint;
mod install;
mod store;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use build::{Binary, Build};
pub use choice::{Choice, DEFAULT_CLASSIC, DEFAULT_SWISS, all_releases};
pub use store::Store;

use crate::case::{Release, Version};
use crate::error::Context;
use crate::twin::Profile;
use crate::{Error, Result, console, interrupt};

/// A Go on this machine.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// Its `GOROOT`.
    pub root: PathBuf,
    pub release: Release,
    pub profile: Profile,
    /// It is newer than any release that gomap knows, or a development build, so its profile is a guess.
    pub guessed: bool,
    /// The version as Go spells it, such as `go1.21.5` or `go1.28-4f2a`.
    label: String,
    store: Store,
}

impl Toolchain {
    /// The name in reports.
    pub fn name(&self) -> String {
        format!("{}{}", self.label, if self.release.noswiss { "-noswiss" } else { "" })
    }

    fn version(&self) -> Version {
        self.release.version()
    }

    /// The path of its `go`, if naming its release might choose another.
    pub fn path_if_ambiguous(&self) -> Option<PathBuf> {
        self.store.find(&self.release).is_none_or(|go| go.root != self.root).then(|| go_in(&self.root))
    }

    /// A `go` command of this toolchain, out of reach of the user's build settings. Those for fetching
    /// modules stay.
    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> duct::Expression {
        const KEPT: &str = "GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOAUTH GOINSECURE GOMODCACHE GOPATH GOTMPDIR";
        let is_setting = |name: &str| name.starts_with("GO") && KEPT.split(' ').all(|kept| kept != name);
        let inherited = std::env::vars_os().filter(|(name, _)| !name.to_str().is_some_and(is_setting));
        duct::cmd(go_in(&self.root), arguments.iter().map(AsRef::as_ref))
            .env("GOROOT", &self.root)
            .env("GOCACHE", self.store.build_cache())
            .env("GOENV", "off")
            .env("GOWORK", "off")
            .env("GOTOOLCHAIN", "local")
            .env("CGO_ENABLED", "0")
            .env("GOEXPERIMENT", if self.release.noswiss { "noswissmap" } else { "" })
            .env("GOARCH", std::env::var_os("GOMAP_GOARCH").unwrap_or_default())
            // The cache may lie in someone's repository, which a build asks about from Go 1.18 on.
            .env("GOFLAGS", if self.release.series >= 18 { "-buildvcs=false" } else { "" })
            .full_env(inherited)
    }
}

fn go_in(root: &Path) -> PathBuf {
    root.join("bin").join(format!("go{}", std::env::consts::EXE_SUFFIX))
}

/// Runs a tool to its end or to an interrupt, and returns what it printed. An error holds that too.
fn run(command: &duct::Expression) -> Result<String> {
    let running =
        command.stdin_null().stdout_capture().stderr_capture().unchecked().start().context("cannot start it")?;
    let output = loop {
        if let Some(output) = running.wait_timeout(Duration::from_millis(50)).context("cannot wait for it")? {
            break output;
        }
        if interrupt::requested() {
            running.kill().context("cannot stop it")?;
            return Err(Error::Interrupted);
        }
    };
    interrupt::check()?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<&str> = errors.lines().map(str::trim).filter(|line| !line.is_empty()).take(6).collect();
    Err(Error::Environment(format!("{} ({})", lines.join("; "), output.status)))
}

/// Shows a spinner on a terminal, and a plain line elsewhere, until it is dropped.
fn announce(message: String) -> indicatif::ProgressBar {
    let spinner = indicatif::ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
    if spinner.is_hidden() {
        console::err(&format!("{message}\n"));
    }
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner.with_message(message)
}
