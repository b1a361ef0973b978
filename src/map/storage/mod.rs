//! Memory for both map families, behind a safe interface.
//!
//! One invariant carries every `unsafe` block here: a slot is initialised exactly when its control
//! byte is in the family's range of full bytes.

mod control;
mod copy;
mod directory;
mod groups;
mod parts;
mod slab;

pub use control::{BitMask, Control, Ctrl, Tag};
pub use directory::Directory;
pub use groups::{BLOCK, Groups};
pub use parts::{Entries, EntriesMut, Parts, PartsMut};

/// Slots in a bucket or group.
pub const WIDTH: usize = 8;

/// Calls `action` on every item, and goes on to the rest if one call panics, as dropping a `Vec` does.
pub fn each_despite_panic<I: Iterator>(items: I, action: impl FnMut(I::Item)) {
    struct Rest<I: Iterator, F: FnMut(I::Item)>(I, F);
    impl<I: Iterator, F: FnMut(I::Item)> Drop for Rest<I, F> {
        fn drop(&mut self) {
            self.0.by_ref().for_each(&mut self.1);
        }
    }
    let mut rest = Rest(items.fuse(), action);
    rest.0.by_ref().for_each(&mut rest.1);
}
