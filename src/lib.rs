//! Go's map in Rust, and a harness that holds it against real Go.
//!
//! [`ClassicMap`] is the bucket map of Go 1.14 to 1.23 and [`SwissMap`] the Swiss table of later
//! releases. Both have the API of [`std::collections::HashMap`], plus a [`Cursor`] that survives
//! changes to the map, as Go's `range` does.

pub mod map;

pub use map::{ClassicMap, Cursor, GoState, Map, SwissMap};

#[cfg(feature = "harness")]
mod case;
#[cfg(feature = "harness")]
mod check;
#[cfg(feature = "harness")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "harness")]
pub mod conformance;
#[cfg(feature = "harness")]
mod console;
#[cfg(feature = "harness")]
mod emit;
#[cfg(feature = "harness")]
mod error;
#[cfg(feature = "harness")]
mod file;
#[cfg(feature = "harness")]
#[doc(hidden)]
pub mod fuzz;
#[cfg(feature = "harness")]
mod generate;
#[cfg(feature = "harness")]
mod interrupt;
#[cfg(feature = "harness")]
mod judge;
#[cfg(feature = "harness")]
mod report;
#[cfg(feature = "harness")]
mod subject;
#[cfg(feature = "harness")]
mod text;
#[cfg(feature = "harness")]
mod toolchain;
#[cfg(feature = "harness")]
mod twin;
#[cfg(feature = "harness")]
mod view;

#[cfg(feature = "harness")]
pub use error::{Error, Result};

/// For this repository's benchmarks, fuzz targets and tests of the command. Any release may change it.
#[cfg(feature = "harness")]
#[doc(hidden)]
pub mod internals {
    pub use crate::case::{Action, KeyKind, Loaded, Program, ValueKind, bytes, corpus, parse};
    pub use crate::emit::oracle::write as write_oracle_source;
    pub use crate::generate::{Recipe, generate};
    pub use crate::subject::{Oracle, Pace, Subject};
    pub use crate::toolchain::{Build, Store, Toolchain, all_releases};
    pub use crate::twin::known_bugs::fixed_in;
}
