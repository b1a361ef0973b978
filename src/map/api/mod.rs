//! The map as library users see it.

mod access;
mod capacity;
mod cursor;
mod entry;
mod extract;
mod iter;
#[cfg(feature = "serde")]
mod serde;
mod traits;

pub use cursor::Cursor;
pub use entry::{Entry, OccupiedEntry, VacantEntry};
pub use extract::{Drain, ExtractIf, IntoIter, IntoKeys, IntoValues};
pub use iter::{Iter, IterMut, Keys, Values, ValuesMut};

use super::policy::Library;
use super::table::Table;
use super::{Classic, Family, GoState, Swiss};

/// Go's bucket map, as in Go 1.14 to 1.23, with Go's bugs fixed. Its methods are those of [`Map`].
pub type ClassicMap<K, V, S = GoState> = Map<K, V, S, Classic>;

/// Go's Swiss map, as in Go 1.24 and later, with Go's bugs fixed. Its methods are those of [`Map`].
pub type SwissMap<K, V, S = GoState> = Map<K, V, S, Swiss>;

/// A hash map with the algorithms of one family of Go maps. Use it as [`ClassicMap`] or [`SwissMap`].
///
/// ```
/// let mut stock = gomap::SwissMap::new();
/// stock.insert("bolts".to_owned(), 40);
/// *stock.entry("nuts".to_owned()).or_default() += 25;
/// assert_eq!(stock["nuts"], 25);
/// assert_eq!(stock.values().sum::<i32>(), 65);
/// ```
///
/// The map crosses threads only if its keys, values and hasher can:
///
/// ```compile_fail,E0277
/// let map = gomap::SwissMap::from([(1, std::rc::Rc::new(2))]);
/// std::thread::spawn(move || map.len());
/// ```
pub struct Map<K, V, S, F: Family> {
    pub(crate) table: F::Table<K, V>,
    pub(crate) policy: Library<S>,
}

impl<K, V, F: Family> Map<K, V, GoState, F> {
    /// An empty map with a random seed. It allocates nothing.
    #[inline]
    #[must_use]
    pub fn new() -> Self {
        Self::with_hasher(GoState::new())
    }

    /// An empty map with a random seed and room for `capacity` entries, as Go's `make(map[K]V, capacity)`.
    ///
    /// ```
    /// let map = gomap::ClassicMap::<u32, u32>::with_capacity(100);
    /// assert_eq!(map.capacity(), 104);
    /// ```
    #[inline]
    #[must_use]
    pub fn with_capacity(capacity: usize) -> Self {
        Self::with_capacity_and_hasher(capacity, GoState::new())
    }
}

impl<K, V, S, F: Family> Map<K, V, S, F> {
    /// An empty map with the given hasher. It allocates nothing.
    ///
    /// ```
    /// let mut map = gomap::SwissMap::with_hasher(std::hash::RandomState::new());
    /// assert_eq!(map.insert('a', 1), None);
    /// ```
    #[inline]
    pub fn with_hasher(hasher: S) -> Self {
        let policy = Library(hasher);
        Self { table: Table::make(0, &policy), policy }
    }

    /// An empty map with the given hasher and room for `capacity` entries.
    #[inline]
    pub fn with_capacity_and_hasher(capacity: usize, hasher: S) -> Self {
        Self { table: Self::table_for(capacity), policy: Library(hasher) }
    }

    /// The map's hasher.
    pub fn hasher(&self) -> &S {
        &self.policy.0
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether the map has no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes every entry and keeps the memory. Cursors end.
    #[inline]
    pub fn clear(&mut self) {
        self.table.clear(&self.policy);
    }
}
