//! The slowest single insert while a map grows.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::keys::mix;

pub const ENTRIES: usize = 4_000_000;
const REPEATS: usize = 3;

/// Every repeat starts from a clone of `empty`, so with one seed, and grows at the same inserts. Each
/// insert counts with its best time, which removes the scheduler's pauses and keeps the map's.
fn slowest<M: Clone>(empty: M, insert: impl Fn(&mut M, u64)) -> Duration {
    let mut best = vec![u32::MAX; ENTRIES];
    // Earlier maps stay alive, so that every repeat pays for fresh pages.
    let mut maps = vec![empty; REPEATS];
    for map in &mut maps {
        let mut last = Instant::now();
        for (number, best) in best.iter_mut().enumerate() {
            insert(black_box(map), mix(number));
            let now = Instant::now();
            *best = (*best).min((now - last).as_nanos().try_into().unwrap_or(u32::MAX));
            last = now;
        }
    }
    Duration::from_nanos(best.into_iter().max().unwrap_or(0).into())
}

/// For `SwissMap`, griddle and hashbrown.
pub fn measure() -> [Duration; 3] {
    [
        slowest(gomap::SwissMap::new(), |map, key| _ = map.insert(key, key)),
        slowest(griddle::HashMap::new(), |map, key| _ = map.insert(key, key)),
        slowest(hashbrown::HashMap::new(), |map, key| _ = map.insert(key, key)),
    ]
}
