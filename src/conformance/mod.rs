//! Tests a Rust map against the rules of Go's. It needs no Go.
//!
//! Implement [`Testable`], and call [`check`] from a test or [`fuzz`] from a fuzz target.
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! use gomap::conformance::{Options, Testable};
//!
//! struct Sorted(BTreeMap<u64, String>);
//!
//! impl Testable for Sorted {
//!     type Key = u64;
//!     type Value = String;
//!
//!     fn make(_hint: usize) -> Self { Self(BTreeMap::new()) }
//!     fn set(&mut self, key: u64, value: String) { self.0.insert(key, value); }
//!     fn get(&mut self, key: &u64) -> Option<String> { self.0.get(key).cloned() }
//!     fn delete(&mut self, key: &u64) { self.0.remove(key); }
//!     fn count(&mut self) -> usize { self.0.len() }
//!     fn range(&mut self, mut visit: impl FnMut(&u64, &String)) {
//!         self.0.iter().for_each(|(key, value)| visit(key, value));
//!     }
//! }
//!
//! Options { cases: 100, ..Options::default() }.check::<Sorted>();
//! ```

mod options;

pub use options::Options;

pub use crate::case::{Buckets, Release};
pub use crate::check::{Finding, Report};
pub use crate::judge::Rule;
pub use crate::subject::rust::{Codec, Cursor, Key, Testable, Value};

/// Runs the conformance suite on `M`. See [`Options::check`].
#[track_caller]
pub fn check<M: Testable>() {
    Options::default().check::<M>();
}

/// Runs the case that a fuzzer's `bytes` stand for on `M`. See [`Options::fuzz`].
#[track_caller]
pub fn fuzz<M: Testable>(bytes: &[u8]) {
    Options::default().fuzz::<M>(bytes);
}
