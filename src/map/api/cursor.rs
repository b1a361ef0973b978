//! Iteration that survives changes to the map.

use std::fmt;
use std::hash::{BuildHasher, Hash};

use super::Map;
use crate::map::Family;
use crate::map::table::Table;
use crate::map::watch::Copier;

/// A position in a map that does not borrow it, with the semantics of Go's `range`.
///
/// It starts at a random place. An entry that stays in the map is yielded exactly once, with its
/// latest value; one removed before it is reached is not yielded; one added meanwhile is yielded at
/// most once.
///
/// ```
/// let mut map = gomap::SwissMap::new();
/// map.insert(1, "one");
/// map.insert(2, "two");
/// let mut cursor = map.cursor();
/// while let Some((&key, &name)) = cursor.next(&map) {
///     if key < 10 {
///         map.remove(&key);
///         map.insert(key * 10, name);
///     }
/// }
/// assert_eq!((map.len(), map.get(&20)), (2, Some(&"two")));
/// ```
pub struct Cursor<F: Family>(pub(crate) Option<F::Cursor>);

impl<K: Eq + Clone, V: Clone, S, F: Family> Map<K, V, S, F> {
    /// Begins an iteration during which the map may change.
    ///
    /// While the cursor lives, growth clones the keys that it moves from under it. It clones a value
    /// only if the key differs from itself, as NaN does.
    pub fn cursor(&mut self) -> Cursor<F> {
        Cursor(self.table.start(Copier::cloning(), &self.policy))
    }
}

impl<F: Family> Cursor<F> {
    /// The next entry, or `None` from the end on.
    ///
    /// # Panics
    /// If the cursor has not ended and `map` is not the map that it came from.
    #[inline]
    pub fn next<'m, K: Hash + Eq, V, S: BuildHasher>(&mut self, map: &'m Map<K, V, S, F>) -> Option<(&'m K, &'m V)> {
        let entry = map.table.advance(self.0.as_mut()?, &map.policy);
        if entry.is_none() {
            self.0 = None;
        }
        entry
    }
}

impl<F: Family> fmt::Debug for Cursor<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cursor").field("ended", &self.0.is_none()).finish_non_exhaustive()
    }
}
