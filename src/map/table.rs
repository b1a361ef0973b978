//! The operations that both families offer to the public map and to the twin.

use std::borrow::Borrow;

use super::inspect::{Sink, State};
use super::policy::{Hashes, Policy};
use super::storage::{Control, Groups, Parts, PartsMut, Tag};
use super::watch::Copier;

/// A family of Go maps: [`Classic`](super::Classic) or [`Swiss`](super::Swiss). It cannot be implemented elsewhere.
pub trait Family: Control + Sized {
    #[doc(hidden)]
    type Table<K, V>: Table<K, V, Self>;
    #[doc(hidden)]
    type Cursor;
}

/// A slot in one of a table's parts. It is valid until the table next changes.
#[derive(Clone, Copy)]
pub struct Position {
    pub part: usize,
    pub slot: usize,
}

/// Where an assignment goes.
pub enum Probe<F> {
    Found(Position),
    Vacant(Position, Tag<F>),
}

/// One family's algorithms. A table must always be given the same policy.
pub trait Table<K, V, F: Family>: Sized {
    /// Go's `make(map[K]V, hint)`.
    fn make(hint: usize, policy: &impl Policy) -> Self;

    /// Allocates the first bucket or group, which a map on Go's stack has from the start.
    fn allocate_first(&mut self, policy: &impl Policy);

    fn len(&self) -> usize;

    /// How many entries fit before the load forces growth.
    fn capacity(&self, policy: &impl Policy) -> usize;

    /// The capacity of `make(hint)`, unless that overflows.
    fn capacity_for(hint: usize, policy: &impl Policy) -> Option<usize>;

    /// Takes Go's steps of growth ahead of need, until the capacity allows `additional` more entries.
    fn reserve(&mut self, additional: usize, policy: &impl Hashes<K>)
    where
        K: PartialEq;

    fn parts(&self) -> Parts<'_, (K, V), F>;

    fn parts_mut(&mut self) -> PartsMut<'_, (K, V), F>;

    /// The arrays that hold entries, numbered from 0 without a gap.
    fn part(&self, index: usize) -> Option<&Groups<(K, V), F>>;

    fn find<Q: PartialEq + ?Sized>(&self, key: &Q, policy: &impl Hashes<Q>) -> Option<(Position, &(K, V))>
    where
        K: Borrow<Q>;

    /// The first half of an assignment: does any growth that is due, and finds the slot.
    fn probe(&mut self, key: &K, policy: &impl Hashes<K>) -> Probe<F>
    where
        K: PartialEq;

    /// The second half of an assignment to a vacant slot.
    fn fill(&mut self, at: Position, tag: Tag<F>, entry: (K, V)) -> &mut (K, V);

    /// The entry in a full slot.
    #[inline(always)]
    fn entry(&self, at: Position) -> &(K, V) {
        self.part(at.part).and_then(|groups| groups.get(at.slot)).expect("a full slot")
    }

    /// The entry in a full slot.
    fn entry_mut(&mut self, at: Position) -> &mut (K, V);

    /// Go's `delete`.
    fn remove<Q: PartialEq + ?Sized>(&mut self, key: &Q, policy: &(impl Hashes<Q> + Hashes<K>)) -> Option<(K, V)>
    where
        K: Borrow<Q> + PartialEq;

    /// Removes the entry in a full slot, and moves no other.
    fn erase(&mut self, at: Position, policy: &impl Policy) -> (K, V);

    /// Go's `clear`.
    fn clear(&mut self, policy: &impl Policy);

    /// Go's `maps.Clone`, with `copy` making each new entry. It is told if the entry goes in by assignment.
    fn cloned(&self, policy: &impl Hashes<K>, copy: impl FnMut(&(K, V), bool) -> (K, V)) -> Self
    where
        K: PartialEq;

    /// Begins a `range`. An empty map has nothing to begin.
    fn start(&mut self, copier: Copier<K, V>, policy: &impl Policy) -> Option<F::Cursor>;

    /// The next entry of a `range`. Panics if the cursor is another map's.
    fn advance(&self, cursor: &mut F::Cursor, policy: &impl Hashes<K>) -> Option<(&K, &V)>
    where
        K: PartialEq;

    /// Whether a cursor on this map is alive.
    fn has_cursors(&self) -> bool;

    /// The header's fields and those of `cursor`, packed as the oracle packs Go's.
    fn state(&self, cursor: Option<&F::Cursor>, policy: &impl Policy) -> State;

    /// Writes out every slot, as the oracle writes out Go's.
    fn dump(&self, sink: &mut impl Sink<K, V>);

    /// Go's `m[key] = value`. Returns the value that was there.
    #[inline(always)]
    fn assign(&mut self, key: K, value: V, policy: &impl Hashes<K>) -> Option<V>
    where
        K: PartialEq,
    {
        match self.probe(&key, policy) {
            Probe::Found(at) => {
                // The key goes first: were its drop to panic after the old value is returned, that would leak.
                drop(key);
                Some(std::mem::replace(&mut self.entry_mut(at).1, value))
            }
            Probe::Vacant(at, tag) => {
                self.fill(at, tag, (key, value));
                None
            }
        }
    }
}
