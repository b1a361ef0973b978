//! The states that blind input seldom reaches, and how often a run has reached each, as the twin saw it.

use std::collections::BTreeMap;

use crate::case::Op;
use crate::twin::Vitals;

const RARE_STATES: usize = 22;

/// One operation, or one stretch of a bulk operation.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub op: Option<Op>,
    pub swiss: bool,
    pub before: Vitals,
    pub after: Vitals,
    pub yields: u64,
    /// Since the oldest live iterator began, the map has been empty.
    pub emptied: bool,
    /// Since then, growth has begun this many times.
    pub growths: u32,
}

impl Moment {
    pub fn grew(&self) -> bool {
        let (before, after) = (self.before, self.after);
        let writes = !matches!(self.op, Some(Op::Make(..) | Op::Clone | Op::Swap));
        writes && (after.size > before.size || after.tables > before.tables || after.growing && !before.growing)
    }

    /// For each rare state: its name, whether this family of map has it, and how many times this moment counts.
    #[inline(always)]
    fn rare_states(&self) -> [(&'static str, bool, u64); RARE_STATES] {
        let Self { swiss, before, after, .. } = *self;
        let (both, classic) = (true, !swiss);
        let (clear, clone) = (matches!(self.op, Some(Op::Clear)), matches!(self.op, Some(Op::Clone)));
        let (grew, watched) = (self.grew(), before.iterators > 0 && after.iterators > 0);
        let split = grew && after.tables > before.tables;
        let (once_if, yields_if) = (u64::from, |condition: bool| if condition { self.yields } else { 0 });
        [
            ("growth with live iterators", both, once_if(grew && watched)),
            ("yields after two growths", both, yields_if(self.growths > 1)),
            ("emptied with live iterators", both, once_if(watched && before.len > 0 && after.len == 0)),
            ("yields after being emptied", both, yields_if(self.emptied)),
            ("clear with live iterators", both, once_if(clear && watched)),
            ("several live iterators", both, once_if(after.iterators > 1)),
            ("one insert from growth", both, once_if(after.room == 0 && after.len > 0)),
            ("B past 16", classic, once_if(after.size > 16 && after.worn)),
            ("overflow buckets", classic, once_if(after.worn)),
            ("mid-growth", classic, once_if(after.growing)),
            ("yields in mid-growth", classic, yields_if(after.growing)),
            ("same-size growth", classic, once_if(grew && after.same_size)),
            ("same-size growth with live iterators", classic, once_if(grew && after.same_size && watched)),
            ("yields in same-size growth", classic, yields_if(after.same_size)),
            ("clear in mid-growth", classic, once_if(clear && before.growing)),
            ("clone in mid-growth", classic, once_if(clone && before.growing)),
            ("small map outgrown with live iterators", swiss, once_if(grew && before.size == 0 && watched)),
            ("tombstones", swiss, once_if(after.worn)),
            ("clone with tombstones", swiss, once_if(clone && before.worn)),
            ("split", swiss, once_if(split)),
            ("split with live iterators", swiss, once_if(split && watched)),
            ("yields in an uneven directory", swiss, yields_if(!after.tables.is_power_of_two())),
        ]
    }

    /// Which of the rare states this moment is in.
    pub fn reached(&self) -> [bool; RARE_STATES] {
        self.rare_states().map(|(_, applies, count)| applies && count > 0)
    }
}

/// How often each rare state was reached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage([u64; RARE_STATES]);

impl Coverage {
    #[inline]
    pub(super) fn note(&mut self, moment: &Moment) {
        self.0.iter_mut().zip(&moment.rare_states()).for_each(|(total, state)| *total += state.2);
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(total, count)| *total += count);
    }

    /// The counts of one family's states.
    pub fn by_name(&self, swiss: bool) -> BTreeMap<&'static str, u64> {
        let states = Moment { swiss, ..Moment::default() }.rare_states().into_iter().zip(self.0);
        states.filter(|((_, applies, _), _)| *applies).map(|((name, ..), count)| (name, count)).collect()
    }
}
