//! Renders what was found: for terminals, JUnit and HTML. Nothing here runs a case.

mod finding;
pub mod html;
pub mod junit;
pub mod show;
pub mod terminal;
pub mod trace;
