//! The exact distribution of a `range`'s first key, from a map's layout alone.
//!
//! Starts are uniform, but keys are not: a key that follows empty slots collects their chances too.

use crate::case::{Group, Layout};

/// For each start with any chance: the first key, and that chance.
pub type Chances = Vec<(u64, f64)>;

/// `hash` gives a key's hash, which decides where the keys of an old bucket count.
pub fn classic(layout: &Layout, hash: impl Fn(u64) -> u64) -> Chances {
    let [new, old @ ..] = &layout.parts[..] else { return Vec::new() };
    let buckets = new.chains.len();
    let first_in_chain = |bucket: usize, offset: usize| {
        // Tophash marks 2 to 4 in the first slot mean that an old chain is evacuated.
        let waiting = old
            .first()
            .map(|old| &old.chains[bucket % old.chains.len()])
            .filter(|chain| !(2..=4).contains(&chain[0].ctrl[0]));
        let keys = waiting
            .unwrap_or(&new.chains[bucket])
            .iter()
            .flat_map(|group| (0..8).filter_map(move |i| group.entries[(offset + i) % 8]));
        keys.map(|entry| entry.0).find(|&key| waiting.is_none() || hash(key) as usize % buckets == bucket)
    };
    let firsts = |offset| from_each_start((0..buckets).map(|bucket| first_in_chain(bucket, offset)).collect());
    (0..8).flat_map(firsts).map(|key| (key, 1.0 / (8 * buckets) as f64)).collect()
}

pub fn swiss(layout: &Layout) -> Chances {
    let slots = |chains: &[Vec<Group>]| {
        chains.iter().flat_map(|chain| chain[0].entries).map(|entry| entry.map(|entry| entry.0)).collect()
    };
    let tables: Vec<Vec<u64>> = layout.parts.iter().map(|table| from_each_start(slots(&table.chains))).collect();
    let entries = |table: usize| layout.parts[table].field("entries").max(1) as f64;
    let directory: f64 = (0..tables.len()).map(entries).sum();
    // An empty table hands its chance to the next one that is not.
    let first_tables =
        from_each_start((0..tables.len()).map(|table| (!tables[table].is_empty()).then_some(table)).collect());
    let chances = first_tables.into_iter().enumerate().flat_map(|(start, table)| {
        let chance = entries(start) / directory / tables[table].len() as f64;
        tables[table].iter().map(move |&key| (key, chance))
    });
    chances.collect()
}

/// For each start in a ring, the first item at or after it. Empty if the ring has no item.
fn from_each_start<T: Copy>(ring: Vec<Option<T>>) -> Vec<T> {
    let Some(mut next) = ring.iter().copied().flatten().next() else { return Vec::new() };
    let mut firsts: Vec<T> = ring
        .iter()
        .rev()
        .map(|item| {
            next = item.unwrap_or(next);
            next
        })
        .collect();
    firsts.reverse();
    firsts
}
