//! Taking entries out in storage order.
//!
//! Each entry is erased as it is yielded, so the map is whole at every step and a leaked iterator does no harm.

use std::fmt::{self, Debug};
use std::iter::FusedIterator;

use super::Map;
use crate::map::Family;
use crate::map::policy::UNHASHED;
use crate::map::storage::{BLOCK, BitMask, Entries, WIDTH};
use crate::map::table::{Position, Table};

/// A walk over the full slots that does not borrow the table. Only slots already visited may be erased.
struct Sweep {
    full: BitMask,
    part: usize,
    /// The group after the block that `full` describes.
    next_group: usize,
    left: usize,
}

impl Sweep {
    fn new(len: usize) -> Self {
        Self { full: BitMask::default(), part: 0, next_group: 0, left: len }
    }

    #[inline(always)]
    fn next<K, V, F: Family>(&mut self, table: &F::Table<K, V>) -> Option<Position> {
        self.left = self.left.checked_sub(1)?;
        loop {
            if let Some(offset) = self.full.next() {
                return Some(Position { part: self.part, slot: (self.next_group - BLOCK) * WIDTH + offset });
            }
            let groups = table.part(self.part)?;
            if self.next_group < groups.len() {
                self.full = groups.block(self.next_group);
                self.next_group += BLOCK;
            } else {
                (self.part, self.next_group) = (self.part + 1, 0);
            }
        }
    }

    #[inline(always)]
    fn take<K, V, F: Family>(&mut self, table: &mut F::Table<K, V>) -> Option<(K, V)> {
        self.next::<K, V, F>(table).map(|at| table.erase(at, UNHASHED))
    }
}

/// The entries of a map that it has given up. From [`Map::into_iter`].
pub struct IntoIter<K, V, F: Family> {
    table: F::Table<K, V>,
    sweep: Sweep,
}

/// The keys of a map that it has given up. From [`Map::into_keys`].
pub struct IntoKeys<K, V, F: Family>(IntoIter<K, V, F>);

/// The values of a map that it has given up. From [`Map::into_values`].
pub struct IntoValues<K, V, F: Family>(IntoIter<K, V, F>);

/// Empties a map. From [`Map::drain`].
pub struct Drain<'a, K, V, F: Family> {
    table: &'a mut F::Table<K, V>,
    sweep: Sweep,
}

/// Removes the entries that a predicate picks. From [`Map::extract_if`].
#[must_use = "it removes entries only as it is advanced; see `retain`"]
pub struct ExtractIf<'a, K, V, P, F: Family> {
    table: &'a mut F::Table<K, V>,
    sweep: Sweep,
    picks: P,
}

impl<K, V, S, F: Family> Map<K, V, S, F> {
    /// Takes out every entry and keeps the memory. Dropping the iterator drops what it has not yielded.
    ///
    /// ```
    /// let mut map = gomap::SwissMap::from([(1, 'a'), (2, 'b')]);
    /// assert_eq!(map.drain().take(1).count(), 1);
    /// assert!(map.is_empty());
    /// ```
    pub fn drain(&mut self) -> Drain<'_, K, V, F> {
        Drain { sweep: Sweep::new(self.len()), table: &mut self.table }
    }

    /// Takes out the entries for which `picks` is true. Those that the iterator does not reach stay.
    ///
    /// ```
    /// let mut map: gomap::ClassicMap<_, _> = (0..10).zip('a'..).collect();
    /// let odd: gomap::ClassicMap<_, _> = map.extract_if(|key, _| key % 2 == 1).collect();
    /// assert_eq!((map.len(), odd[&1]), (5, 'b'));
    /// ```
    pub fn extract_if<P: FnMut(&K, &mut V) -> bool>(&mut self, picks: P) -> ExtractIf<'_, K, V, P, F> {
        ExtractIf { sweep: Sweep::new(self.len()), table: &mut self.table, picks }
    }

    /// Removes the entries for which `keeps` is false.
    pub fn retain(&mut self, mut keeps: impl FnMut(&K, &mut V) -> bool) {
        self.extract_if(|key, value| !keeps(key, value)).for_each(drop);
    }

    /// Every key, by value.
    pub fn into_keys(self) -> IntoKeys<K, V, F> {
        IntoKeys(self.into_iter())
    }

    /// Every value, by value.
    pub fn into_values(self) -> IntoValues<K, V, F> {
        IntoValues(self.into_iter())
    }
}

impl<K, V, S, F: Family> IntoIterator for Map<K, V, S, F> {
    type Item = (K, V);
    type IntoIter = IntoIter<K, V, F>;

    fn into_iter(self) -> Self::IntoIter {
        IntoIter::new(self.table)
    }
}

impl<K, V, F: Family> IntoIter<K, V, F> {
    pub(super) fn new(table: F::Table<K, V>) -> Self {
        Self { sweep: Sweep::new(table.len()), table }
    }

    fn rest(&self) -> Entries<'_, (K, V), F> {
        self.table.parts().entries(self.table.len())
    }
}

impl<K, V, F: Family> Iterator for IntoIter<K, V, F> {
    type Item = (K, V);

    #[inline]
    fn next(&mut self) -> Option<(K, V)> {
        self.sweep.take::<K, V, F>(&mut self.table)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.sweep.left, Some(self.sweep.left))
    }
}

impl<K, V, F: Family> Iterator for IntoKeys<K, V, F> {
    type Item = K;

    #[inline]
    fn next(&mut self) -> Option<K> {
        let (key, value) = self.0.next()?;
        drop(value);
        Some(key)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<K, V, F: Family> Iterator for IntoValues<K, V, F> {
    type Item = V;

    #[inline]
    fn next(&mut self) -> Option<V> {
        let (key, value) = self.0.next()?;
        drop(key);
        Some(value)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<K, V, F: Family> Iterator for Drain<'_, K, V, F> {
    type Item = (K, V);

    #[inline]
    fn next(&mut self) -> Option<(K, V)> {
        self.sweep.take::<K, V, F>(self.table)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.sweep.left, Some(self.sweep.left))
    }
}

impl<K, V, F: Family> Drop for Drain<'_, K, V, F> {
    fn drop(&mut self) {
        self.table.clear(UNHASHED);
    }
}

impl<K, V, P: FnMut(&K, &mut V) -> bool, F: Family> Iterator for ExtractIf<'_, K, V, P, F> {
    type Item = (K, V);

    #[inline]
    fn next(&mut self) -> Option<(K, V)> {
        loop {
            let at = self.sweep.next::<K, V, F>(self.table)?;
            let (key, value) = self.table.entry_mut(at);
            if (self.picks)(key, value) {
                return Some(self.table.erase(at, UNHASHED));
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.sweep.left))
    }
}

impl<K, V, F: Family> ExactSizeIterator for IntoIter<K, V, F> {}
impl<K, V, F: Family> ExactSizeIterator for IntoKeys<K, V, F> {}
impl<K, V, F: Family> ExactSizeIterator for IntoValues<K, V, F> {}
impl<K, V, F: Family> ExactSizeIterator for Drain<'_, K, V, F> {}

impl<K, V, F: Family> FusedIterator for IntoIter<K, V, F> {}
impl<K, V, F: Family> FusedIterator for IntoKeys<K, V, F> {}
impl<K, V, F: Family> FusedIterator for IntoValues<K, V, F> {}
impl<K, V, F: Family> FusedIterator for Drain<'_, K, V, F> {}
impl<K, V, P: FnMut(&K, &mut V) -> bool, F: Family> FusedIterator for ExtractIf<'_, K, V, P, F> {}

impl<K, V, F: Family> Default for IntoIter<K, V, F> {
    fn default() -> Self {
        Self::new(Table::make(0, UNHASHED))
    }
}

impl<K, V, F: Family> Default for IntoKeys<K, V, F> {
    fn default() -> Self {
        Self(IntoIter::default())
    }
}

impl<K, V, F: Family> Default for IntoValues<K, V, F> {
    fn default() -> Self {
        Self(IntoIter::default())
    }
}

impl<K: Debug, V: Debug, F: Family> Debug for IntoIter<K, V, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.rest()).finish()
    }
}

impl<K: Debug, V, F: Family> Debug for IntoKeys<K, V, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.rest().map(|(key, _)| key)).finish()
    }
}

impl<K, V: Debug, F: Family> Debug for IntoValues<K, V, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.rest().map(|(_, value)| value)).finish()
    }
}

impl<K: Debug, V: Debug, F: Family> Debug for Drain<'_, K, V, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.table.parts().entries(self.table.len())).finish()
    }
}

impl<K, V, P, F: Family> Debug for ExtractIf<'_, K, V, P, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExtractIf").finish_non_exhaustive()
    }
}
