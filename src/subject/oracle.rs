//! Real Go: a long-lived oracle process, and the wire to it.

use std::io::{self, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::process::Process;
use super::{Failure, Model, Subject, Trace};
use crate::case::{Abilities, Hash, Program};
use crate::map::hash::aes_available;
use crate::toolchain::{Binary, Build, Toolchain};
use crate::{Error, Result, interrupt};

const GREETING: u64 = u64::from_le_bytes(*b"gomap01\0");
/// A reply with more words than this is garbage.
const MAX_REPLY_WORDS: u64 = 1 << 30;

/// How far the oracle reaches into the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It sets the randomness, and reads the runtime's structures.
    Pinned,
    /// The same, and Go overwrites what its collector frees, so that any later use of it shows.
    Clobbering,
    /// It only reads them.
    Observed,
    /// It does neither, so it works on any Go.
    Plain,
    /// Its one answer is the nanoseconds that the case took: Go's own pace, for benchmarks.
    Silent,
}

/// One Go's oracle. Its process starts again whenever it has died.
pub struct Oracle {
    go: Toolchain,
    binary: Binary,
    mode: Mode,
    process: Option<Process>,
    request: Vec<u64>,
    /// How long a small request may take before it counts as a hang.
    patience: Duration,
    /// Shared with its siblings.
    stopped_by_chance: Arc<AtomicBool>,
    /// Both this machine and the oracle have the AES hash of amd64.
    pub has_aes: bool,
    /// The oracle could replace the hasher of `chosen` keys.
    pub chooses_hashes: bool,
}

impl Oracle {
    /// Builds the oracle if need be, and starts it.
    pub fn start(go: &Toolchain, mode: Mode) -> Result<Self> {
        let binary = go.oracle(if mode == Mode::Plain { Build::Plain } else { Build::Inspecting })?;
        let unstarted = Self {
            go: go.clone(),
            binary,
            mode,
            process: None,
            request: Vec::new(),
            patience: patience(),
            stopped_by_chance: Arc::default(),
            has_aes: false,
            chooses_hashes: false,
        };
        unstarted.sibling(mode)
    }

    /// Another process of the same oracle.
    pub fn sibling(&self, mode: Mode) -> Result<Self> {
        let (go, binary, stopped_by_chance) =
            (self.go.clone(), self.binary.clone(), Arc::clone(&self.stopped_by_chance));
        let mut oracle = Self { go, binary, mode, process: None, request: Vec::new(), stopped_by_chance, ..*self };
        oracle.process = Some(oracle.spawn()?);
        Ok(oracle)
    }

    /// Whether it or a sibling has died or hung on cases that it then ran.
    pub fn has_stopped_by_chance(&self) -> bool {
        self.stopped_by_chance.load(Relaxed)
    }

    fn spawn(&mut self) -> Result<Process> {
        let mut result = self.greet();
        if result.is_err() && !interrupt::requested() && self.go.repair(&self.binary)? {
            result = self.greet();
        }
        interrupt::check()?;
        result.map_err(|cause| Error::Environment(format!("the oracle for {} does not start: {cause}", self.go.name())))
    }

    fn greet(&mut self) -> std::result::Result<Process, String> {
        let mut command = self.binary.command();
        // A stack that shrinks or is interrupted by signals would take random draws in the middle of a step.
        let settings =
            format!("gcshrinkstackoff=1,asyncpreemptoff=1,clobberfree={}", u8::from(self.mode == Mode::Clobbering));
        command.env("GODEBUG", settings).env("GOMAXPROCS", "1");
        command.env_remove("GOGC").env_remove("GOMEMLIMIT").env_remove("GOTRACEBACK");
        let mut process = Process::spawn(&mut command).map_err(|error| error.to_string())?;
        match process.within(self.patience, |process| read_vec::<u64>(&mut process.output, 3)).as_deref() {
            Ok(&[2, GREETING, abilities]) => {
                self.has_aes = abilities & 1 != 0 && aes_available();
                self.chooses_hashes = abilities & 2 != 0;
                Ok(process)
            }
            _ => Err(match process.failure() {
                Failure::Crash(cause) => cause,
                Failure::Hang => "it does not answer".into(),
            }),
        }
    }

    /// Sends `programs` in one batch, calls `meanwhile`, and returns their traces.
    ///
    /// If the oracle dies or hangs, each program runs again alone. Only one that does it again is to blame.
    pub fn run_batch(&mut self, programs: &[&Program], meanwhile: impl FnOnce()) -> Result<Vec<Trace>> {
        let failure = match self.exchange(programs, meanwhile)? {
            Ok(traces) => return Ok(traces),
            Err(failure) => failure,
        };
        self.go.repair(&self.binary)?;
        let traces = programs.iter().map(|program| self.run_alone(program)).collect::<Result<Vec<Trace>>>()?;
        if traces.iter().all(|trace| trace.failure.is_none()) {
            self.stopped_by_chance.store(true, Relaxed);
            let cause = if let Failure::Crash(cause) = &failure { cause } else { "no answer" };
            eprintln!("note: the oracle for {} stopped ({cause}); restarted, it ran the same cases", self.go.name());
        }
        Ok(traces)
    }

    fn run_alone(&mut self, program: &Program) -> Result<Trace> {
        Ok(self.exchange(&[program], || ())?.map_or_else(Trace::failed, |mut traces| traces.remove(0)))
    }

    /// Runs a program that may corrupt memory, in a process that runs nothing else.
    pub fn run_disposably(&self, program: &Program) -> Result<Trace> {
        let mut disposable = self.sibling(Mode::Clobbering)?;
        // A loop through wild pointers may allocate all the while.
        disposable.patience = Duration::from_millis(300);
        disposable.run_alone(program)
    }

    fn exchange(
        &mut self,
        programs: &[&Program],
        meanwhile: impl FnOnce(),
    ) -> Result<std::result::Result<Vec<Trace>, Failure>> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.spawn()?,
        };
        self.request.clear();
        self.request.push(0);
        programs.iter().for_each(|program| encode(program, self.mode, &mut self.request));
        self.request[0] = self.request.len() as u64 - 1;
        let limit = self.patience + Duration::from_micros(10 * self.request.len() as u64);
        let sent = process.within(limit, |process| process.input.write_all(cast_slice(&self.request)));
        meanwhile();
        match sent.and_then(|()| process.within(limit, |process| receive(&mut process.output, programs.len()))) {
            Ok(traces) => {
                self.process = Some(process);
                Ok(Ok(traces))
            }
            Err(_) => interrupt::check().map(|()| Err(process.failure())),
        }
    }
}

impl Subject for Oracle {
    fn name(&self) -> String {
        format!("{}{}", self.go.name(), if self.mode == Mode::Plain { " (plain)" } else { "" })
    }

    fn abilities(&self) -> Abilities {
        Model::new(self.go.profile).abilities()
    }

    fn run(&mut self, program: &Program) -> Result<Trace> {
        Ok(self.run_batch(&[program], || ())?.remove(0))
    }
}

/// `GOMAP_TIMEOUT` seconds, or 20.
fn patience() -> Duration {
    Duration::from_secs(std::env::var("GOMAP_TIMEOUT").ok().and_then(|text| text.parse().ok()).unwrap_or(20))
}

fn encode(program: &Program, mode: Mode, request: &mut Vec<u64>) {
    let flags = u64::from(matches!(mode, Mode::Pinned | Mode::Clobbering))
        | u64::from(program.hash == Hash::Aes) << 1
        | u64::from(program.detail) << 2;
    let flags = flags | u64::from(mode == Mode::Silent) << 3;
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

fn receive(output: &mut impl Read, count: usize) -> io::Result<Vec<Trace>> {
    let mut input = BufReader::with_capacity(if count == 1 { 8 << 10 } else { 64 << 10 }, output);
    input.read_exact(&mut [0; 8])?;
    let read_trace = |_| {
        let mut sizes = [0_u64; 3];
        input.read_exact(cast_slice_mut(&mut sizes))?;
        let (answers, states) = (read_vec(&mut input, sizes[0])?, read_vec(&mut input, sizes[1])?);
        let words: Vec<u64> = read_vec(&mut input, sizes[2])?;
        let (mut dumps, mut rest) = (Vec::new(), &words[..]);
        while let Some(&len) = rest.split_off_first() {
            dumps.push(rest.split_off(..len as usize).ok_or(io::ErrorKind::InvalidData)?.to_vec());
        }
        Ok(Trace { answers, states, dumps, ..Trace::default() })
    };
    (0..count).map(read_trace).collect()
}
