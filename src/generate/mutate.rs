//! Mutation and crossover over operations, for libFuzzer.

use fastrand::Rng;

use super::generator::Generator;
use super::{ROUND, Recipe, generate, reseed};
use crate::case::{Case, Dynamic, KeyKind, Line, Op, ValueKind, bytes};

/// Changes `case` in one of several ways. The twin of `recipe` steers the operations that are added.
pub fn mutate(mut case: Case, recipe: &Recipe, rng: &mut Rng) -> Case {
    case.spell_out_entropy();
    let len = case.lines.len();
    let at = rng.usize(..=len);
    let span = at..len.min(at + rng.usize(1..=4));
    match rng.u8(..16) {
        _ if len == 0 => return fresh(recipe, rng),
        0..=3 => return fresh(recipe, rng),
        4..=8 => return with_moves(&case, at, recipe, rng),
        9 => drop(case.lines.drain(span)),
        10 => {
            let copy = case.lines[span].to_vec();
            let to = rng.usize(..=len);
            case.lines.splice(to..to, copy);
        }
        11 => case.lines.swap(at % len, rng.usize(..len)),
        12 => case.lines[at % len].entropy = Some(rng.u16(..).into()),
        13 => return reseed::aimed(&reseed::shaken(&case, rng), &reseed::aims(&case, recipe), recipe).case,
        _ => nudge(&mut case.lines[at % len].op, rng),
    }
    case
}

/// A deep case or a shallow one.
fn fresh(recipe: &Recipe, rng: &mut Rng) -> Case {
    generate(recipe, rng.u64(..) / ROUND * ROUND + 2 * u64::from(rng.bool())).case
}

/// Plays a few moves after line `at`, and keeps the later lines or not.
fn with_moves(case: &Case, at: usize, recipe: &Recipe, rng: &mut Rng) -> Case {
    let mut builder = recipe.builder(case);
    case.lines[..at].iter().for_each(|&line| builder.push(line));
    let mut generator = Generator::resume(builder, rng.fork());
    generator.play_some(rng.usize(1..=6));
    if rng.u8(..4) == 0 {
        return generator.close().case;
    }
    let mut longer = generator.into_builder().case;
    longer.lines.extend(&case.lines[at..]);
    longer
}

fn nudge(op: &mut Op, rng: &mut Rng) {
    if let Op::Fill(_, number) | Op::Unfill(_, number) | Op::Churn(number) | Op::Nans(number) | Op::Next(_, number) = op
    {
        *number += 1;
    }
    match op {
        Op::Fill(from, to) | Op::Unfill(from, to) if rng.bool() => *to = to.saturating_sub(2).max(*from),
        Op::Churn(number) | Op::Nans(number) | Op::Next(_, number) if rng.bool() => {
            *number = number.saturating_sub(2).max(1)
        }
        Op::Iter(iterator) | Op::Drain(iterator) => *iterator = rng.u8(..bytes::ITERATORS),
        _ => {}
    }
}

/// The beginning of `first` and the end of `second`. Operations whose keys or values do not fit are left out.
pub fn cross(mut first: Case, mut second: Case, rng: &mut Rng) -> Case {
    first.spell_out_entropy();
    second.spell_out_entropy();
    first.lines.truncate(rng.usize(..=first.lines.len()));
    for &Line { mut op, entropy } in &second.lines[rng.usize(..=second.lines.len())..] {
        let mut adopt = |code: u64| first.strings.intern(&second.strings.text(code));
        let (key, value) = op.codes_mut();
        if key.is_some() && first.key != second.key || value.is_some() && first.value != second.value {
            continue;
        }
        match (key, second.key) {
            (Some(key), KeyKind::String) => *key = adopt(*key),
            (Some(key), KeyKind::Iface) if let Dynamic::String(code) = Dynamic::of(*key) => {
                *key = Dynamic::String(adopt(code)).code()
            }
            _ => {}
        }
        if let (Some(value), ValueKind::String) = (value, second.value) {
            *value = adopt(*value);
        }
        first.lines.push(Line { op, entropy });
    }
    first
}
