//! The tables of a Swiss map and the directory that points at them.

use std::mem::{self, ManuallyDrop};
use std::ops::Range;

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
    meta: C::Meta,
    /// Every entry that names this table lies in this range.
    span: Range<usize>,
}

impl<T, C: Control> Directory<T, C> {
    pub const fn none() -> Self {
        Self { entries: Vec::new(), tables: Vec::new() }
    }

    /// One entry for each table.
    pub fn new(tables: impl Iterator<Item = (Groups<T, C>, C::Meta)>) -> Self {
        let tables = tables.enumerate().map(|(index, (groups, meta))| Table { groups, meta, span: index..index + 1 });
        let mut directory = Self { entries: Vec::new(), tables: tables.collect() };
        directory.entries = (0..directory.tables.len()).map(|table| directory.entry(table)).collect();
        directory
    }

    fn entry(&self, table: usize) -> Entry<T, C> {
        assert!(self.tables[table].groups.len() != 0);
        // SAFETY: entries are read only through `&self`, and `replace` and `split` rewrite a
        // table's whole span before its old groups leave the directory.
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

    /// Puts a new table in the place of `table`, which is returned.
    pub fn replace(&mut self, table: usize, groups: Groups<T, C>, meta: C::Meta) -> (Groups<T, C>, C::Meta) {
        assert!(groups.len() != 0);
        let place = &mut self.tables[table];
        let old = (mem::replace(&mut place.groups, groups), mem::replace(&mut place.meta, meta));
        self.point_at(table);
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
        self.tables.push(Table { groups, meta, span: middle..end });
        self.point_at(self.tables.len() - 1);
        self.tables[table].span = start..middle;
    }

    /// The same directory over `copy` of each table.
    pub fn copied(&self, mut copy: impl FnMut(&Groups<T, C>, &C::Meta) -> (Groups<T, C>, C::Meta)) -> Self {
        let tables = self.tables.iter().map(|table| {
            let (groups, meta) = copy(&table.groups, &table.meta);
            Table { groups, meta, span: table.span.clone() }
        });
        let mut directory = Self { entries: Vec::new(), tables: tables.collect() };
        directory.entries = self.entries.iter().map(|entry| directory.entry(entry.table)).collect();
        directory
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
