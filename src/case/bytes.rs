//! The byte form, which libFuzzer stores and mutates. Every byte string is a case.
//!
//! ```text
//! case  = prefix?, key kind % 9, value kind % 4, hash % 2, seed, collide, line*
//! line  = opcode, operands, entropy if the opcode's high bit is set
//! ```
//!
//! Numbers are LEB128, reduced to their range; bytes past the end read as zero. An opcode's low seven bits,
//! modulo the number of operations, are a row of [`OPERATIONS`].
//!
//! The moduli are frozen, so that a stored corpus keeps its meaning. Without a prefix, which is version 1, there
//! are 17 operations. A case with a later operation has a prefix, which says how many there are.

use super::{Case, Dynamic, Form, Hash, KeyKind, Line, Need, OPERATIONS, Op, Operands, Strings, ValueKind, limits};

const KEY_KINDS: u8 = 9;
const VALUE_KINDS: u8 = 4;
const FIRST_OPCODES: u8 = 17;
const HAS_ENTROPY: u8 = 0x80;

// Tighter than the text form's limits, to keep every input quick.
/// Counts and size hints are below this.
pub const COUNT: u32 = 1 << 12;
const KEY_NUMBERS: u32 = 1 << 20;
pub const ITERATORS: u8 = 4;
const STRING_BYTES: u32 = 1 << 10;
/// Decoding stops at the line that would pass this many steps.
const STEPS: usize = 1 << 14;
/// Or this many lines that may walk a whole map.
const WALKS: usize = 1 << 8;

/// The count stands twice, so that a fuzzer's mutation does not make one that a later release would come to know.
fn prefix(opcodes: u8) -> [u8; 10] {
    [0, b'g', b'o', b'm', b'a', b'p', 0, 2, opcodes, !opcodes]
}

pub fn decode(bytes: &[u8]) -> Case {
    decode_as(bytes, None)
}

/// With `kinds`, the case has those in place of its own.
pub fn decode_as(bytes: &[u8], kinds: Option<(KeyKind, ValueKind)>) -> Case {
    let mut later = FIRST_OPCODES + 1..=OPERATIONS.len() as u8;
    let prefixed = later.find_map(|opcodes| Some((opcodes, bytes.strip_prefix(&prefix(opcodes))?)));
    let (opcodes, mut reader) =
        prefixed.map_or((FIRST_OPCODES, Reader(bytes)), |(opcodes, rest)| (opcodes, Reader(rest)));
    let key = KeyKind::ALL[usize::from(reader.byte() % KEY_KINDS)];
    let value = ValueKind::ALL[usize::from(reader.byte() % VALUE_KINDS)];
    let (key, value) = kinds.unwrap_or((key, value));
    let hash = [Hash::Portable, Hash::Aes][usize::from(reader.byte() % 2)];
    let mut case = Case::new(key, value, reader.number());
    case.hash = Some(hash);
    case.collide = reader.number();
    let (mut steps, mut walks, mut stack_maps) = (0, 0, 0);
    while !reader.0.is_empty() {
        let opcode = reader.byte();
        let op = reader.op((opcode & !HAS_ENTROPY) % opcodes, &mut case);
        let entropy = (opcode & HAS_ENTROPY != 0).then(|| reader.number() as u32);
        // An `iter` is free, so that the ones added below never push a line out.
        steps += if matches!(op, Op::Iter(_)) { 0 } else { op.steps() };
        walks += usize::from(matches!(op, Op::Drain(_) | Op::Range(_) | Op::Clone | Op::Next(_, 64..)));
        stack_maps += usize::from(op == Op::Make(Form::Stack, 0));
        if steps > STEPS || walks > WALKS || stack_maps > limits::STACK_MAPS {
            break;
        }
        case.lines.push(Line { op, entropy });
    }
    case.declare_iterators();
    case
}

/// The inverse of [`decode`], for a case within the byte form's limits.
pub fn encode(case: &Case) -> Vec<u8> {
    let opcodes = case.lines.iter().map(|line| line.op.parts().0 + 1).max().filter(|&opcodes| opcodes > FIRST_OPCODES);
    let mut writer = Writer(opcodes.into_iter().flat_map(prefix).collect());
    writer.0.extend([case.key as u8, case.value as u8, u8::from(case.hash == Some(Hash::Aes))]);
    writer.numbers([case.seed, case.collide]);
    for line in &case.lines {
        writer.0.push(line.op.parts().0 | if line.entropy.is_some() { HAS_ENTROPY } else { 0 });
        writer.op(line.op, case);
        writer.numbers(line.entropy);
    }
    writer.0
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    fn number(&mut self) -> u64 {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte();
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        number
    }

    fn below(&mut self, bound: u32) -> u64 {
        self.number() % u64::from(bound)
    }

    /// An even number is twice a code; an odd one tells the length of the literal that follows.
    fn string(&mut self, strings: &mut Strings) -> u64 {
        let number = self.number();
        if number.is_multiple_of(2) {
            return number / 2 % (Strings::LAST_NUMERAL + 1);
        }
        let (text, rest) = self.0.split_at(self.0.len().min((number / 2 % u64::from(STRING_BYTES)) as usize));
        self.0 = rest;
        strings.intern(text)
    }

    fn key(&mut self, case: &mut Case) -> u64 {
        let float = |number: f64| case.key.float(number).expect("a kind with floats");
        match case.key {
            KeyKind::String => self.string(&mut case.strings),
            KeyKind::U32 | KeyKind::Ptr | KeyKind::Struct => (self.number() as u32).into(),
            KeyKind::U64 | KeyKind::Big | KeyKind::Chosen => self.number(),
            // With its bytes swapped, a round float is a small number.
            KeyKind::F64 => float(f64::from_bits(self.number().swap_bytes())),
            KeyKind::Iface => match self.byte() % 6 {
                0 => Dynamic::Nil.code(),
                1 => Dynamic::Number(self.number() & Dynamic::MAX_NUMBER).code(),
                2 => float(f32::from_bits(self.number() as u32).into()),
                3 => Dynamic::String(self.string(&mut case.strings)).code(),
                4 => Dynamic::Struct(self.number() as u32).code(),
                _ => Dynamic::Slice.code(),
            },
        }
    }

    fn value(&mut self, case: &mut Case) -> u64 {
        match case.value {
            ValueKind::String => self.string(&mut case.strings),
            ValueKind::U64 | ValueKind::Big => self.number(),
            ValueKind::Empty => 0,
        }
    }

    fn op(&mut self, opcode: u8, case: &mut Case) -> Op {
        let row = match &OPERATIONS[usize::from(opcode)] {
            row if case.meets(row.need) => row,
            // An operation that these kinds lack stands for another with the same operands.
            row if row.need == Need::Floats => Op::Churn(0).row(),
            _ => Op::set(0, 0).row(),
        };
        let (first, second) = match row.operands {
            Operands::Nothing => (0, 0),
            Operands::Form => match u64::from(self.byte() % 5) {
                form if form == Form::Hint as u64 => (form, self.below(COUNT)),
                form => (form, 0),
            },
            Operands::Key => (self.key(case), 0),
            Operands::KeyValue => (self.key(case), self.value(case)),
            Operands::KeyRange => {
                let from = self.below(KEY_NUMBERS);
                (from, from + self.below(COUNT))
            }
            Operands::Count | Operands::Entries => (self.below(COUNT), 0),
            Operands::NewIterator | Operands::Iterator => ((self.byte() % ITERATORS).into(), 0),
            Operands::IteratorEntries => ((self.byte() % ITERATORS).into(), self.below(COUNT).max(1)),
        };
        (row.build)(first, second)
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn numbers(&mut self, numbers: impl IntoIterator<Item: Into<u64>>) {
        for number in numbers {
            let mut rest = number.into();
            while rest >= 0x80 {
                self.0.push(rest as u8 | 0x80);
                rest >>= 7;
            }
            self.0.push(rest as u8);
        }
    }

    fn string(&mut self, code: u64, strings: &Strings) {
        if !Strings::is_literal(code) {
            return self.numbers([2 * code]);
        }
        strings.with_text(code, |text| {
            let text = &text[..text.len().min(STRING_BYTES as usize - 1)];
            self.numbers([2 * text.len() as u64 + 1]);
            self.0.extend(text);
        });
    }

    fn key(&mut self, code: u64, case: &Case) {
        match case.key {
            KeyKind::String => self.string(code, &case.strings),
            KeyKind::F64 => self.numbers([code.swap_bytes()]),
            KeyKind::Iface => {
                self.0.push((code >> 56) as u8);
                match Dynamic::of(code) {
                    // The byte form has no `float64` here, and reads its tag as nil.
                    Dynamic::Nil | Dynamic::Slice | Dynamic::Float64(_) => {}
                    Dynamic::String(code) => self.string(code, &case.strings),
                    _ => self.numbers([code & Dynamic::MAX_NUMBER]),
                }
            }
            _ => self.numbers([code]),
        }
    }

    fn op(&mut self, op: Op, case: &Case) {
        let (_, first, second) = op.parts();
        match op.row().operands {
            Operands::Nothing => {}
            Operands::Form if first != Form::Hint as u64 => self.numbers([first]),
            Operands::Key => self.key(first, case),
            Operands::KeyValue => {
                self.key(first, case);
                match case.value {
                    ValueKind::String => self.string(second, &case.strings),
                    ValueKind::U64 | ValueKind::Big => self.numbers([second]),
                    ValueKind::Empty => {}
                }
            }
            Operands::KeyRange => self.numbers([first, second - first]),
            Operands::Count | Operands::Entries | Operands::NewIterator | Operands::Iterator => self.numbers([first]),
            Operands::Form | Operands::IteratorEntries => self.numbers([first, second]),
        }
    }
}
