//! The AES hash of Go on amd64.
//!
//! The round is inline assembly and not the intrinsic, because a function with
//! `#[target_feature]` cannot be inlined into a caller that was built without the feature.
//!
//! # Safety
//! Every `unsafe fn` here needs a processor with the AES and SSSE3 instructions, and nothing else.

use std::arch::asm;
use std::arch::x86_64::{__m128i, _mm_cvtsi128_si64, _mm_set_epi32, _mm_set_epi64x, _mm_xor_si128};

use super::Schedule;
use super::portable::read_few;

/// Where four reads of four bytes begin that together cover 4 to 16 bytes.
#[inline(always)]
const fn quarters(len: usize) -> [usize; 4] {
    let step = len / 8 * 4;
    [0, step, len - 4 - step, len - 4]
}

#[repr(align(16))]
struct Gathers([[u8; 16]; 17]);

/// For each length, where each byte is among the `quarters`. A set high bit asks for a zero.
static GATHERS: Gathers = {
    let mut rows = [[0x80; 16]; 17];
    let mut len = 4;
    while len <= 16 {
        let mut place = 0;
        while place < 16 {
            rows[len][quarters(len)[place / 4] + place % 4] = place as u8;
            place += 1;
        }
        len += 1;
    }
    Gathers(rows)
};

#[derive(Clone, Copy)]
struct Block(__m128i);

impl Block {
    #[inline(always)]
    fn new(low: u64, high: u64) -> Self {
        // SAFETY: SSE2 is part of every x86-64 processor.
        Self(unsafe { _mm_set_epi64x(high as i64, low as i64) })
    }

    #[inline(always)]
    fn read(data: &[u8], at: usize) -> Self {
        let bytes: [u8; 16] = data[at..at + 16].try_into().expect("16 bytes");
        // SAFETY: both types are 16 bytes that may have any value.
        Self(unsafe { std::mem::transmute::<[u8; 16], __m128i>(bytes) })
    }

    /// Four to 16 bytes padded with zeros, with no read past their end and no branch on their length.
    #[inline(always)]
    unsafe fn padded(data: &[u8]) -> Self {
        let len = data.len();
        assert!((4..=16).contains(&len));
        // SAFETY: `quarters` stays within the length, the caller vouches for SSSE3, and the
        // instruction reads one aligned row of the table.
        unsafe {
            let [a, b, c, d] = quarters(len).map(|at| data.as_ptr().add(at).cast::<i32>().read_unaligned());
            let mut block = _mm_set_epi32(d, c, b, a);
            asm!("pshufb {}, [{}]", inout(xmm_reg) block, in(reg) &GATHERS.0[len], options(readonly, nostack, preserves_flags));
            Self(block)
        }
    }

    #[inline(always)]
    fn key(schedule: &Schedule, index: usize) -> Self {
        Self::new(schedule.0[2 * index], schedule.0[2 * index + 1])
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: SSE2 is part of every x86-64 processor.
        Self(unsafe { _mm_xor_si128(self.0, other.0) })
    }

    #[inline(always)]
    fn low(self) -> u64 {
        // SAFETY: SSE2 is part of every x86-64 processor.
        unsafe { _mm_cvtsi128_si64(self.0) as u64 }
    }

    #[inline(always)]
    unsafe fn round(mut self, key: Self) -> Self {
        // SAFETY: the caller vouches for the instruction, which touches only these registers.
        // It is not `pure`, so the compiler cannot move it ahead of the caller's check.
        unsafe {
            asm!("aesenc {}, {}", inout(xmm_reg) self.0, in(xmm_reg) key.0, options(nomem, nostack, preserves_flags));
        }
        self
    }

    #[inline(always)]
    unsafe fn scramble(mut self, rounds: usize) -> Self {
        for _ in 0..rounds {
            // SAFETY: as in `round`.
            unsafe { asm!("aesenc {0}, {0}", inout(xmm_reg) self.0, options(nomem, nostack, preserves_flags)) };
        }
        self
    }
}

#[inline(always)]
pub(super) unsafe fn word(schedule: &Schedule, word: u64, seed: u64) -> u64 {
    let mut block = Block::new(seed, word);
    // SAFETY: the caller vouches for AES, and the instructions read the start of an aligned schedule.
    unsafe {
        asm!(
            "aesenc {block}, [{keys}]",
            "aesenc {block}, [{keys} + 16]",
            "aesenc {block}, [{keys} + 32]",
            block = inout(xmm_reg) block.0,
            keys = in(reg) schedule,
            options(readonly, nostack, preserves_flags),
        );
    }
    block.low()
}

#[inline(always)]
pub(super) unsafe fn bytes(schedule: &Schedule, data: &[u8], seed: u64) -> u64 {
    if (4..=16).contains(&data.len()) {
        // SAFETY: the caller vouches for the instructions.
        unsafe { finish(start::<1>(schedule, with_length(seed, data), |_| Block::padded(data))) }
    } else {
        // SAFETY: as above.
        unsafe { any_length(schedule, data, seed) }
    }
}

#[inline(always)]
fn with_length(seed: u64, data: &[u8]) -> Block {
    Block::new(seed, u64::from(data.len() as u16) * 0x0001_0001_0001_0001)
}

/// Kept out of line, so that `str`'s `Hash` stays small enough to be inlined.
#[inline(never)]
unsafe fn any_length(schedule: &Schedule, data: &[u8], seed: u64) -> u64 {
    let seed = with_length(seed, data);
    // SAFETY: the caller vouches for AES.
    unsafe {
        match data.len() {
            0 => seed.xor(Block::key(schedule, 0)).scramble(2).low(),
            len @ 1..4 => {
                finish(start::<1>(schedule, seed, |_| Block::new(read_few(data) & ((1 << (8 * len)) - 1), 0)))
            }
            4..=16 => finish(start::<1>(schedule, seed, |_| Block::padded(data))),
            17..=32 => finish(from_both_ends::<2>(schedule, seed, data)),
            33..=64 => finish(from_both_ends::<4>(schedule, seed, data)),
            65..=128 => finish(from_both_ends::<8>(schedule, seed, data)),
            len => {
                let mut lanes: [Block; 8] = start(schedule, seed, |lane| Block::read(data, len - 128 + 16 * lane));
                for chunk in data[..len - 1].as_chunks::<128>().0 {
                    for (index, lane) in lanes.iter_mut().enumerate() {
                        *lane = lane.scramble(1).round(Block::read(chunk, 16 * index));
                    }
                }
                finish(lanes)
            }
        }
    }
}

/// Gives each lane its own scrambled seed and its first block of data.
#[inline(always)]
unsafe fn start<const LANES: usize>(schedule: &Schedule, seed: Block, data: impl Fn(usize) -> Block) -> [Block; LANES] {
    // A loop, because the compiler leaves `array::from_fn` of eight lanes out of line.
    let mut lanes = [seed; LANES];
    for (index, lane) in lanes.iter_mut().enumerate() {
        // SAFETY: the caller vouches for AES.
        *lane = unsafe { lane.xor(Block::key(schedule, index)).scramble(1) }.xor(data(index));
    }
    lanes
}

/// Half of the lanes read from the front and half from the back, overlapping in the middle.
#[inline(always)]
unsafe fn from_both_ends<const LANES: usize>(schedule: &Schedule, seed: Block, data: &[u8]) -> [Block; LANES] {
    let at = |lane: usize| if lane < LANES / 2 { 16 * lane } else { data.len() - 16 * (LANES - lane) };
    // SAFETY: the caller vouches for AES.
    unsafe { start(schedule, seed, |lane| Block::read(data, at(lane))) }
}

#[inline(always)]
unsafe fn finish<const LANES: usize>(lanes: [Block; LANES]) -> u64 {
    // SAFETY: the caller vouches for AES.
    lanes.into_iter().fold(Block::new(0, 0), |all, lane| all.xor(unsafe { lane.scramble(3) })).low()
}

#[cfg(test)]
mod tests {
    use std::array;

    use super::*;

    #[test]
    fn short_keys_are_padded_with_zeros() {
        let bytes: [u8; 16] = array::from_fn(|index| 0xf0 | index as u8);
        for len in (4..=16).filter(|_| super::super::aes_available()) {
            // SAFETY: the processor has the instructions, and both types are 16 bytes of any value.
            let padded: [u8; 16] = unsafe { std::mem::transmute(Block::padded(&bytes[..len]).0) };
            assert_eq!(padded, array::from_fn(|index| if index < len { bytes[index] } else { 0 }));
        }
    }
}
