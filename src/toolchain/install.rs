//! The three ways to fetch a Go. Each leaves a `GOROOT` in a scratch folder.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};

use duct::cmd;
use sha2::{Digest, Sha256};

use super::{Store, announce, go_in, run};
use crate::case::Version;
use crate::error::Context;
use crate::{Error, Result, console};

const OFFICIAL_ARCHIVES: &str = "https://dl.google.com/go";
/// From this release on, `GOTOOLCHAIN` can fetch a Go, and a Go can fetch others.
const FIRST_SWITCHING: Version = Version(21, 0);

type Route = fn(Version, &Path, &Store) -> Result<PathBuf>;

/// Tries each route in turn. One that is refused gets a line, and the next is tried.
pub fn fetch(version: Version, scratch: &Path, store: &Store) -> Result<PathBuf> {
    let mirror = std::env::var_os("GOMAP_GO_ARCHIVES").is_some();
    let routes: [(&str, bool, Route); 3] = [
        ("conda-forge", !mirror && which::which("micromamba").is_ok(), from_conda_forge),
        ("Go's toolchain switch", !mirror && version >= FIRST_SWITCHING, from_toolchain_switch),
        ("the official archive", true, from_archive),
    ];
    for (name, _, route) in routes.into_iter().filter(|route| route.1) {
        let spinner = announce(format!("installing Go {version} from {name}"));
        match route(version, scratch, store) {
            Ok(root) if go_in(&root).is_file() => return Ok(root),
            Ok(_) => spinner.suspend(|| console::note(&format!("{name} gave no go executable"))),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => spinner.suspend(|| console::note(&format!("{name} did not give Go {version}: {error}"))),
        }
    }
    Err(Error::Environment(format!("cannot install Go {version}; install it yourself and give --go its path")))
}

/// The spelling in Go's archive names, where the first release of an old series has no `.0`.
fn official_name(version: Version) -> String {
    if version.1 == 0 && version < FIRST_SWITCHING { format!("go1.{}", version.0) } else { format!("go{version}") }
}

fn from_conda_forge(version: Version, scratch: &Path, _: &Store) -> Result<PathBuf> {
    let create = |package: &str| {
        let prefix = scratch.join(package);
        let wanted = format!("{package}=={version}");
        run(&cmd!("micromamba", "create", "-y", "--override-channels", "-c", "conda-forge", "-p", &prefix, wanted))?;
        Ok(prefix.join("go"))
    };
    // The first needs no C compiler, but the oldest releases lack it.
    create("go-nocgo").or_else(|_: Error| create("go"))
}

fn from_toolchain_switch(version: Version, scratch: &Path, store: &Store) -> Result<PathBuf> {
    let host = store.at_hand().into_iter().find(|go| go.version() >= FIRST_SWITCHING);
    let host = host.ok_or_else(|| Error::Environment("it needs a Go that can switch, and none is at hand".into()))?;
    // The user's settings stay, because they say which proxy to ask.
    let switch = cmd!(go_in(&host.root), "env", "GOROOT")
        .dir(scratch)
        .env("GOTOOLCHAIN", official_name(version))
        .env("GOMODCACHE", scratch.join("modules"))
        .env("GOWORK", "off");
    let root = run(&["GOROOT", "GOFLAGS", "GOOS", "GOARCH", "GOEXPERIMENT"]
        .iter()
        .fold(switch, |switch, name| switch.env_remove(name)))?;
    let root = PathBuf::from(root);
    if !root.starts_with(scratch) {
        return Err(Error::Environment(format!("it answered with {}, which it did not fetch", root.display())));
    }
    Ok(root)
}

fn from_archive(version: Version, scratch: &Path, _: &Store) -> Result<PathBuf> {
    let os = if OS == "macos" { "darwin" } else { OS };
    let arch = if ARCH == "aarch64" { "arm64" } else { "amd64" };
    let name = format!("{}.{os}-{arch}.{}", official_name(version), if cfg!(windows) { "zip" } else { "tar.gz" });
    let base = std::env::var("GOMAP_GO_ARCHIVES").unwrap_or_else(|_| OFFICIAL_ARCHIVES.into());
    let download = |name: &str| {
        let (url, file) = (format!("{}/{name}", base.trim_end_matches('/')), scratch.join(name));
        run(&cmd!("curl", "-fsSL", "--connect-timeout", "30", "--speed-time", "60", "-o", &file, "--url", url))?;
        fs::read(file).context("cannot read the download")
    };
    let published = download(&format!("{name}.sha256"))?;
    let actual = hex::encode(Sha256::digest(download(&name)?));
    if !published.trim_ascii_start().starts_with(actual.as_bytes()) {
        return Err(Error::Environment(format!("{name} does not have its published SHA-256 checksum")));
    }
    // Windows has a tar that reads zip files. Git Bash puts one that does not ahead of it on PATH.
    let windows = std::env::var_os("SystemRoot").filter(|_| cfg!(windows));
    let tar = windows.map_or("tar".into(), |folder| Path::new(&folder).join("System32/tar.exe").into_os_string());
    run(&cmd!(tar, "-xf", &name).dir(scratch))?;
    Ok(scratch.join("go"))
}
