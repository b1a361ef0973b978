//! Builds an oracle once for each state of a toolchain.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use super::store::remove_tree;
use super::{Toolchain, announce, fingerprint, run};
use crate::emit::oracle as source;
use crate::error::Context;
use crate::map::behaviour::Clear;
use crate::map::random::Generator;
use crate::{Error, Result, console};

/// The two builds of the oracle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Build {
    /// For the pinned and observed modes.
    Inspecting,
    Plain,
}

/// A built oracle.
#[derive(Clone, Debug)]
pub struct Binary {
    pub path: PathBuf,
    pub build: Build,
}

impl Binary {
    /// The command that starts it, under the emulator that `GOMAP_EXEC` names, if any.
    pub fn command(&self) -> Command {
        let Some(emulator) = env::var_os("GOMAP_EXEC") else { return Command::new(&self.path) };
        let mut command = Command::new(emulator);
        command.arg(&self.path);
        command
    }

    fn checksum_path(&self) -> PathBuf {
        self.path.with_extension("sha256")
    }

    fn is_intact(&self) -> bool {
        checksum(&self.path)
            .is_ok_and(|actual| fs::read_to_string(self.checksum_path()).is_ok_and(|kept| kept == actual))
            && which::which(&self.path).is_ok()
    }
}

fn checksum(path: &Path) -> std::io::Result<String> {
    Ok(hex::encode(Sha256::digest(fs::read(path)?)))
}

impl Toolchain {
    /// The oracle for this toolchain as it is now, built if need be.
    pub fn oracle(&self, build: Build) -> Result<Binary> {
        let name = format!("{}-{:016x}", self.name().replace(['.', '/', '\\'], "_"), self.fingerprint(build));
        let path = self.store.folder.join("oracles").join(name + env::consts::EXE_SUFFIX);
        let binary = Binary { path, build };
        if binary.path.is_file() {
            return Ok(binary);
        }
        match self.build(&binary) {
            // An install of ours that cannot build even the plain oracle is damaged.
            Err(Error::Environment(_)) if self.root == self.store.root_for(self.version()) && self.is_damaged() => {
                console::note(&format!("the cached {} is damaged", self.name()));
                remove_tree(&self.root);
                self.store.install(self.version())?;
                self.build(&binary).map(|()| binary)
            }
            result => result.map(|()| binary),
        }
    }

    /// Whether the toolchain fails at what needs no room on the disk.
    fn is_damaged(&self) -> bool {
        let probes: [&[&str]; 3] =
            [&["list", "-deps", "fmt", "reflect"], &["tool", "compile", "-V"], &["tool", "link", "-V"]];
        probes.iter().any(|probe| matches!(run(&self.command(probe).dir(&self.root)), Err(Error::Environment(_))))
    }

    /// Builds `binary` again if it is no longer what was built. Returns whether it did.
    pub fn repair(&self, binary: &Binary) -> Result<bool> {
        let damaged = !binary.is_intact();
        if damaged {
            self.build(binary)?;
        }
        Ok(damaged)
    }

    /// The arguments of `go` that build the source in the current folder into a file named `oracle`.
    pub fn arguments(&self, build: Build) -> Vec<String> {
        let profile = &self.profile;
        let tags = [
            ("inspect", true),
            ("swiss", profile.swiss),
            ("clearseq", profile.behaviour.clear == Clear::Sequence),
            ("chacha", profile.generator == Generator::ChaCha8),
            // The hash keys have moved to `internal/runtime/maps`.
            ("mapspkg", self.release.series >= 27),
        ];
        let inspecting = build == Build::Inspecting;
        let tags: Vec<&str> = tags.iter().filter(|tag| tag.1 && inspecting).map(|tag| tag.0).collect();
        // From Go 1.23, the linker refuses `go:linkname` unless told otherwise.
        let linker = if self.release.series >= 23 && inspecting { "-w -checklinkname=0" } else { "-w" };
        vec!["build".into(), format!("-tags={}", tags.join(",")), format!("-ldflags={linker}"), "-o=oracle".into()]
    }

    /// Changes whenever the oracle's source, the way to build it, or a watched file of the toolchain does.
    fn fingerprint(&self, build: Build) -> u64 {
        let sources: Vec<&[u8]> = source::SOURCE.files().map(|file| file.contents()).collect();
        let settings = (self.arguments(build), env::var_os("GOMAP_GOARCH"), env!("CARGO_PKG_VERSION"));
        fingerprint::digest((sources, settings, fingerprint::of_toolchain(&self.root, &self.store.folder)))
    }

    fn build(&self, binary: &Binary) -> Result<()> {
        let name = binary.path.file_stem().expect("a file").display().to_string();
        self.store.exclusively(&name, |scratch| {
            if binary.is_intact() {
                return Ok(());
            }
            let kind = if binary.build == Build::Plain { "plain " } else { "" };
            let _spinner = announce(format!("building the {kind}oracle for {}", self.name()));
            source::write(scratch).context("cannot write to the cache")?;
            let command = self.command(&self.arguments(binary.build)).dir(scratch);
            match run(&command) {
                Err(Error::Environment(cause)) => {
                    Err(cause).context(format!("cannot build the {kind}oracle for {}", self.name()))
                }
                other => other,
            }?;
            let publish = || {
                fs::write(scratch.join("checksum"), checksum(&scratch.join("oracle"))?)?;
                fs::create_dir_all(self.store.folder.join("oracles"))?;
                fs::rename(scratch.join("checksum"), binary.checksum_path())?;
                fs::rename(scratch.join("oracle"), &binary.path)
            };
            publish().context("cannot write to the cache")
        })
    }
}
