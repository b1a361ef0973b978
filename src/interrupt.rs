//! Ctrl-C. It only sets a flag: work then winds down, so that findings are saved and children reaped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::error::Context;
use crate::{Error, Result, console};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Turns Ctrl-C and termination signals into a request to stop. Work that has not wound down ten seconds
/// later is stuck, and the process ends; its children have been killed by then.
pub fn install() -> Result<()> {
    let stop = || {
        REQUESTED.store(true, Ordering::Relaxed);
        std::thread::sleep(Duration::from_secs(10));
        console::err("error: interrupted\n");
        std::process::exit(3);
    };
    ctrlc::set_handler(stop).context("cannot handle Ctrl-C")
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub fn check() -> Result<()> {
    if requested() { Err(Error::Interrupted) } else { Ok(()) }
}
