//! Go's known bugs: the releases that have each, the rules that it can break, and what it needs in order to show.
//!
//! What a bug does is a switch in the map itself; see [`Bug`].

use super::Circumstances;
use crate::case::Version;
use crate::judge::Rule::{self, Crash, Len, Lookup, Missed, Panic, Removed, Stale, Twice, TwiceNew};
use crate::map::{Bug, Bugs};

const NEVER: Version = Version(u32::MAX, 0);
const FIRST_SWISS: Version = Version(24, 0);

/// Each bug of the classic map, from the first release with it to the first without.
const CLASSIC: [(Bug, Version, Version); 12] = [
    (Bug::CloneMisaddresses, Version(21, 0), Version(21, 1)),
    (Bug::CloneOverruns, Version(21, 0), Version(22, 8)),
    (Bug::CloneOverruns, Version(23, 0), Version(23, 2)),
    (Bug::CloneShares, Version(21, 0), Version(21, 6)),
    (Bug::ClearLeavesEntries, Version(14, 0), Version(21, 0)),
    (Bug::ClearLeavesNan, Version(21, 0), Version(24, 0)),
    (Bug::SameSizeSkipsFilter, Version(14, 0), NEVER),
    (Bug::SameSizeDropsNan, Version(14, 0), NEVER),
    (Bug::SecondSameSizeGrowth, Version(14, 0), NEVER),
    (Bug::FreedOverflow, Version(14, 0), NEVER),
    (Bug::ClearInOverflow, Version(14, 0), NEVER),
    (Bug::ReseedRepeats, Version(16, 0), NEVER),
];

const SWISS: [(Bug, Version, Version); 1] = [(Bug::ReseedRepeats, FIRST_SWISS, NEVER)];

pub(super) fn of(version: Version, swiss: bool) -> Bugs {
    let listed = if swiss { &SWISS[..] } else { &CLASSIC[..] };
    let present = listed.iter().filter(|(_, first, fixed)| (first..fixed).contains(&&version));
    present.fold(Bugs::NONE, |bugs, &(bug, ..)| bugs.with(bug))
}

/// The first release after `version` whose default build lacks `bug`, if there is one.
pub fn fixed_in(bug: Bug, version: Version) -> Option<Version> {
    let boundaries = CLASSIC.iter().chain(&SWISS).map(|row| row.2).chain([FIRST_SWISS]);
    boundaries.filter(|&later| later > version && later != NEVER && !of(later, later >= FIRST_SWISS).has(bug)).min()
}

/// Whether `bug` can break `rule`. The rule `clone` is told by its symptom, which is one of these.
pub fn can_break(bug: Bug, rule: Rule) -> bool {
    let rules: &[Rule] = match bug {
        Bug::CloneMisaddresses | Bug::CloneOverruns => {
            &[Len, Lookup, Missed, Twice, TwiceNew, Removed, Stale, Panic, Crash]
        }
        Bug::CloneShares => &[Lookup, Stale],
        Bug::ClearLeavesEntries => &[Removed, Stale, TwiceNew],
        Bug::ClearLeavesNan => &[Removed, TwiceNew],
        Bug::SameSizeSkipsFilter => &[Twice, TwiceNew],
        Bug::SameSizeDropsNan => &[Missed],
        Bug::SecondSameSizeGrowth => &[Missed, Twice, TwiceNew, Panic, Crash],
        Bug::FreedOverflow => &[Missed, Twice, TwiceNew, Removed, Stale, Panic, Crash],
        Bug::ClearInOverflow | Bug::ReseedRepeats => &[TwiceNew],
    };
    rules.contains(&rule)
}

/// Whether the circumstances have all that `bug` needs, whatever the hashes were.
pub fn is_possible(bug: Bug, now: &Circumstances) -> bool {
    let Circumstances { map, during, .. } = now;
    let cleared = during.clears > 0;
    let same_size = during.writes > 0 && map.same_size_growths > 0;
    let second_same_size = during.writes > 0 && map.same_size_growths > 1;
    match bug {
        Bug::CloneMisaddresses => map.from_grown,
        Bug::CloneOverruns => map.from_overloaded,
        Bug::CloneShares => map.cloned && now.big_values,
        Bug::ClearLeavesEntries => cleared && map.b > 0,
        Bug::ClearLeavesNan => cleared && now.nan_key && map.b > 0,
        Bug::SameSizeSkipsFilter => same_size,
        Bug::SameSizeDropsNan => same_size && now.nan_key,
        Bug::SecondSameSizeGrowth => second_same_size,
        Bug::FreedOverflow => !now.has_pointers && (cleared && during.insertions > 8 || second_same_size),
        // Only an array of 16 buckets or more comes with spare overflow buckets.
        Bug::ClearInOverflow => cleared && map.b >= 4,
        // The Swiss map needs two tables, and one holds 896 entries.
        Bug::ReseedRepeats if now.swiss => during.emptyings > 0 && (map.b >= 8 || map.events.insertions > 896),
        Bug::ReseedRepeats => during.emptyings > 0 && map.b > 0,
    }
}
