//! The bugs of real Go releases, each a switch that the twin can turn off.

/// A way in which some Go release breaks the language spec. docs/go-bugs.md explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Bug {
    /// Clone computes a wrong address for an old bucket.
    CloneMisaddresses,
    /// Clone of an overloaded map reads past the source's buckets.
    CloneOverruns,
    /// Clone shares values over 128 bytes with its source.
    CloneShares,
    /// Clear leaves entries in the buckets that it unlinks.
    ClearLeavesEntries,
    /// Clear leaves NaN entries in an outgrown array.
    ClearLeavesNan,
    /// An iterator in a doubling's old bucket stops filtering once a same-size growth begins.
    SameSizeSkipsFilter,
    /// An iterator in a same-size growth's old bucket starts filtering once that growth ends.
    SameSizeDropsNan,
    /// An iterator from before one same-size growth enters the old buckets of the next, which may be wiped under it.
    SecondSameSizeGrowth,
    /// An iterator follows a chain into overflow buckets that nothing has kept from the collector.
    FreedOverflow,
    /// After a clear, an iterator goes on in an overflow bucket that no longer belongs to its chain.
    ClearInOverflow,
    /// After an emptied map changes its seed, an iterator meets one key in two places.
    ReseedRepeats,
}

impl Bug {
    /// Narrow fixes come before broad ones, which is the order in which causes are tried.
    pub const ALL: [Self; 11] = [
        Self::CloneMisaddresses,
        Self::CloneOverruns,
        Self::CloneShares,
        Self::ClearLeavesEntries,
        Self::ClearLeavesNan,
        Self::SameSizeSkipsFilter,
        Self::SameSizeDropsNan,
        Self::SecondSameSizeGrowth,
        Self::FreedOverflow,
        Self::ClearInOverflow,
        Self::ReseedRepeats,
    ];

    /// The public report, or our own name where we found none.
    pub fn name(self) -> &'static str {
        match self {
            Self::CloneMisaddresses => "golang/go#62203",
            Self::CloneOverruns => "golang/go#69110",
            Self::CloneShares => "golang/go#64474",
            Self::ClearLeavesEntries => "golang/go#59411",
            Self::ClearLeavesNan => "golang/go#70189",
            Self::SameSizeSkipsFilter => "same-size-skips-filter",
            Self::SameSizeDropsNan => "same-size-drops-nan",
            Self::SecondSameSizeGrowth => "second-same-size-growth",
            Self::FreedOverflow => "freed-overflow",
            Self::ClearInOverflow => "clear-in-overflow",
            Self::ReseedRepeats => "reseed-repeats",
        }
    }
}

/// A set of bugs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bugs(u16);

impl Bugs {
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub const fn has(self, bug: Bug) -> bool {
        self.0 & 1 << bug as u16 != 0
    }

    #[must_use]
    pub const fn with(self, bug: Bug) -> Self {
        Self(self.0 | 1 << bug as u16)
    }

    #[must_use]
    pub const fn without(self, bug: Bug) -> Self {
        Self(self.0 & !(1 << bug as u16))
    }

    pub fn iter(self) -> impl Iterator<Item = Bug> {
        Bug::ALL.into_iter().filter(move |&bug| self.has(bug))
    }
}
