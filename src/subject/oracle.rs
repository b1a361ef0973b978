//! Real Go: a long-lived oracle process, and the wire to it. docs/architecture.md gives the format.

use std::io::{self, BufReader, Read, Write};
use std::time::Duration;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::process::Process;
use super::{Access, Declaration, Mode, Pace, Subject};
use crate::case::{Abilities, Answer, Failure, Hash, KeyKind, Program, Trace};
use crate::map::hash::aes_available;
use crate::toolchain::{Binary, Build, Toolchain};
use crate::{Error, Result, interrupt};

const GREETING: u64 = u64::from_le_bytes(*b"gomap01\0");
/// Stands in place of a reply's length, before one answer of a case that is still running.
const PROGRESS: u64 = 1 << 63;
/// A reply with more words than this is garbage.
const MAX_REPLY_WORDS: u64 = 1 << 30;
/// A loop through wild pointers may allocate all the while, so a throwaway process gets no longer for an answer.
const THROWAWAY_PATIENCE: Duration = Duration::from_millis(300);

/// One Go's oracle. Its process starts again whenever it has died.
pub struct Oracle {
    go: Toolchain,
    binary: Binary,
    mode: Mode,
    patience: Duration,
    declaration: Declaration,
    process: Option<Process>,
    request: Vec<u64>,
}

impl Oracle {
    /// How long Go may take over one operation, unless the user says otherwise.
    pub const PATIENCE: Duration = Duration::from_secs(20);

    /// Starts `binary`, which is an oracle for `go`, and asks what it can do.
    pub fn start(go: &Toolchain, binary: Binary, patience: Duration) -> Result<Self> {
        let pinned = binary.build == Build::Inspecting;
        let name = format!("{}{}", go.name(), if pinned { "" } else { " (plain)" });
        let declaration = Declaration {
            access: if pinned { Access::Pinned } else { Access::Answers },
            patience: Some(patience),
            in_own_process: true,
            ..Declaration::new(name, Abilities { slots: pinned, ..go.profile.abilities() })
        };
        let mut oracle = Self {
            go: go.clone(),
            binary,
            mode: Mode::Usual,
            patience,
            declaration,
            process: None,
            request: Vec::new(),
        };
        let (process, abilities) = oracle.spawn()?;
        oracle.process = Some(process);
        let (has_aes, chooses_hashes) = (abilities & 1 != 0 && aes_available(), abilities & 2 != 0);
        oracle.declaration.hashes = if has_aes { vec![Hash::Aes, Hash::Portable] } else { vec![Hash::Portable] };
        oracle.declaration.keys.retain(|&key| key != KeyKind::Chosen || chooses_hashes || !pinned);
        Ok(oracle)
    }

    fn spawn(&self) -> Result<(Process, u64)> {
        let mut result = self.greet();
        if result.is_err() && !interrupt::requested() && self.go.repair(&self.binary)? {
            result = self.greet();
        }
        interrupt::check()?;
        result.map_err(|cause| Error::Environment(format!("the oracle for {} does not start: {cause}", self.go.name())))
    }

    fn greet(&self) -> std::result::Result<(Process, u64), String> {
        let mut command = self.binary.command();
        // A stack that shrinks or is interrupted by signals would take random draws in the middle of a step.
        let settings =
            format!("gcshrinkstackoff=1,asyncpreemptoff=1,clobberfree={}", u8::from(self.mode == Mode::Throwaway));
        command.env("GODEBUG", settings).env("GOMAXPROCS", "1");
        command.env_remove("GOGC").env_remove("GOMEMLIMIT").env_remove("GOTRACEBACK");
        let mut process = Process::spawn(&mut command).map_err(|error| error.to_string())?;
        process.group.set_deadline(Some(self.patience.max(Self::PATIENCE)));
        let greeting = read_vec::<u64>(&mut process.output, 3);
        process.group.set_deadline(None);
        match greeting.as_deref() {
            Ok(&[2, GREETING, abilities]) => Ok((process, abilities)),
            _ => Err(process.cause_of_death().unwrap_or_else(|| "it does not answer".into())),
        }
    }

    /// How long to wait for the oracle's next message.
    fn limit(&self, pace: Pace) -> Duration {
        match pace {
            _ if self.mode == Mode::Throwaway => THROWAWAY_PATIENCE,
            Pace::Stepwise => self.patience,
            _ => pace.limit(self.patience) + Duration::from_micros(10 * self.request.len() as u64),
        }
    }

    /// The traces of `count` programs. The answers that come ahead of them go to `early`.
    fn read(&self, process: &mut Process, count: usize, pace: Pace, early: &mut Vec<Answer>) -> io::Result<Vec<Trace>> {
        let mut input = BufReader::with_capacity(if count == 1 { 8 << 10 } else { 64 << 10 }, &mut process.output);
        loop {
            process.group.set_deadline(Some(self.limit(pace)));
            if read_vec::<u64>(&mut input, 1)? != [PROGRESS] {
                process.group.set_deadline(Some(self.limit(pace).max(self.limit(Pace::Hurried))));
                return (0..count).map(|_| read_trace(&mut input)).collect();
            }
            early.extend(read_vec::<Answer>(&mut input, 4)?);
        }
    }
}

impl Subject for Oracle {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn sibling(&self, mode: Mode) -> Box<dyn Subject> {
        let (go, binary, declaration) = (self.go.clone(), self.binary.clone(), self.declaration.clone());
        Box::new(Self { go, binary, mode, declaration, process: None, request: Vec::new(), ..*self })
    }

    fn send(&mut self, programs: &[&Program], pace: Pace) -> Result<()> {
        let mut process = self.process.take().map_or_else(|| self.spawn().map(|started| started.0), Ok)?;
        let pinned = self.declaration.access == Access::Pinned && self.mode != Mode::Observed;
        self.request.clear();
        self.request.push(0);
        programs.iter().for_each(|program| encode(program, pinned, pace == Pace::Stepwise, &mut self.request));
        self.request[0] = self.request.len() as u64 - 1;
        process.group.set_deadline(Some(self.limit(Pace::Usual)));
        // If the oracle no longer reads, the missing reply will tell.
        let _ = process.input.write_all(cast_slice(&self.request));
        process.group.set_deadline(None);
        self.process = Some(process);
        Ok(())
    }

    fn receive(&mut self, programs: &[&Program], pace: Pace) -> Result<Vec<Trace>> {
        let (mut process, mut answers) = (self.process.take().expect("the programs were sent"), Vec::new());
        if let Ok(traces) = self.read(&mut process, programs.len(), pace, &mut answers) {
            process.group.set_deadline(None);
            self.process = Some(process);
            return Ok(traces);
        }
        interrupt::check()?;
        let silence = if pace == Pace::Stepwise { Failure::Hang } else { Failure::Late };
        let failure = process.cause_of_death().map_or(silence, Failure::Crash);
        if self.mode != Mode::Throwaway && self.go.repair(&self.binary)? {
            // The file was damaged, which is no fault of Go's.
            self.send(programs, pace)?;
            return self.receive(programs, pace);
        }
        Ok(vec![Trace { answers, ..Trace::failed(failure) }])
    }
}

fn encode(program: &Program, pinned: bool, stepwise: bool, request: &mut Vec<u64>) {
    // In the order of the flags in `go-oracle/machine.go`.
    let flags = [pinned, program.hash == Hash::Aes, program.detail, stepwise];
    let flags = flags.iter().rfold(0, |flags, &flag| flags << 1 | u64::from(flag));
    let literals = program.strings.literals();
    request.extend([program.key as u64, program.value as u64, flags, program.seed]);
    request.extend([program.steps.len() as u64, literals.len() as u64]);
    for text in literals {
        request.push(text.len() as u64);
        let start = request.len();
        request.resize(start + text.len().div_ceil(8), 0);
        cast_slice_mut(&mut request[start..])[..text.len()].copy_from_slice(text);
    }
    request.extend_from_slice(cast_slice(&program.steps));
}

fn read_vec<T: Pod>(input: &mut impl Read, words: u64) -> io::Result<Vec<T>> {
    if words > MAX_REPLY_WORDS {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut items = vec![T::zeroed(); words as usize * 8 / size_of::<T>()];
    input.read_exact(cast_slice_mut(&mut items))?;
    Ok(items)
}

fn read_trace(input: &mut impl Read) -> io::Result<Trace> {
    let mut sizes = [0_u64; 3];
    input.read_exact(cast_slice_mut(&mut sizes))?;
    let (answers, states) = (read_vec(input, sizes[0])?, read_vec(input, sizes[1])?);
    let words: Vec<u64> = read_vec(input, sizes[2])?;
    let (mut dumps, mut rest) = (Vec::new(), &words[..]);
    while let Some(&len) = rest.split_off_first() {
        dumps.push(rest.split_off(..len as usize).ok_or(io::ErrorKind::InvalidData)?.to_vec());
    }
    Ok(Trace { answers, states, dumps, ..Trace::default() })
}
