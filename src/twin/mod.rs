//! The twin: the library's maps, made to behave exactly as one Go release does, with its hashes and its bugs.

mod circumstances;
mod go_type;
pub mod growth;
pub mod known_bugs;
mod profile;
mod tables;

pub use circumstances::{Circumstances, Observer};
pub use go_type::Key;
pub use profile::Profile;
pub use tables::{Twin, Vitals};
