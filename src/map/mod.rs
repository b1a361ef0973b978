//! The two maps. Nothing here depends on the harness.
//!
//! From the bottom: `storage` owns memory and `hash` is Go's hash; `classic` and `swiss` are Go's
//! algorithms in safe code, steered by a `policy`; `api` wraps either as a [`Map`].

// Parts that only the twin calls have no caller without the harness.
#![cfg_attr(not(feature = "harness"), allow(dead_code))]

mod api;
pub(crate) mod behaviour;
mod bug;
pub(crate) mod classic;
#[allow(unsafe_code)]
pub(crate) mod hash;
pub(crate) mod inspect;
pub(crate) mod policy;
pub(crate) mod random;
#[allow(unsafe_code)]
pub(crate) mod storage;
pub(crate) mod swiss;
pub(crate) mod table;
pub(crate) mod watch;

pub use api::*;
pub use bug::{Bug, Bugs};
pub use classic::Classic;
pub use hash::{GoHasher, GoState};
pub use swiss::Swiss;
pub use table::Family;
