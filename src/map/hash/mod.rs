//! Go's hash functions: `memhash`, `memhash32` and `memhash64`, with AES or without.

#[cfg(target_arch = "x86_64")]
mod aes;
mod hasher;
mod portable;

pub use hasher::{GoHasher, GoState};
pub use portable::Portable;
pub(crate) use portable::fold;

/// Go's `aeskeysched`, aligned for the instructions that read it.
#[derive(Clone)]
#[repr(align(16))]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
struct Schedule([u64; 16]);

/// A process's hash keys, and which function uses them.
#[derive(Clone)]
#[repr(C)]
pub struct HashKeys {
    schedule: Schedule,
    /// Go's `hashkey`.
    words: [u64; 4],
    /// True only if the processor has the AES instructions.
    aes: bool,
    portable: Portable,
}

/// Whether this processor can compute the AES hash of Go on amd64.
pub fn aes_available() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("aes") && std::arch::is_x86_feature_detected!("ssse3");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Calls the AES form of a hash function if the keys choose it.
macro_rules! aes_if_chosen {
    ($keys:ident, $function:ident($($argument:expr),*)) => {
        #[cfg(target_arch = "x86_64")]
        if $keys.aes {
            // SAFETY: `aes` is set only after the processor was seen to have the instructions.
            return unsafe { aes::$function(&$keys.schedule, $($argument),*) };
        }
    };
}

impl HashKeys {
    /// Takes the 16 words of the AES schedule and then the 4 portable words from `next`.
    pub fn new(prefer_aes: bool, portable: Portable, mut next: impl FnMut() -> u64) -> Self {
        Self {
            schedule: Schedule(std::array::from_fn(|_| next())),
            words: std::array::from_fn(|_| next() | 1),
            aes: prefer_aes && aes_available(),
            portable,
        }
    }

    #[inline(always)]
    pub fn bytes(&self, data: &[u8], seed: u64) -> u64 {
        aes_if_chosen!(self, bytes(data, seed));
        self.portable.bytes(&self.words, data, seed)
    }

    #[inline(always)]
    pub fn word32(&self, word: u32, seed: u64) -> u64 {
        aes_if_chosen!(self, word(u64::from(word), seed));
        self.portable.bytes(&self.words, &word.to_le_bytes(), seed)
    }

    #[inline(always)]
    pub fn word64(&self, word: u64, seed: u64) -> u64 {
        aes_if_chosen!(self, word(word, seed));
        self.portable.word64(&self.words, word, seed)
    }
}
