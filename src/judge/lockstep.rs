//! Is the twin equal to Go?

use crate::case::{Answer, Case, Fields, Group, Layout, Outcome, Trace};
use crate::map::inspect::DRAWS;

/// One thing that the two sides disagree on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// A stable name, by which findings are grouped.
    pub field: String,
    /// Where, if the name does not say.
    pub place: String,
    pub go: String,
    pub twin: String,
}

fn differ(field: &str, place: &str, go: impl ToString, twin: impl ToString) -> Option<Difference> {
    let (go, twin) = (go.to_string(), twin.to_string());
    (go != twin).then(|| Difference { field: field.into(), place: place.into(), go, twin })
}

/// The index of the first answer that differs.
pub fn first_difference(go: &Trace, twin: &Trace) -> Option<usize> {
    if bytemuck::cast_slice::<Answer, u8>(&go.answers) == bytemuck::cast_slice::<Answer, u8>(&twin.answers) {
        return None;
    }
    Some(go.answers.iter().zip(&twin.answers).take_while(|(go, twin)| go == twin).count())
}

/// The first field in which answer `index` of two detailed traces differs. `None` if only the slots do.
pub fn name_field(case: &Case, go: &Trace, twin: &Trace, index: usize, fields: Fields) -> Option<Difference> {
    let (Some(ours), Some(theirs)) = (twin.answers.get(index), go.answers.get(index)) else {
        return differ("answers", "", go.answers.len(), twin.answers.len());
    };
    let iterates = [ours, theirs].iter().any(|answer| answer.outcome() == Outcome::Yielded);
    let answers =
        differ(if iterates { "iteration" } else { "answer" }, "", case.answer_text(theirs), case.answer_text(ours));
    let in_state = |list: &[crate::map::inspect::Field]| {
        let (theirs, ours) = go.states.get(index).zip(twin.states.get(index))?;
        list.iter().find_map(|field| differ(field.name, "", field.get(theirs), field.get(ours)))
    };
    differ("count", "", theirs.len, ours.len)
        .or_else(|| in_state(fields.header))
        .or_else(|| in_state(&[DRAWS]))
        .or(answers.map(|answers| if iterates { set_or_order(go, twin, index, answers) } else { answers }))
        .or_else(|| in_state(fields.cursor))
}

/// Tells a wrong set from a wrong order, by what the two sides yield from `index` on in all.
fn set_or_order(go: &Trace, twin: &Trace, index: usize, difference: Difference) -> Difference {
    let rest = |trace: &Trace| {
        let step = trace.answers[index].step();
        let same_step = trace.answers[index..].iter().take_while(|answer| answer.step() == step);
        let yields = same_step.filter(|answer| answer.outcome() == Outcome::Yielded);
        let mut entries: Vec<(u64, u64)> = yields.map(|answer| (answer.key, answer.value)).collect();
        entries.sort_unstable();
        entries
    };
    let field = if rest(go) == rest(twin) { "iteration order" } else { "iteration set" };
    Difference { field: field.into(), ..difference }
}

/// The first place in which two layouts differ.
pub fn name_slot(case: &Case, go: &Layout, twin: &Layout, fields: Fields) -> Option<Difference> {
    let in_group = |place: String, theirs: &Group, ours: &Group| {
        let text =
            |entry: Option<(u64, u64)>| entry.map_or("nothing".into(), |(key, value)| case.entry_text(key, value));
        (0..8).find_map(|slot| {
            let place = format!("{place}, slot {slot}");
            let byte = |group: &Group| format!("{:#04x}", group.ctrl[slot]);
            differ("slot", &place, text(theirs.entries[slot]), text(ours.entries[slot]))
                .or_else(|| differ(if fields.swiss { "ctrl" } else { "tophash" }, &place, byte(theirs), byte(ours)))
        })
    };
    differ(if fields.swiss { "tables" } else { "arrays" }, "", go.parts.len(), twin.parts.len()).or_else(|| {
        go.parts.iter().zip(&twin.parts).enumerate().find_map(|(number, (theirs, ours))| {
            let (part, unit) = match (fields.swiss, number) {
                (true, _) => (format!("table {number}"), format!("table {number}, group")),
                (false, 0) => ("the buckets".into(), "bucket".into()),
                (false, _) => ("the old buckets".into(), "old bucket".into()),
            };
            let counts = theirs
                .fields
                .iter()
                .zip(&ours.fields)
                .find_map(|(theirs, ours)| differ(theirs.0, &part, theirs.1, ours.1));
            let (head, (theirs, ours)) =
                match theirs.chains.iter().zip(&ours.chains).enumerate().find(|(_, (a, b))| a != b) {
                    Some(chains) if counts.is_none() => chains,
                    _ => return counts,
                };
            let place = |link: usize| {
                format!("{unit} {head}{}", if link == 0 { String::new() } else { format!(", overflow {link}") })
            };
            (theirs.iter().zip(ours).enumerate().find_map(|(link, (theirs, ours))| in_group(place(link), theirs, ours)))
                .or_else(|| differ("chain length", &place(0), theirs.len(), ours.len()))
        })
    })
}
