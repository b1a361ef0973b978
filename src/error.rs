//! Why a command could not give a verdict.

use std::fmt::Display;

/// An error, sorted by whose it is to fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or input: exit status 2.
    #[error("{0}")]
    Input(String),
    /// Trouble with Go or the machine: exit status 3.
    #[error("{0}")]
    Environment(String),
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Turns any error into an [`Error::Environment`] that says what was being done.
pub(crate) trait Context<T> {
    fn context(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(|error| Error::Environment(format!("{doing}: {error}")))
    }
}
