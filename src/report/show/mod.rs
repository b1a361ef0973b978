//! Renders what `view` has seen.

pub mod page;
pub mod text;
