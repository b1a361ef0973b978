//! One frame for a terminal, or as JSON.

use crate::report::terminal::{self, Style};
use crate::text::{counted, printable};
use crate::view::scene::{Row, Slot, Strip, View};
use crate::view::{Frame, Recording};

/// Fields wrap at this column.
const COLUMNS: usize = 100;

/// Go's map, then the twin's if it differs, then the findings.
pub fn render(recording: &Recording, frame: &Frame, colour: bool) -> String {
    let Frame { operation, text, step, steps, action, go_map, twin_map, .. } = frame;
    let mut lines = vec![format!("{} on {}", printable(&recording.name).replace('\n', "\\n"), recording.go())];
    let place = operation.map_or_else(String::new, |operation| format!("operation {operation}: "));
    lines.push(format!("after {place}{text}"));
    if let Some(action) = action.as_ref().filter(|_| *steps > 1 || *step == 0) {
        lines.push(format!("step {step} of {steps}: {action}"));
    }
    lines.extend(recording.notes.iter().map(|note| format!("note: {note}")));
    let swiss = recording.fields.swiss;
    side(&mut lines, "Go", go_map, twin_map.as_ref(), swiss);
    match twin_map {
        Some(twin) => side(&mut lines, "The twin differs where marked with !", twin, Some(go_map), swiss),
        None => lines.extend([String::new(), "The twin is the same.".into()]),
    }
    let style = Style { colour, known_in_full: true, ..Style::default() };
    lines.join("\n") + "\n" + &terminal::findings(&recording.findings, style)
}

pub fn json(recording: &Recording, frame: &Frame) -> String {
    #[derive(serde::Serialize)]
    struct Document<'a> {
        case: &'a str,
        go: String,
        #[serde(flatten)]
        frame: &'a Frame,
        notes: &'a [String],
        findings: &'a [crate::check::Finding],
    }
    let Recording { name, notes, findings, .. } = recording;
    let document = Document { case: name, go: recording.go(), frame, notes, findings };
    serde_json::to_string_pretty(&document).expect("only string keys") + "\n"
}

fn side(lines: &mut Vec<String>, title: &str, view: &View, other: Option<&View>, swiss: bool) {
    let flag = |differs: &dyn Fn(&View) -> bool| if other.is_some_and(differs) { "!" } else { "" };
    lines.extend([String::new(), title.into()]);
    if let Some(answer) = &view.answer {
        wrap(lines, "answer", [format!("{}{answer}", flag(&|other| other.answer != view.answer))]);
    }
    let field =
        |field: &(&str, String)| format!("{}{}={}", flag(&|other| !other.header.contains(field)), field.0, field.1);
    wrap(lines, "header", view.header.iter().map(field));
    for cursor in &view.iterators {
        let same = |other: &View| {
            other.iterators.iter().any(|other| (&other.name, &other.fields) == (&cursor.name, &cursor.fields))
        };
        let path = [
            format!("{}started at {};", flag(&|other| !same(other)), cursor.start.text),
            format!("now at {};", cursor.position.text),
            format!("{} yielded", cursor.yields),
        ];
        wrap(lines, &format!("iterator {}", cursor.name), path);
        wrap(lines, "", cursor.fields.iter().map(|(name, value)| format!("{name}={value}")));
    }
    if !view.directory.is_empty() {
        let cut = view.header.iter().any(|field| field.0 == "dirLen" && field.1 != view.directory.len().to_string());
        let entries = view.directory.iter().enumerate().map(|(entry, table)| format!("[{entry}]=table {table}"));
        wrap(lines, "directory", entries.chain(cut.then(|| "...".into())));
    }
    let unit = if swiss { "group" } else { "bucket" };
    if view.hidden > 0 {
        view.overview.iter().for_each(|strip| {
            wrap(lines, &strip.name, [sparkline(strip), format!("{} a cell", counted(strip.each as u64, unit))])
        });
    }
    for part in &view.parts {
        lines.push(String::new());
        let theirs = |other: &View, field| {
            other.parts.iter().any(|other| other.number == part.number && other.fields.contains(field))
        };
        wrap(
            lines,
            &part.name,
            part.fields.iter().map(|field| format!("{}{}={}", flag(&|other| !theirs(other, field)), field.0, field.1)),
        );
        for row in &part.rows {
            let mut heading = format!("    {unit} {}", row.index);
            if row.overflow > 0 {
                heading += &format!(", overflow {}", row.overflow);
            }
            for cursor in view.iterators.iter().filter(|_| row.overflow == 0) {
                for (spot, verb) in [(&cursor.start, "started"), (&cursor.position, "is")] {
                    if spot.place == Some((part.number, row.index)) {
                        heading += &format!("  <- {} {verb} here", cursor.name);
                    }
                }
            }
            lines.push(heading);
            slots(lines, row);
        }
    }
    if view.hidden > 0 {
        lines.extend([String::new(), format!("  {} not shown; --all prints them", counted(view.hidden as u64, unit))]);
    }
}

/// One line for each full slot, and one for each run of equal marks.
fn slots(lines: &mut Vec<String>, row: &Row) {
    let sign = |slot: &usize| {
        let signs = [(&row.differs, '!'), (&row.changed, '*'), (&row.touched, '>')];
        signs.into_iter().find(|(slots, _)| slots.contains(slot)).map_or(' ', |sign| sign.1)
    };
    let numbered: Vec<(usize, char, &Slot)> =
        row.slots.iter().enumerate().map(|(number, slot)| (number, sign(&number), slot)).collect();
    for run in numbered.chunk_by(|one, next| matches!(one.2, Slot::Marked { .. }) && (one.1, one.2) == (next.1, next.2))
    {
        let (first, sign, slot) = run[0];
        let numbers = if run.len() > 1 { format!("{first}-{}", first + run.len() - 1) } else { first.to_string() };
        lines.push(match slot {
            Slot::Full { byte, key, value } => format!("    {sign} {numbers:4} {byte:#04x}  {key} => {value}"),
            Slot::Marked { byte, mark } => format!("    {sign} {numbers:4} {byte:#04x}  {mark}"),
        });
    }
}

fn sparkline(strip: &Strip) -> String {
    let cell = |load: char| {
        load.to_digit(10).map_or('~', |load| ['_', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█', '█'][load as usize])
    };
    strip.load.chars().map(cell).collect()
}

/// `items` after a label, on as many lines as they need.
fn wrap(lines: &mut Vec<String>, label: &str, items: impl IntoIterator<Item = String>) {
    let mut line = format!("  {label:11}");
    for (number, item) in items.into_iter().enumerate() {
        if number > 0 && line.chars().count() + 2 + item.chars().count() > COLUMNS {
            lines.push(std::mem::replace(&mut line, " ".repeat(13)));
        }
        line += &format!("  {item}");
    }
    lines.push(line);
}
