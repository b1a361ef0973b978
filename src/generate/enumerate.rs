//! Small scopes in full: every sequence of four operations from eight, on maps of five sizes, with an
//! iterator alive from before.

use super::Recipe;
use super::run::Run;
use crate::case::{Case, KeyKind, Op};

const DEPTH: u32 = 4;
const ALPHABET: u64 = 8;
const SIZES: [u32; 5] = [1, 2, 8, 13, 27];
const KEYS: [KeyKind; 2] = [KeyKind::F64, KeyKind::String];
/// Cases in all.
pub const COUNT: u64 = ALPHABET.pow(DEPTH) * (SIZES.len() * KEYS.len()) as u64;

/// Case number `rest` of the enumeration, if there is one.
pub fn small_scope(recipe: &Recipe, header: &mut Case, mut rest: u64) -> Option<Run> {
    let mut digit = |base: u64| {
        let digit = rest % base;
        rest /= base;
        digit as usize
    };
    let (key, size) = (KEYS[digit(KEYS.len() as u64)], SIZES[digit(SIZES.len() as u64)]);
    let letters = [(); DEPTH as usize].map(|()| digit(ALPHABET));
    if rest != 0 || !recipe.keys.contains(&key) {
        return None;
    }
    (header.key, header.collide) = (key, 0);
    let mut builder = recipe.builder(header);
    [Op::Fill(0, size), Op::Iter(0), Op::Next(0, 1)].into_iter().for_each(|op| builder.push(op));
    for letter in letters {
        let (first, end) = (header.numbered_key(0), builder.window().end);
        builder.push(match letter {
            0 => Op::Fill(end, end + 1),
            1 => Op::Fill(0, end),
            2 => Op::delete(first),
            3 => Op::Unfill(0, end),
            4 => Op::set(key.nan().unwrap_or(first), header.value.numbered(1)),
            5 => Op::Next(0, 1),
            6 => Op::Clear,
            _ => Op::Clone,
        });
    }
    builder.push(Op::Drain(0));
    Some(builder.finish())
}
