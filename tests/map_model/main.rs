//! The driver of the `api` fuzz target, on seeded random inputs.

mod driver;

use std::panic::catch_unwind;

fn input(seed: u64) -> Vec<u8> {
    let mut state = seed;
    let mut next = move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        (driver::tracked::scramble(state) >> 32) as u8
    };
    // A few favourite bytes make some operations and keys common, and different ones in each input.
    let favourites: [u8; 8] = std::array::from_fn(|_| next());
    (0..1200).map(|_| if next() < 128 { favourites[usize::from(next() % 8)] } else { next() }).collect()
}

#[test]
fn both_families_agree_with_std_through_cursors_and_panics() {
    let mut panics = [0; 4];
    for seed in 0..600 {
        let survived = catch_unwind(|| driver::run(&input(seed))).unwrap_or_else(|_| panic!("seed {seed} failed"));
        panics = std::array::from_fn(|call| panics[call] + survived[call]);
    }
    assert!(panics.iter().all(|&count| count > 100), "too few panics in Hash, Eq, Clone and Drop: {panics:?}");
}
