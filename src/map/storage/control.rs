//! Control bytes (Go's `tophash` and `ctrl`), matched eight at a time.

use std::marker::PhantomData;

use super::WIDTH;

/// How a family encodes its control bytes.
pub trait Control: 'static {
    /// The byte of a slot that was never used.
    const EMPTY: u8;
    /// The least byte that marks a full slot.
    const FIRST_FULL: u8;
    /// The greatest byte that marks a full slot.
    const LAST_FULL: u8;
}

#[inline(always)]
pub(super) const fn is_full<C: Control>(byte: u8) -> bool {
    byte >= C::FIRST_FULL && byte <= C::LAST_FULL
}

/// The control byte of a full slot: a few bits of its key's hash.
pub struct Tag<C>(u8, PhantomData<C>);

impl<C: Control> Tag<C> {
    /// Panics unless `byte` marks a full slot.
    #[inline(always)]
    pub fn new(byte: u8) -> Self {
        assert!(is_full::<C>(byte));
        Self(byte, PhantomData)
    }

    #[inline(always)]
    pub fn byte(self) -> u8 {
        self.0
    }
}

impl<C> Copy for Tag<C> {}

impl<C> Clone for Tag<C> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The control bytes of one group, slot 0 in the low byte.
#[derive(Clone, Copy)]
pub struct Ctrl(pub u64);

impl Ctrl {
    #[inline(always)]
    pub fn byte(self, slot: usize) -> u8 {
        (self.0 >> (8 * slot)) as u8
    }

    #[inline(always)]
    pub fn matching(self, byte: u8) -> BitMask {
        BitMask(vector::equal(self.0, byte))
    }

    #[inline(always)]
    pub fn full<C: Control>(self) -> BitMask {
        BitMask(vector::within(self.0, C::FIRST_FULL, C::LAST_FULL))
    }

    #[inline(always)]
    pub fn not_full<C: Control>(self) -> BitMask {
        BitMask(!self.full::<C>().0)
    }
}

/// A set of slots in one group. Iterates in ascending order.
#[derive(Clone, Copy, PartialEq)]
pub struct BitMask(u8);

impl BitMask {
    #[inline(always)]
    pub fn any(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub fn lowest(self) -> Option<usize> {
        self.any().then(|| self.0.trailing_zeros() as usize)
    }

    /// One more than the highest slot, or 0 for the empty set.
    #[inline(always)]
    pub fn end(self) -> usize {
        WIDTH - self.0.leading_zeros() as usize
    }

    /// The slots from `first` on; `first` may be `WIDTH`.
    #[inline(always)]
    pub fn starting_at(self, first: usize) -> Self {
        Self(self.0 & (0xff_u32 << first) as u8)
    }
}

impl Iterator for BitMask {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let slot = self.lowest()?;
        self.0 &= self.0 - 1;
        Some(slot)
    }
}

#[cfg(not(target_arch = "x86_64"))]
use portable as vector;

#[cfg(target_arch = "x86_64")]
mod vector {
    use std::arch::x86_64::*;

    #[inline(always)]
    pub fn equal(word: u64, byte: u8) -> u8 {
        // SAFETY: SSE2 is part of every x86-64 processor.
        unsafe {
            let bytes = _mm_cvtsi64_si128(word as i64);
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8))) as u8
        }
    }

    #[inline(always)]
    pub fn within(word: u64, first: u8, last: u8) -> u8 {
        // SAFETY: SSE2 is part of every x86-64 processor.
        unsafe {
            let bytes = _mm_cvtsi64_si128(word as i64);
            let raised = _mm_max_epu8(bytes, _mm_set1_epi8(first as i8));
            let clamped = _mm_min_epu8(raised, _mm_set1_epi8(last as i8));
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, clamped)) as u8
        }
    }
}

#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable {
    const ONES: u64 = 0x0101_0101_0101_0101;
    const HIGH: u64 = ONES << 7;

    /// Packs the high bit of each byte into one byte.
    #[inline(always)]
    fn gather(word: u64) -> u8 {
        ((word & HIGH).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8
    }

    /// Sets the high bit of each byte that is at least `bound`. No carry crosses a byte.
    #[inline(always)]
    fn at_least(word: u64, bound: u8) -> u64 {
        let low_bits_reach = (word | HIGH) - ONES * u64::from(bound & 0x7f);
        if bound < 0x80 { low_bits_reach | word } else { low_bits_reach & word }
    }

    #[inline(always)]
    pub fn equal(word: u64, byte: u8) -> u8 {
        gather(!at_least(word ^ (ONES * u64::from(byte)), 1))
    }

    #[inline(always)]
    pub fn within(word: u64, first: u8, last: u8) -> u8 {
        let above = last.checked_add(1).map_or(0, |bound| at_least(word, bound));
        gather(at_least(word, first) & !above)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_matchers_are_exact_next_to_every_neighbour() {
        for (a, b) in (0..=255).flat_map(|a| (0..=255).map(move |b| (a, b))) {
            let bytes: [u8; 8] = [a, b, b, a, 0, a, 255, b];
            let word = u64::from_le_bytes(bytes);
            for (first, last) in [(a, a), (5, 255), (0, 127)] {
                let expected = (0..8).fold(0, |mask, i| mask | u8::from((first..=last).contains(&bytes[i])) << i);
                assert_eq!(portable::within(word, first, last), expected);
                assert_eq!(vector::within(word, first, last), expected);
            }
            assert_eq!(portable::equal(word, a), vector::within(word, a, a));
            assert_eq!(vector::equal(word, a), vector::within(word, a, a));
        }
    }
}
