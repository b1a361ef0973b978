//! The trait through which users hand in a Rust map. They know it as `gomap::conformance::Testable`.

use super::{Key, Value};
use crate::case::Buckets;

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
