//! Iterators that borrow the map. They run in storage order.

use std::fmt::{self, Debug};
use std::iter::FusedIterator;

use super::Map;
use crate::map::Family;
use crate::map::storage::{Entries, EntriesMut};
use crate::map::table::Table;

/// The entries of a map. From [`Map::iter`].
pub struct Iter<'a, K, V, F: Family>(Entries<'a, (K, V), F>);

/// The entries of a map, with values to change. From [`Map::iter_mut`].
pub struct IterMut<'a, K, V, F: Family>(EntriesMut<'a, (K, V), F>);

/// The keys of a map. From [`Map::keys`].
pub struct Keys<'a, K, V, F: Family>(Entries<'a, (K, V), F>);

/// The values of a map. From [`Map::values`].
pub struct Values<'a, K, V, F: Family>(Entries<'a, (K, V), F>);

/// The values of a map, to change. From [`Map::values_mut`].
pub struct ValuesMut<'a, K, V, F: Family>(EntriesMut<'a, (K, V), F>);

impl<K, V, S, F: Family> Map<K, V, S, F> {
    /// Every entry. The order is arbitrary, and the same until the map changes.
    ///
    /// ```
    /// let basket = gomap::SwissMap::from([(3, 100), (2, 50)]);
    /// assert_eq!(basket.iter().map(|(count, price)| count * price).sum::<i32>(), 400);
    /// ```
    #[inline]
    pub fn iter(&self) -> Iter<'_, K, V, F> {
        Iter(self.table.parts().entries(self.len()))
    }

    /// Every entry, with its value to change.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, K, V, F> {
        let len = self.len();
        IterMut(self.table.parts_mut().entries(len))
    }

    /// Every key, in the order of [`iter`](Self::iter).
    #[inline]
    pub fn keys(&self) -> Keys<'_, K, V, F> {
        Keys(self.iter().0)
    }

    /// Every value, in the order of [`iter`](Self::iter).
    #[inline]
    pub fn values(&self) -> Values<'_, K, V, F> {
        Values(self.iter().0)
    }

    /// Every value, to change.
    ///
    /// ```
    /// let mut ages = gomap::ClassicMap::from([("Ada", 36)]);
    /// ages.values_mut().for_each(|age| *age += 1);
    /// assert_eq!(ages["Ada"], 37);
    /// ```
    #[inline]
    pub fn values_mut(&mut self) -> ValuesMut<'_, K, V, F> {
        ValuesMut(self.iter_mut().0)
    }
}

/// Makes `$name` an iterator of `$project` of each entry. `Debug` lists `$project` of what is to come.
macro_rules! projection {
    ($name:ident -> $item:ty, $project:expr, $rest:ident where $($shown:ident),+) => {
        impl<'a, K, V, F: Family> Iterator for $name<'a, K, V, F> {
            type Item = $item;

            #[inline(always)]
            fn next(&mut self) -> Option<$item> {
                self.0.next().map($project)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.size_hint()
            }

            #[inline]
            fn count(self) -> usize {
                self.len()
            }
        }

        impl<K, V, F: Family> ExactSizeIterator for $name<'_, K, V, F> {}

        impl<K, V, F: Family> FusedIterator for $name<'_, K, V, F> {}

        impl<K, V, F: Family> Default for $name<'_, K, V, F> {
            fn default() -> Self {
                Self(Default::default())
            }
        }

        impl<K, V, F: Family> Debug for $name<'_, K, V, F>
        where
            $($shown: Debug),+
        {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_list().entries(self.0.$rest().map($project)).finish()
            }
        }
    };
}

projection!(Iter -> (&'a K, &'a V), |(key, value)| (key, value), clone where K, V);
projection!(IterMut -> (&'a K, &'a mut V), |(key, value)| (key as &K, value), rest where K, V);
projection!(Keys -> &'a K, |(key, _)| key, clone where K);
projection!(Values -> &'a V, |(_, value)| value, clone where V);
projection!(ValuesMut -> &'a mut V, |(_, value)| value, rest where V);

impl<K, V, F: Family> Clone for Iter<'_, K, V, F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K, V, F: Family> Clone for Keys<'_, K, V, F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K, V, F: Family> Clone for Values<'_, K, V, F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<'a, K, V, S, F: Family> IntoIterator for &'a Map<K, V, S, F> {
    type Item = (&'a K, &'a V);
    type IntoIter = Iter<'a, K, V, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, K, V, S, F: Family> IntoIterator for &'a mut Map<K, V, S, F> {
    type Item = (&'a K, &'a mut V);
    type IntoIter = IterMut<'a, K, V, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
