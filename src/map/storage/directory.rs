//! The tables of a Swiss map and the directory that points at them.

use std::mem::{self, ManuallyDrop};
use std::ops::Range;
use std::sync::Arc;

use super::slab::Slab;
use super::{Control, Ctrl, Groups, Tag};

/// Tables, each with its family's metadata, and entries that each name one table.
///
/// An entry carries an alias of its table's groups, which saves lookups a dependent load. Aliases
/// stay valid because nothing outside `storage` can move or resize a table's groups.
pub struct Directory<T, C: Control> {
    entries: Vec<Entry<T, C>>,
    pub(super) tables: Vec<Table<T, C>>,
}

struct Entry<T, C: Control> {
    groups: ManuallyDrop<Groups<T, C>>,
    table: usize,
}

pub(super) struct Table<T, C: Control> {
    pub(super) groups: Groups<T, C>,
    /// Set if `groups` lie in a slab, and so must not free their memory.
    slab: Option<Arc<Slab>>,
    meta: C::Meta,
    /// Every entry that names this table lies in this range.
    span: Range<usize>,
}

impl<T, C: Control> Table<T, C> {
    /// Makes up to `count` empty tables, each when it is asked for. Those of `usual` groups share a
    /// slab if they are many.
    fn maker(count: usize, usual: usize) -> impl FnMut(usize, C::Meta, Range<usize>) -> Self {
        let slab = Slab::for_pieces(Groups::<T, C>::layout(usual), count).map(Arc::new);
        let mut pieces = 0..count;
        move |len, meta, span| match slab.as_ref().filter(|_| len == usual) {
            Some(slab) => {
                let piece = slab.piece(pieces.next().expect("no more tables than announced"));
                // SAFETY: the piece has this layout and is given out once. The table keeps the slab
                // alive, never extends its groups, and forgets them in `leave_slab`.
                Self { groups: unsafe { Groups::within(piece, len) }, slab: Some(Arc::clone(slab)), meta, span }
            }
            None => Self { groups: Groups::new(len), slab: None, meta, span },
        }
    }

    /// If the groups lie in a slab, drops their entries and leaves the table with none.
    #[inline]
    fn leave_slab(&mut self) {
        if let Some(_slab) = self.slab.take() {
            let mut groups = ManuallyDrop::new(mem::take(&mut self.groups));
            if mem::needs_drop::<T>() {
                let len = groups.len();
                groups.clear(0..len);
            }
        }
    }
}

impl<T, C: Control> Drop for Table<T, C> {
    #[inline]
    fn drop(&mut self) {
        self.leave_slab();
    }
}

impl<T, C: Control> Directory<T, C> {
    pub const fn none() -> Self {
        Self { entries: Vec::new(), tables: Vec::new() }
    }

    /// `count` empty tables of `len` groups, with one entry each.
    pub fn new(count: usize, len: usize, meta: impl Fn() -> C::Meta) -> Self {
        let mut make = Table::maker(count, len);
        Self::over((0..count).map(|index| make(len, meta(), index..index + 1)).collect(), 0..count)
    }

    /// One entry for one table.
    pub fn single(groups: Groups<T, C>, meta: C::Meta) -> Self {
        Self::over(vec![Table { groups, slab: None, meta, span: 0..1 }], 0..1)
    }

    fn over(tables: Vec<Table<T, C>>, names: impl Iterator<Item = usize>) -> Self {
        let mut directory = Self { entries: Vec::new(), tables };
        directory.entries = names.map(|table| directory.entry(table)).collect();
        directory
    }

    fn entry(&self, table: usize) -> Entry<T, C> {
        assert!(self.tables[table].groups.len() != 0);
        // SAFETY: entries are read only through `&self`, and `replace` and `split` rewrite a
        // table's whole span before anything can read it again.
        Entry { groups: unsafe { self.tables[table].groups.alias() }, table }
    }

    fn point_at(&mut self, table: usize) {
        for index in self.tables[table].span.clone() {
            self.entries[index] = self.entry(table);
        }
    }

    /// The number of entries.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    pub fn table_count(&self) -> usize {
        self.tables.len()
    }

    /// The table that entry `index` names, and its groups.
    #[inline(always)]
    pub fn lookup(&self, index: usize) -> Option<(usize, &Groups<T, C>)> {
        let Entry { groups, table } = self.entries.get(index)?;
        // SAFETY: `entry` checked both, and no table is ever removed.
        unsafe { std::hint::assert_unchecked(groups.len() != 0 && *table < self.tables.len()) };
        Some((*table, groups))
    }

    #[inline(always)]
    pub fn groups(&self, table: usize) -> &Groups<T, C> {
        &self.tables[table].groups
    }

    #[inline(always)]
    pub fn meta(&self, table: usize) -> &C::Meta {
        &self.tables[table].meta
    }

    /// The entries that name `table`.
    pub fn span(&self, table: usize) -> Range<usize> {
        self.tables[table].span.clone()
    }

    #[inline(always)]
    pub fn table_mut(&mut self, table: usize) -> TableMut<'_, T, C> {
        let Table { groups, meta, .. } = &mut self.tables[table];
        TableMut { groups, meta }
    }

    /// Puts a new table in the place of `table`, which has no entries left. Returns the old metadata.
    pub fn replace(&mut self, table: usize, groups: Groups<T, C>, meta: C::Meta) -> C::Meta {
        let place = &mut self.tables[table];
        assert!(groups.len() != 0);
        let old = mem::replace(&mut place.meta, meta);
        if place.slab.is_some() && place.groups.len() == groups.len() {
            // A slab is freed only as a whole, so its pieces stay in use.
            place.groups.absorb(groups);
        } else {
            // With no entries there is no drop that could panic before the aliases are rewritten.
            place.groups.forget_entries();
            place.leave_slab();
            place.groups = groups;
            self.point_at(table);
        }
        old
    }

    /// Gives the upper half of `table`'s entries to a new table, doubling the directory if need be.
    pub fn split(&mut self, table: usize, groups: Groups<T, C>, meta: C::Meta) {
        if self.tables[table].span.len() == 1 {
            self.entries = (0..2 * self.len()).map(|index| self.entry(self.entries[index / 2].table)).collect();
            for Table { span, .. } in &mut self.tables {
                *span = 2 * span.start..2 * span.end;
            }
        }
        let Range { start, end } = self.span(table);
        let middle = start.midpoint(end);
        self.tables.push(Table { groups, slab: None, meta, span: middle..end });
        self.point_at(self.tables.len() - 1);
        self.tables[table].span = start..middle;
    }

    /// The same directory, with `copy` of each entry and `meta` of each table's metadata.
    pub fn copied(&self, mut copy: impl FnMut(&T) -> T, meta: impl Fn(&C::Meta) -> C::Meta) -> Self {
        let usual = self.tables.last().map_or(0, |table| table.groups.len());
        let alike = self.tables.iter().filter(|table| table.groups.len() == usual).count();
        let mut make = Table::maker(alike, usual);
        let tables = self.tables.iter().map(|table| {
            let mut twin = make(table.groups.len(), meta(&table.meta), table.span.clone());
            twin.groups.copy_from(&table.groups, &mut copy);
            twin
        });
        Self::over(tables.collect(), self.entries.iter().map(|entry| entry.table))
    }
}

/// Write access to a table's slots and metadata, but not to the allocation.
pub struct TableMut<'a, T, C: Control> {
    groups: &'a mut Groups<T, C>,
    pub meta: &'a mut C::Meta,
}

impl<'a, T, C: Control> TableMut<'a, T, C> {
    #[inline(always)]
    pub fn groups(&self) -> &Groups<T, C> {
        self.groups
    }

    #[inline(always)]
    pub fn into_entry(self, slot: usize) -> Option<&'a mut T> {
        self.groups.get_mut(slot)
    }

    #[inline(always)]
    pub fn put(self, slot: usize, tag: Tag<C>, entry: T) -> &'a mut T {
        self.groups.put(slot, tag, entry)
    }

    #[inline(always)]
    pub fn take(&mut self, slot: usize, mark: u8) -> T {
        self.groups.take(slot, mark)
    }

    /// See [`Groups::scatter`].
    #[inline(always)]
    pub fn scatter<const N: usize>(
        self,
        len: usize,
        place: impl FnMut(&T) -> (usize, usize, Tag<C>),
    ) -> [Groups<T, C>; N] {
        self.groups.scatter(len, place)
    }

    pub fn set_marks(&mut self, group: usize, ctrl: Ctrl) {
        self.groups.set_marks(group, ctrl);
    }

    pub fn clear(&mut self) {
        self.groups.clear(0..self.groups.len());
    }
}
