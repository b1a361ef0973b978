//! The AES hash of Go on amd64.
//!
//! The round is inline assembly and not the intrinsic, because a function with
//! `#[target_feature]` cannot be inlined into a caller that was built without the feature.
//!
//! # Safety
//! Every `unsafe fn` here needs a processor with the AES instructions, and nothing else.

use std::arch::asm;
use std::arch::x86_64::{__m128i, _mm_cvtsi128_si64, _mm_set_epi64x, _mm_xor_si128};
use std::array;

use super::portable::{read_few, read32, read64};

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
        Self::new(read64(data, at), read64(data, at + 8))
    }

    /// One to 16 bytes padded with zeros, without reading past their end.
    #[inline(always)]
    fn padded(data: &[u8]) -> Self {
        match data.len() {
            len @ 9.. => Self::new(read64(data, 0), read64(data, len - 8) >> (8 * (16 - len))),
            len @ 4.. => Self::new(read32(data, 0) | read32(data, len - 4) << (8 * (len - 4)), 0),
            len => Self::new(read_few(data) & ((1 << (8 * len)) - 1), 0),
        }
    }

    #[inline(always)]
    fn key(schedule: &[u64; 16], index: usize) -> Self {
        Self::new(schedule[2 * index], schedule[2 * index + 1])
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
    unsafe fn scramble(self, rounds: usize) -> Self {
        // SAFETY: the caller vouches for AES.
        (0..rounds).fold(self, |block, _| unsafe { block.round(block) })
    }
}

#[inline(always)]
pub unsafe fn word(schedule: &[u64; 16], word: u64, seed: u64) -> u64 {
    // SAFETY: the caller vouches for AES.
    (0..3).fold(Block::new(seed, word), |block, index| unsafe { block.round(Block::key(schedule, index)) }).low()
}

#[inline(always)]
pub unsafe fn bytes(schedule: &[u64; 16], data: &[u8], seed: u64) -> u64 {
    let len = data.len();
    let seed = Block::new(seed, u64::from(len as u16) * 0x0001_0001_0001_0001);
    // SAFETY: the caller vouches for AES.
    unsafe {
        match len {
            1..=16 => finish(start::<1>(schedule, seed, |_| Block::padded(data))),
            17..=32 => finish(from_both_ends::<2>(schedule, seed, data)),
            _ => uncommon(schedule, seed, data),
        }
    }
}

#[inline(never)]
unsafe fn uncommon(schedule: &[u64; 16], seed: Block, data: &[u8]) -> u64 {
    // SAFETY: the caller vouches for AES.
    unsafe {
        match data.len() {
            0 => seed.xor(Block::key(schedule, 0)).scramble(2).low(),
            ..=64 => finish(from_both_ends::<4>(schedule, seed, data)),
            ..=128 => finish(from_both_ends::<8>(schedule, seed, data)),
            len => {
                let mut lanes: [Block; 8] = start(schedule, seed, |lane| Block::read(data, len - 128 + 16 * lane));
                for chunk in data[..len - 1].as_chunks::<128>().0 {
                    lanes = array::from_fn(|lane| lanes[lane].scramble(1).round(Block::read(chunk, 16 * lane)));
                }
                finish(lanes)
            }
        }
    }
}

/// Gives each lane its own scrambled seed and its first block of data.
#[inline(always)]
unsafe fn start<const LANES: usize>(
    schedule: &[u64; 16],
    seed: Block,
    data: impl Fn(usize) -> Block,
) -> [Block; LANES] {
    // SAFETY: the caller vouches for AES.
    array::from_fn(|lane| unsafe { seed.xor(Block::key(schedule, lane)).scramble(1) }.xor(data(lane)))
}

/// Half of the lanes read from the front and half from the back, overlapping in the middle.
#[inline(always)]
unsafe fn from_both_ends<const LANES: usize>(schedule: &[u64; 16], seed: Block, data: &[u8]) -> [Block; LANES] {
    let at = |lane: usize| if lane < LANES / 2 { 16 * lane } else { data.len() - 16 * (LANES - lane) };
    // SAFETY: the caller vouches for AES.
    unsafe { start(schedule, seed, |lane| Block::read(data, at(lane))) }
}

#[inline(always)]
unsafe fn finish<const LANES: usize>(lanes: [Block; LANES]) -> u64 {
    // SAFETY: the caller vouches for AES.
    lanes.into_iter().fold(Block::new(0, 0), |all, lane| all.xor(unsafe { lane.scramble(3) })).low()
}
