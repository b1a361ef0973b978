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

mod datum;
mod machine;
mod options;
mod worker;

pub use datum::{Datum, Key, Value};
pub use options::Options;

pub use crate::subject::Buckets;

/// An iteration that outlives changes to its map. Each call gives the next entry.
pub type Cursor<M> = Box<dyn FnMut(&mut M) -> Option<(<M as Testable>::Key, <M as Testable>::Value)>>;

/// A map to test. A panic in any of these functions is a finding.
pub trait Testable: Sized + 'static {
    /// `u32`, `u64`, `String` or `f64`. As in Go, NaN must equal nothing and -0 must equal 0.
    type Key: Key;
    /// `u64` or `String`.
    type Value: Value;

    /// Removes every entry.
    const CLEAR: Option<fn(&mut Self)> = None;
    /// Makes an independent copy.
    const CLONE: Option<fn(&Self) -> Self> = None;
    /// Begins an iteration during which the map may change. Without one, it never changes during an iteration.
    const CURSOR: Option<fn(&mut Self) -> Cursor<Self>> = None;
    /// Whether the map promises that successive iterations differ in order.
    const RANDOM_ORDER: bool = false;

    /// An empty map. `hint` is the size hint of Go's `make`.
    fn make(hint: usize) -> Self;
    fn set(&mut self, key: Self::Key, value: Self::Value);
    fn get(&mut self, key: &Self::Key) -> Option<Self::Value>;
    fn delete(&mut self, key: &Self::Key);
    /// The number of entries.
    fn count(&mut self) -> usize;
    /// Calls `visit` with every entry.
    fn range(&mut self, visit: impl FnMut(&Self::Key, &Self::Value));

    /// The header of a map that means to grow as Go's classic map does.
    fn buckets(&self) -> Option<Buckets> {
        None
    }
}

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
