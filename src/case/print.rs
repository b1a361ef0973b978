//! Writes the text form, and puts answers into words.

use std::fmt;

use super::{Action, Answer, Case, Form, Hash, Op, Operands, Outcome, Program};

impl Case {
    pub fn iterator_name(iterator: u8) -> String {
        if iterator < 26 { char::from(b'a' + iterator).into() } else { format!("i{iterator}") }
    }

    /// An operation as a line of text, without its entropy.
    pub fn op_text(&self, op: Op) -> String {
        let (_, first, second) = op.parts();
        let operands = match op.row().operands {
            Operands::Nothing => String::new(),
            Operands::Form if first == Form::Hint as u64 => second.to_string(),
            Operands::Form => Form::NAMES[first as usize].into(),
            Operands::Key => self.key_text(first),
            Operands::KeyValue => format!("{} {}", self.key_text(first), self.value_text(second)),
            Operands::KeyRange => format!("{first} {second}"),
            Operands::Entries if first == 0 => String::new(),
            Operands::Count | Operands::Entries => first.to_string(),
            Operands::NewIterator | Operands::Iterator => Self::iterator_name(first as u8),
            Operands::IteratorEntries => format!("{} {second}", Self::iterator_name(first as u8)),
        };
        format!("{} {operands}", op.row().name).trim_end().into()
    }

    pub fn entry_text(&self, key: u64, value: u64) -> String {
        format!("{} => {}", self.key_text(key), self.value_text(value))
    }

    /// An answer in words.
    pub fn answer_text(&self, answer: &Answer) -> String {
        match answer.outcome() {
            Outcome::Done if answer.value == 0 => "done".into(),
            Outcome::Done => self.value_text(answer.value),
            Outcome::Found => format!("found {}", self.value_text(answer.value)),
            Outcome::Missing => "not found".into(),
            Outcome::Yielded => self.entry_text(answer.key, answer.value),
            Outcome::Ended => "end".into(),
            Outcome::Panicked => "panic".into(),
            Outcome::Inspected => "checkpoint".into(),
        }
    }

    /// The single operation of `program` that `answer` belongs to, and what the answer says.
    pub fn exchange_text(&self, program: &Program, answer: &Answer) -> (String, String) {
        let step = program.steps[answer.step()];
        let operation = match (step.action, program.line_of(answer.step()).map(|line| self.lines[line].op)) {
            (action, _) if action.has_key() => self.op_text(Op::Keyed(action, step.key, step.value)),
            (Action::Audit, _) => "(audit)".into(),
            (Action::Make, Some(op @ Op::Make(..))) => self.op_text(op),
            (Action::Make, _) | (_, None) => "(make)".into(),
            (_, Some(op)) => self.op_text(op),
        };
        let is_value = step.action == Action::Index && answer.outcome() == Outcome::Done;
        (operation, if is_value { self.value_text(answer.value) } else { self.answer_text(answer) })
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Aes { "aes" } else { "portable" })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "gomap 1\nmap {} {}", self.key.name(), self.value.name())?;
        let headers = [
            (self.seed != 0).then(|| format!("seed {}", self.seed)),
            self.go.map(|go| format!("go {go}")),
            self.model.map(|model| format!("model {model}")),
            self.hash.map(|hash| format!("hash {hash}")),
            (self.collide != 0).then(|| format!("collide {:#x}", self.collide)),
            self.known.map(|bug| format!("known {}", bug.name())),
            self.stats.then(|| "stats".to_owned()),
        ];
        headers.iter().flatten().try_for_each(|header| writeln!(f, "{header}"))?;
        self.lines.iter().try_for_each(|line| match line.entropy {
            Some(entropy) => writeln!(f, "{} @{entropy}", self.op_text(line.op)),
            None => writeln!(f, "{}", self.op_text(line.op)),
        })
    }
}
