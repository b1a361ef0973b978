//! Ctrl-C. It only sets a flag: work then winds down, so that findings are saved and children reaped.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::Context;
use crate::{Error, Result};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Turns Ctrl-C and termination signals into a request to stop.
pub fn install() -> Result<()> {
    ctrlc::set_handler(|| REQUESTED.store(true, Ordering::Relaxed)).context("cannot handle Ctrl-C")
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub fn check() -> Result<()> {
    if requested() { Err(Error::Interrupted) } else { Ok(()) }
}
