//! What a map keeps for the sake of cursors.
//!
//! Go's iterator goes on reading an array after growth has moved its entries, and the collector
//! keeps that array alive. Here an entry has one owner, so growth leaves a *ghost*, a clone of the
//! key, in each array that a cursor has *pinned*, and the map holds such arrays until they are unpinned.

use std::mem;
use std::sync::{Arc, OnceLock};

/// Something that cursors can pin. It allocates nothing until one does.
#[derive(Default)]
pub struct Anchor(OnceLock<Arc<()>>);

/// A cursor's claim on an [`Anchor`].
pub struct Pin(Arc<()>);

impl Anchor {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn pin(&self) -> Pin {
        Pin(Arc::clone(self.0.get_or_init(Arc::default)))
    }

    #[inline]
    pub fn is_pinned(&self) -> bool {
        self.0.get().is_some_and(|count| Arc::strong_count(count) > 1)
    }

    #[inline]
    pub fn holds(&self, pin: &Pin) -> bool {
        self.0.get().is_some_and(|count| Arc::ptr_eq(count, &pin.0))
    }
}

/// What is left in a slot whose entry has moved.
pub struct Ghost<K, V> {
    pub key: K,
    /// Kept only for a key like NaN, which no lookup can find again.
    pub value: Option<V>,
}

/// The ghosts of one array, by slot.
pub struct Ghosts<K, V>(Vec<Option<Ghost<K, V>>>);

impl<K, V> Ghosts<K, V> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn get(&self, slot: usize) -> Option<&Ghost<K, V>> {
        self.0.get(slot)?.as_ref()
    }

    pub fn set(&mut self, slot: usize, ghost: Option<Ghost<K, V>>) {
        if slot >= self.0.len() {
            self.0.resize_with(slot + 1, || None);
        }
        self.0[slot] = ghost;
    }
}

/// How to make ghosts. Starting a cursor supplies it, so only that needs `Clone`.
pub struct Copier<K, V> {
    pub ghost: fn(&(K, V)) -> Ghost<K, V>,
    /// The key that Go reads from a wiped bucket. Only the twin has one.
    pub zero_key: Option<fn() -> K>,
}

impl<K: Clone + PartialEq, V: Clone> Copier<K, V> {
    pub fn cloning() -> Self {
        Self {
            ghost: |(key, value)| Ghost { key: key.clone(), value: is_nan(key).then(|| value.clone()) },
            zero_key: None,
        }
    }
}

/// Whether `key` differs from itself.
#[inline(always)]
pub fn is_nan<K: PartialEq>(key: &K) -> bool {
    K::ne(key, key)
}

/// Present in a map from its first cursor on. `R` is an outgrown array.
pub struct Watch<K, V, R> {
    /// Pinned by every cursor of this map.
    pub map: Anchor,
    /// The anchor of the current bucket array, or of a small map's group. Kept here, it leaves the
    /// header without interior mutability, so that a loop of lookups can hold the header in registers.
    pub current: Anchor,
    pub copier: Copier<K, V>,
    retired: Vec<R>,
}

/// The field of a map that holds its [`Watch`].
pub type MaybeWatch<K, V, R> = Option<Box<Watch<K, V, R>>>;

/// An array that cursors can pin.
pub trait Anchored {
    fn anchor(&self) -> &Anchor;
}

impl<K, V, R: Anchored> Watch<K, V, R> {
    /// The watch for a new cursor to pin.
    pub fn enter(watch: &mut Option<Box<Self>>, copier: Copier<K, V>) -> &Self {
        let new = || Box::new(Self { map: Anchor::new(), current: Anchor::new(), copier, retired: Vec::new() });
        let watch = watch.get_or_insert_with(new);
        watch.release();
        watch
    }

    /// Takes the anchor of the current array or group, which is being outgrown.
    #[inline]
    pub fn outgrow(watch: &mut Option<Box<Self>>) -> Anchor {
        watch.as_mut().map(|watch| mem::take(&mut watch.current)).unwrap_or_default()
    }

    /// The watch that `pin` came from. Panics if that was another map's.
    #[inline]
    pub fn of<'a>(watch: &'a Option<Box<Self>>, pin: &Pin) -> &'a Self {
        watch.as_deref().filter(|watch| watch.map.holds(pin)).expect("the cursor belongs to another map")
    }

    /// Keeps `array` for as long as a cursor pins it.
    pub fn retire(&mut self, array: R) {
        self.retired.push(array);
        self.release();
    }

    /// Frees the arrays that no cursor pins any more.
    pub fn release(&mut self) {
        self.retired.retain(|array| array.anchor().is_pinned());
    }

    pub fn retired(&self, pin: &Pin) -> &R {
        self.retired.iter().find(|array| array.anchor().holds(pin)).expect("a pinned array is kept")
    }
}
