//! The byte form, which libFuzzer stores and mutates. Every byte string is a case.
//!
//! ```text
//! case  = key kind % 9, value kind % 4, hash % 2, seed, collide, line*
//! line  = opcode, operands, entropy if the opcode's high bit is set
//! ```
//!
//! Numbers are LEB128, reduced to their range; bytes past the end read as zero. An opcode's low
//! seven bits modulo 17 are a place in [`Op::NAMES`]. These moduli are frozen, so that a stored corpus
//! keeps its meaning: a new kind or operation has to come with a new leading marker.

use arbitrary::{Arbitrary, Unstructured};

use super::{Case, Dynamic, Form, Hash, KeyKind, Line, Op, Strings, ValueKind, limits};

const KEY_KINDS: u8 = 9;
const VALUE_KINDS: u8 = 4;
const OPCODES: u8 = 17;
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

pub fn decode(bytes: &[u8]) -> Case {
    let mut reader = Reader(bytes);
    let key = KeyKind::ALL[usize::from(reader.byte() % KEY_KINDS)];
    let value = ValueKind::ALL[usize::from(reader.byte() % VALUE_KINDS)];
    let hash = [Hash::Portable, Hash::Aes][usize::from(reader.byte() % 2)];
    let mut case = Case::new(key, value, reader.number());
    case.hash = Some(hash);
    case.collide = reader.number();
    let (mut steps, mut walks, mut stack_maps) = (0, 0, 0);
    while !reader.0.is_empty() {
        let opcode = reader.byte();
        let op = reader.op((opcode & !HAS_ENTROPY) % OPCODES, &mut case);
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
    let mut writer = Writer(vec![case.key as u8, case.value as u8, u8::from(case.hash == Some(Hash::Aes))]);
    writer.numbers([case.seed, case.collide]);
    for line in &case.lines {
        writer.0.push(line.op.number() as u8 | if line.entropy.is_some() { HAS_ENTROPY } else { 0 });
        writer.op(line.op, case);
        writer.numbers(line.entropy);
    }
    writer.0
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(decode(input.bytes(input.len())?))
    }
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

    fn below(&mut self, bound: u32) -> u32 {
        (self.number() % u64::from(bound)) as u32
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
        match opcode {
            0 => match Form::ALL[usize::from(self.byte() % 5)] {
                Form::Hint => Op::Make(Form::Hint, self.below(COUNT)),
                form => Op::Make(form, 0),
            },
            2 if case.value == ValueKind::U64 => Op::Add(self.key(case), self.value(case)),
            1 | 2 => Op::Set(self.key(case), self.value(case)),
            3 => Op::Get(self.key(case)),
            4 => Op::Index(self.key(case)),
            5 => Op::Del(self.key(case)),
            6 | 7 => {
                let from = self.below(KEY_NUMBERS);
                (if opcode == 6 { Op::Fill } else { Op::Unfill })(from, from + self.below(COUNT))
            }
            9 if case.key.nan().is_some() => Op::Nans(self.below(COUNT)),
            8 | 9 => Op::Churn(self.below(COUNT)),
            10 => Op::Iter(self.byte() % ITERATORS),
            11 => Op::Next(self.byte() % ITERATORS, self.below(COUNT).max(1)),
            12 => Op::Drain(self.byte() % ITERATORS),
            13 => Op::Range(Some(self.below(COUNT)).filter(|&count| count != 0)),
            14 => Op::Clear,
            15 => Op::Clone,
            _ => Op::Swap,
        }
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
                    Dynamic::Nil | Dynamic::Slice => {}
                    Dynamic::String(code) => self.string(code, &case.strings),
                    _ => self.numbers([code & Dynamic::MAX_NUMBER]),
                }
            }
            _ => self.numbers([code]),
        }
    }

    fn op(&mut self, op: Op, case: &Case) {
        match op {
            Op::Make(Form::Hint, hint) => self.numbers([Form::Hint as u32, hint]),
            Op::Make(form, _) => self.0.push(form as u8),
            Op::Set(key, value) | Op::Add(key, value) => {
                self.key(key, case);
                match case.value {
                    ValueKind::String => self.string(value, &case.strings),
                    ValueKind::U64 | ValueKind::Big => self.numbers([value]),
                    ValueKind::Empty => {}
                }
            }
            Op::Get(key) | Op::Index(key) | Op::Del(key) => self.key(key, case),
            Op::Fill(from, to) | Op::Unfill(from, to) => self.numbers([from, to - from]),
            Op::Churn(count) | Op::Nans(count) => self.numbers([count]),
            Op::Iter(iterator) | Op::Drain(iterator) => self.0.push(iterator),
            Op::Next(iterator, count) => self.numbers([iterator.into(), count]),
            Op::Range(count) => self.numbers([count.unwrap_or(0)]),
            Op::Clear | Op::Clone | Op::Swap => {}
        }
    }
}
