//! Go's map in Rust, and a harness that holds it against real Go.
//!
//! [`ClassicMap`] is the bucket map of Go 1.14 to 1.23 and [`SwissMap`] the Swiss table of later
//! releases. Both have the API of [`std::collections::HashMap`], plus a [`Cursor`] that survives
//! changes to the map, as Go's `range` does.

pub mod map;

pub use map::{ClassicMap, Cursor, GoState, Map, SwissMap};

#[cfg(feature = "harness")]
pub mod case;
#[cfg(feature = "harness")]
pub mod cli;
#[cfg(feature = "harness")]
pub mod conformance;
#[cfg(feature = "harness")]
mod console;
#[cfg(feature = "harness")]
mod error;
#[cfg(feature = "harness")]
mod file;
#[cfg(feature = "harness")]
pub mod interrupt;
#[cfg(feature = "harness")]
pub mod judge;
#[cfg(feature = "harness")]
pub mod report;
#[cfg(feature = "harness")]
pub mod search;
#[cfg(feature = "harness")]
pub mod subject;
#[cfg(feature = "harness")]
mod text;
#[cfg(feature = "harness")]
pub mod toolchain;

#[cfg(feature = "harness")]
pub use error::{Error, Result};
