//! Compares another map's B with Go's, wherever Go's does not depend on chance.

use super::Profile;
use crate::case::{Action, Answer, Buckets, Fields, Form, Program, Trace, limits};

/// The first step after which B differs, with that map's B and Go's.
///
/// A same-size growth puts off a doubling, and when one begins is up to the hash. It takes as many overflow
/// buckets as buckets, and so more than eight insertions a bucket. A map that has had so many is left
/// alone from then on, as is a clone, whose size differs between releases.
pub fn first_difference(profile: &Profile, program: &Program, trace: &Trace) -> Option<(usize, u8, u64)> {
    if profile.swiss || !trace.answers.iter().any(|answer| Buckets::of(answer).is_some()) {
        return None;
    }
    let twin = profile.trace(&Program { detail: true, ..program.clone() });
    let writes = |answer: &Answer| {
        let action = program.steps[answer.step()].action;
        action.assigns() || matches!(action, Action::Make | Action::Delete | Action::Clear | Action::Clone)
    };
    let go = twin.answers.iter().zip(&twin.states).filter(|(answer, _)| writes(answer));
    // For each map that is still compared, its length and its insertions so far.
    let mut maps: [Option<(u32, u64)>; limits::MAPS] = [None; _];
    for (answer, (expected, state)) in trace.answers.iter().filter(|answer| writes(answer)).zip(go) {
        let (step, b) = (program.steps[answer.step()], Fields::of(false).get("B", state));
        let map = &mut maps[usize::from(step.map)];
        *map = match step.action {
            Action::Make => matches!(Form::ALL[step.key as usize], Form::Plain | Form::Hint).then_some((0, 0)),
            Action::Clone => None,
            _ => map.map(|(len, insertions)| (expected.len, insertions + u64::from(expected.len > len))),
        }
        .filter(|&(_, insertions)| insertions <= 8 << b && answer.len == expected.len);
        if let Some(theirs) = Buckets::of(answer).filter(|theirs| map.is_some() && u64::from(theirs.b) != b) {
            return Some((answer.step(), theirs.b, b));
        }
    }
    None
}
