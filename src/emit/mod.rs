//! Go source: the oracle's, and a reproducer for a case.

pub mod oracle;
pub mod reproducer;
