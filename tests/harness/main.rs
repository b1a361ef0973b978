//! The harness against real Go. Tests that need many Go releases, an emulator or a browser are marked
//! `ignore`, and `.ci/run` runs them too.

mod bugs;
mod command;
#[cfg(unix)]
mod faults;
mod layers;
mod outputs;
mod releases;
mod search;
mod show;
mod statistics;
mod support;
#[cfg(target_os = "linux")]
mod toolchains;
mod verdicts;
#[cfg(target_os = "linux")]
mod without_root;
