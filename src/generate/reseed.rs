//! The same case under other randomness.
//!
//! How long a `churn` takes to set off a growth depends on the hashes. A variant therefore keeps each
//! churn's *aim*, the phase that it ended in, and lets the twin find the new number of rounds.

use fastrand::Rng;

use super::Recipe;
use super::run::Run;
use crate::case::{Case, Line, Op};
use crate::twin::{Profile, Vitals};

/// How a churn ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aim {
    /// The growths that began during it, counted up to two.
    began: u32,
    growing: bool,
    /// Rounds since growth last began or ended.
    rounds_since: u32,
}

const MAX_ROUNDS: u32 = 3000;
/// Single operations to spend on the variants of one case.
const BUDGET: usize = 40_000_000;

/// The aim of each line of `case`: none unless it is a churn during which growth begins or ends.
pub fn aims(case: &Case, recipe: &Recipe) -> Vec<Option<Aim>> {
    let mut builder = recipe.builder(case);
    let aim_of = |&line: &Line| {
        let Op::Churn(rounds @ 1..) = line.op else {
            builder.push(line);
            return None;
        };
        let mut aim: Option<Aim> = None;
        let mut seen = 0;
        builder.push_until(Line { op: Op::Churn(1), ..line }, rounds, |before, after| {
            aim.iter_mut().for_each(|aim| aim.rounds_since += 1);
            if before.growing != after.growing {
                aim = Some(Aim {
                    began: (u32::from(after.growing) + aim.map_or(0, |aim| aim.began)).min(2),
                    growing: after.growing,
                    rounds_since: 0,
                });
            }
            seen += 1;
            seen == rounds
        });
        aim
    };
    case.lines.iter().map(aim_of).collect()
}

/// Runs `case` with each churn that has an aim as long as it takes to meet it.
pub fn aimed(case: &Case, aims: &[Option<Aim>], recipe: &Recipe) -> Run {
    let mut builder = recipe.builder(case);
    for (&line, aim) in case.lines.iter().zip(aims) {
        let (Some(aim), Op::Churn(_)) = (aim, line.op) else {
            builder.push(line);
            continue;
        };
        let (mut began, mut rounds, wanted) = (0, 0, if aim.growing { aim.rounds_since } else { 0 });
        let met = |before: &Vitals, after: &Vitals| {
            began += u32::from(after.growing && !before.growing);
            let in_place = began >= aim.began && after.growing == aim.growing;
            rounds += u32::from(in_place);
            rounds > wanted
        };
        builder.push_until(Line { op: Op::Churn(1), ..line }, MAX_ROUNDS, met);
    }
    builder.finish()
}

/// `case` with new hash keys and entropy.
pub fn shaken(case: &Case, rng: &mut Rng) -> Case {
    let lines = case.lines.iter().map(|line| Line { entropy: Some(rng.u32(..1000)), ..*line }).collect();
    Case { seed: rng.u64(..1000), ..case.with_lines(lines) }
}

/// `case` itself and then its variants, until the budget is spent.
pub fn reseeded<'a>(case: &'a Case, recipe: &'a Recipe) -> impl Iterator<Item = Run> + 'a {
    // The aims are those of the release that the case was written for.
    let home = case.go.map(Profile::of).filter(|home| home.swiss == recipe.profile.swiss);
    let aims = aims(case, &Recipe { profile: home.unwrap_or(recipe.profile), ..recipe.clone() });
    let (mut rng, mut spent) = (Rng::with_seed(case.seed), 0);
    let variants = std::iter::from_fn(move || {
        let run = (spent < BUDGET).then(|| aimed(&shaken(case, &mut rng), &aims, recipe))?;
        spent += run.twin.answers.len() + 50;
        Some(run)
    });
    recipe.run(case).into_iter().chain(variants)
}
