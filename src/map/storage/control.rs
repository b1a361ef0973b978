//! Control bytes (Go's `tophash` and `ctrl`), matched eight or sixteen at a time.

use std::marker::PhantomData;

use super::WIDTH;

/// How a family encodes its control bytes.
pub trait Control: 'static {
    /// What a [`Directory`](super::Directory) keeps beside each table.
    type Meta;
    /// The byte of a slot that was never used.
    const EMPTY: u8;
    /// The byte that pads an array, so that its last group can be read as a pair.
    const PADDING: u8;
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
    pub fn with(self, slot: usize, byte: u8) -> Self {
        Self(self.0 & !(0xff << (8 * slot)) | u64::from(byte) << (8 * slot))
    }

    /// The first `kept` bytes, and after them those of slots never used.
    #[inline(always)]
    pub fn trimmed<C: Control>(self, kept: usize) -> Self {
        // Two shifts, because one might be by the whole width.
        let rest = u64::MAX << (4 * kept) << (4 * kept);
        Self(self.0 & !rest | u64::from_le_bytes([C::EMPTY; WIDTH]) & rest)
    }

    #[inline(always)]
    pub fn matching(self, byte: u8) -> BitMask {
        BitMask((vector::equal(vector::from_word(self.0), byte) & 0xff).into())
    }

    #[inline(always)]
    pub fn full<C: Control>(self) -> BitMask {
        BitMask((vector::within(vector::from_word(self.0), C::FIRST_FULL, C::LAST_FULL) & 0xff).into())
    }

    #[inline(always)]
    pub fn not_full<C: Control>(self) -> BitMask {
        BitMask(self.full::<C>().0 ^ 0xff)
    }
}

/// The control bytes of a group and of the one after it.
#[derive(Clone, Copy)]
pub struct CtrlPair(vector::Bytes);

impl CtrlPair {
    #[inline(always)]
    pub fn new(bytes: [u8; 2 * WIDTH]) -> Self {
        Self(vector::from_bytes(bytes))
    }

    #[inline(always)]
    pub fn matching(self, byte: u8) -> BitMask {
        BitMask(vector::equal(self.0, byte).into())
    }

    #[inline(always)]
    pub fn full<C: Control>(self) -> BitMask {
        BitMask(vector::within(self.0, C::FIRST_FULL, C::LAST_FULL).into())
    }

    #[inline(always)]
    pub fn not_full<C: Control>(self) -> BitMask {
        BitMask(self.full::<C>().0 ^ 0xffff)
    }
}

/// A set of slots in up to eight neighbouring groups. Iterates in ascending order.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct BitMask(pub(super) u64);

impl BitMask {
    #[inline(always)]
    pub fn any(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub fn without(self, slot: usize) -> Self {
        Self(self.0 & !(1 << slot))
    }

    /// Whether no slot is missing below the highest.
    #[inline(always)]
    pub fn is_prefix(self) -> bool {
        self.0 & self.0.wrapping_add(1) == 0
    }

    #[inline(always)]
    pub fn lowest(self) -> Option<usize> {
        self.any().then(|| self.0.trailing_zeros() as usize)
    }

    /// One more than the highest slot, or 0 for the empty set.
    #[inline(always)]
    pub fn end(self) -> usize {
        (u64::BITS - self.0.leading_zeros()) as usize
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

    pub type Bytes = __m128i;

    #[inline(always)]
    pub fn from_word(word: u64) -> Bytes {
        // SAFETY: SSE2 is part of every x86-64 processor.
        unsafe { _mm_cvtsi64_si128(word as i64) }
    }

    #[inline(always)]
    pub fn from_bytes(bytes: [u8; 16]) -> Bytes {
        // SAFETY: both types are 16 bytes that may have any value.
        unsafe { std::mem::transmute(bytes) }
    }

    #[inline(always)]
    pub fn equal(bytes: Bytes, byte: u8) -> u16 {
        // SSE2 spreads a byte in three shuffles, and a word in one.
        let four = u32::from(byte) * 0x0101_0101;
        // SAFETY: SSE2 is part of every x86-64 processor.
        unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi32(four as i32))) as u16 }
    }

    #[inline(always)]
    pub fn within(bytes: Bytes, first: u8, last: u8) -> u16 {
        // SAFETY: SSE2 is part of every x86-64 processor.
        unsafe {
            let raised = _mm_max_epu8(bytes, _mm_set1_epi8(first as i8));
            let clamped = _mm_min_epu8(raised, _mm_set1_epi8(last as i8));
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, clamped)) as u16
        }
    }
}

#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable {
    pub type Bytes = [u64; 2];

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
    pub fn from_word(word: u64) -> Bytes {
        [word, 0]
    }

    #[inline(always)]
    pub fn from_bytes(bytes: [u8; 16]) -> Bytes {
        let both = u128::from_le_bytes(bytes);
        [both as u64, (both >> 64) as u64]
    }

    #[inline(always)]
    pub fn equal(bytes: Bytes, byte: u8) -> u16 {
        u16::from_le_bytes(bytes.map(|word| gather(!at_least(word ^ (ONES * u64::from(byte)), 1))))
    }

    #[inline(always)]
    pub fn within(bytes: Bytes, first: u8, last: u8) -> u16 {
        let above = |word| last.checked_add(1).map_or(0, |bound| at_least(word, bound));
        u16::from_le_bytes(bytes.map(|word| gather(at_least(word, first) & !above(word))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_matchers_are_exact_next_to_every_neighbour() {
        for (a, b) in (0..=255).flat_map(|a| (0..=255).map(move |b| (a, b))) {
            let bytes: [u8; 16] = [a, b, b, a, 0, a, 255, b, a, 255, b, 0, b, a, a, b];
            let (words, lanes) = (portable::from_bytes(bytes), vector::from_bytes(bytes));
            for (first, last) in [(a, a), (5, 255), (0, 127)] {
                let expected = (0..16).fold(0, |mask, i| mask | u16::from((first..=last).contains(&bytes[i])) << i);
                assert_eq!(portable::within(words, first, last), expected);
                assert_eq!(vector::within(lanes, first, last), expected);
            }
            assert_eq!(portable::equal(words, a), vector::within(lanes, a, a));
            assert_eq!(vector::equal(lanes, a), vector::within(lanes, a, a));
            assert_eq!(
                portable::equal(portable::from_word(words[0]), a),
                vector::equal(vector::from_word(words[0]), a)
            );
        }
    }
}
