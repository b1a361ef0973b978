//! Finds or installs a Go, and builds and caches its oracle.
//!
//! ```no_run
//! let go = gomap::toolchain::Store::new(false)?.get(&"1.23".parse().unwrap())?;
//! go.command(&["version"]).run().unwrap();
//! # Ok::<(), gomap::Error>(())
//! ```

mod build;
mod fingerprint;
mod install;
mod release;
mod source;
mod store;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use build::{Binary, Build};
pub use release::{Choice, Release};
pub use store::Store;

use crate::error::Context;
use crate::map::profile::{Profile, Version};
use crate::{Error, Result, console, interrupt};

/// A Go on this machine.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// Its `GOROOT`.
    pub root: PathBuf,
    pub version: Version,
    /// It builds with `GOEXPERIMENT=noswissmap`.
    pub noswiss: bool,
    pub profile: Profile,
    /// The version as Go spells it, such as `go1.21.5` or `go1.28-4f2a`.
    label: String,
    store: Store,
}

impl Toolchain {
    /// The name in reports.
    pub fn name(&self) -> String {
        format!("{}{}", self.label, if self.noswiss { "-noswiss" } else { "" })
    }

    pub fn release(&self) -> Release {
        Release { series: self.version.0, patch: Some(self.version.1), noswiss: self.noswiss }
    }

    /// The flag that chooses this Go again, if naming its release might choose another.
    pub fn flag(&self) -> String {
        let by_name = self.store.find(&self.release()).is_some_and(|go| go.root == self.root);
        let path = go_in(&self.root).display().to_string();
        if by_name { String::new() } else { format!(" --go {}", crate::report::shell_word(&path)) }
    }

    /// A `go` command of this toolchain, out of reach of the user's build settings. Those for fetching
    /// modules stay.
    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> duct::Expression {
        const KEPT: [&str; 10] = [
            "GOPROXY",
            "GONOPROXY",
            "GOPRIVATE",
            "GOSUMDB",
            "GONOSUMDB",
            "GOAUTH",
            "GOINSECURE",
            "GOMODCACHE",
            "GOPATH",
            "GOTMPDIR",
        ];
        let is_setting = |name: &str| name.starts_with("GO") && !KEPT.contains(&name);
        let inherited = std::env::vars_os().filter(|(name, _)| !name.to_str().is_some_and(is_setting));
        duct::cmd(go_in(&self.root), arguments.iter().map(AsRef::as_ref))
            .env("GOROOT", &self.root)
            .env("GOCACHE", self.store.build_cache())
            .env("GOENV", "off")
            .env("GOWORK", "off")
            .env("GOTOOLCHAIN", "local")
            .env("CGO_ENABLED", "0")
            .env("GOEXPERIMENT", if self.noswiss { "noswissmap" } else { "" })
            .env("GOARCH", std::env::var_os("GOMAP_GOARCH").unwrap_or_default())
            // The cache may lie in someone's repository.
            .env("GOFLAGS", if self.profile.stamps_builds { "-buildvcs=false" } else { "" })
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
