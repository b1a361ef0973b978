//! A time limit that stands still while gomap does.

use std::time::{Duration, Instant};

/// After Ctrl-Z and `fg`, or on a starved machine, the clock has jumped and the subject is not to blame.
pub struct Countdown {
    left: Duration,
    asked: Instant,
}

impl Countdown {
    /// How often to ask [`Countdown::is_over`].
    pub const POLL: Duration = Duration::from_millis(50);

    pub fn new(limit: Duration) -> Self {
        Self { left: limit, asked: Instant::now() }
    }

    pub fn is_over(&mut self) -> bool {
        let passed = std::mem::replace(&mut self.asked, Instant::now()).elapsed();
        self.left = self.left.saturating_sub(passed.min(2 * Self::POLL));
        self.left.is_zero()
    }
}
