//! A stand-alone Go program that reproduces a case under real randomness.

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, context};

use crate::case::{Action, Case, Dynamic, Form, KeyKind, OPERATIONS, Op, ValueKind};
use crate::map::Bug;
use crate::twin::Profile;

/// The program's source. It uses no part of the runtime, retries, and exits with status 1 once a rule breaks.
pub fn go_program(case: &Case) -> String {
    let modern = case.go.is_none_or(|go| Profile::of(go).has_clear_and_clone);
    let mut begun = 0_u64;
    let statements: Vec<String> =
        case.lines.iter().filter_map(|line| statement(case, line.op, modern, &mut begun)).collect();
    let uses = |name: &str| statements.iter().any(|statement| statement.starts_with(name));
    let clones = uses("m, other =");
    let updates = OPERATIONS.iter().filter(|row| uses(&format!("m.{}(", row.name)));
    let updates: Vec<_> = updates.filter_map(|row| Some((row.name, row.update?.operator))).collect();
    let iterators: Vec<String> = (0..64).filter(|iterator| begun >> iterator & 1 != 0).map(variable).collect();
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the default delimiters"));
    let ops = |wanted: fn(&Op) -> bool| case.lines.iter().any(|line| wanted(&line.op));
    let values = context! {
        key => case.key.name(),
        value => case.value.name(),
        known => case.known.map(|bug| bug.name()),
        go => case.go.map(|go| go.to_string()),
        floats => case.key.nan().is_some(),
        panics => ops(|op| *op == Op::Make(Form::Nil, 0)) || case.lines.iter().any(|line| key_of(line.op).is_some_and(|key| case.key.is_unhashable(key))),
        collects => case.known == Some(Bug::FreedOverflow),
        modern,
        iterators,
        clones,
        clears => uses("m.clear("),
        updates,
        gets => uses("m.get(") || clones,
        deletes => uses("m.delete(") || uses("m.unfill(") || uses("m.churn("),
        unfills => uses("m.unfill("),
        churns => uses("m.churn("),
        nans => uses("m.nans("),
        ranges => uses("m.rangeOver(") || clones,
        statements,
    };
    environment.render_str(include_str!("reproducer.go.jinja"), values).expect("a valid template")
}

fn key_of(mut op: Op) -> Option<u64> {
    op.codes_mut().0.copied()
}

fn variable(iterator: u8) -> String {
    format!("iter{}", Case::iterator_name(iterator).to_uppercase())
}

/// `None` for an operation that this Go lacks.
fn statement(case: &Case, op: Op, modern: bool, begun: &mut u64) -> Option<String> {
    let (key, value) = (|code| key(case, code), |code| value(case, code));
    Some(match op {
        Op::Make(Form::Nil, _) => "m = watch(nil)".into(),
        Op::Make(Form::Hint, hint) => format!("m = watch(make(map[key]value, {hint}))"),
        Op::Make(..) => "m = watch(map[key]value{})".into(),
        Op::Keyed(Action::Get | Action::Index, k, _) => format!("m.get({})", key(k)),
        Op::Keyed(Action::Delete, k, _) => format!("m.delete({})", key(k)),
        Op::Keyed(_, k, v) => format!("m.{}({}, {})", op.row().name, key(k), value(v)),
        Op::Fill(from, to) => format!("m.fill({from}, {to})"),
        Op::Unfill(from, to) => format!("m.unfill({from}, {to})"),
        Op::Churn(rounds) => format!("m.churn({rounds})"),
        Op::Nans(count) => format!("m.nans({count})"),
        Op::Iter(iterator) => {
            *begun |= 1 << iterator;
            format!("{} = iteration{{}}", variable(iterator))
        }
        Op::Next(iterator, count) => format!("{}.next(m, {count})", variable(iterator)),
        Op::Drain(iterator) => format!("{}.next(m, all)", variable(iterator)),
        Op::Range(count) => format!("m.rangeOver({})", count.map_or("all".into(), |count| count.to_string())),
        Op::Clear if modern || case.key.nan().is_none() => "m.clear()".into(),
        Op::Clone if modern => "m, other = m.clone(), m".into(),
        Op::Swap if modern && case.lines.iter().any(|line| line.op == Op::Clone) => {
            "if other != nil {\n\t\tm, other = other, m\n\t}".into()
        }
        Op::Clear | Op::Clone | Op::Swap => return None,
    })
}

/// A key as a Go expression. Strings are printable ASCII with escapes, so they stay text.
fn key(case: &Case, code: u64) -> String {
    let float = |number: f64| match number {
        _ if number.is_nan() => "math.NaN()".into(),
        _ if number.is_infinite() => format!("math.Inf({})", number.signum()),
        _ if number == 0.0 && number.is_sign_negative() => "math.Copysign(0, -1)".into(),
        _ => format!("{number:?}"),
    };
    match (case.key, Dynamic::of(code)) {
        (KeyKind::String | KeyKind::U32 | KeyKind::U64, _) | (KeyKind::Iface, Dynamic::Nil | Dynamic::String(_)) => {
            case.key_text(code)
        }
        (KeyKind::F64, _) => float(f64::from_bits(code)),
        (KeyKind::Ptr | KeyKind::Struct | KeyKind::Big, _) => format!("keyNumber({code})"),
        (KeyKind::Chosen, _) => match (code >> 24) as u32 & 0xff_ffff {
            number if case.numbered_key(number) == code => format!("keyNumber({number})"),
            _ => case.key_text(code),
        },
        (KeyKind::Iface, Dynamic::Number(number)) => format!("uint64({number})"),
        (KeyKind::Iface, Dynamic::Float(number)) => format!("float32({})", float(number.into())),
        (KeyKind::Iface, Dynamic::Float64(_)) => format!("float64({})", case.key_text(code)),
        (KeyKind::Iface, Dynamic::Struct(number)) => format!("record{{{number}, \"r\"}}"),
        (KeyKind::Iface, Dynamic::Slice) => "[]byte{}".into(),
    }
}

fn value(case: &Case, code: u64) -> String {
    match case.value {
        ValueKind::String | ValueKind::U64 => case.value_text(code),
        ValueKind::Big | ValueKind::Empty => format!("valueNumber({code})"),
    }
}
