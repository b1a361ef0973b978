//! Writes the text form.

use std::fmt;

use super::{Case, Form, Hash, Op};

impl Case {
    pub fn iterator_name(iterator: u8) -> String {
        if iterator < 26 { char::from(b'a' + iterator).into() } else { format!("i{iterator}") }
    }

    /// An operation as a line of text, without its entropy.
    pub fn op_text(&self, op: Op) -> String {
        let arguments = match op {
            Op::Make(Form::Plain, _) | Op::Range(None) | Op::Clear | Op::Clone | Op::Swap => String::new(),
            Op::Make(Form::Literal, _) => " literal".into(),
            Op::Make(Form::Stack, _) => " stack".into(),
            Op::Make(Form::Nil, _) => " nil".into(),
            Op::Make(Form::Hint, count) | Op::Churn(count) | Op::Nans(count) | Op::Range(Some(count)) => {
                format!(" {count}")
            }
            Op::Set(key, value) | Op::Add(key, value) => format!(" {} {}", self.key_text(key), self.value_text(value)),
            Op::Get(key) | Op::Index(key) | Op::Del(key) => format!(" {}", self.key_text(key)),
            Op::Fill(from, to) | Op::Unfill(from, to) => format!(" {from} {to}"),
            Op::Iter(iterator) | Op::Drain(iterator) => format!(" {}", Self::iterator_name(iterator)),
            Op::Next(iterator, count) => format!(" {} {count}", Self::iterator_name(iterator)),
        };
        format!("{}{arguments}", Op::NAMES[op.number()])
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
