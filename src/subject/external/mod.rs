//! A map in another process, in any language, behind the JSON Lines protocol.

mod handshake;
mod link;
mod script;
mod wire;

use std::process::Command;
use std::time::Duration;

use link::Link;
use script::Request;
use wire::Wire;

use super::process::excerpt;
use super::{Declaration, Failure, Guest, Subject, Trace};
use crate::case::Program;
use crate::report::shell_word;
use crate::{Error, Result, interrupt};

/// Starting may take this many times as long as a reply: it may include compiling.
const START_FACTOR: u32 = 3;
/// While a hang is shrunk, the wait is this much shorter.
const HURRY_FACTOR: u32 = 15;
/// Requests are written in batches of this many, two batches ahead of the replies.
const BATCH: usize = 1024;
/// A case of more requests is too slow to send one request at a time.
const STEPPED: usize = 4096;

/// The program behind `--subject`. It is started again whenever it has failed.
pub struct External {
    command: String,
    patience: Duration,
    hurried: bool,
    /// It has failed, so a lone case is sent one request at a time, which shows where it fails.
    suspect: bool,
    declaration: Declaration,
    link: Option<Link>,
}

impl External {
    /// How long a subject may take over one reply, unless the user says otherwise.
    pub const PATIENCE: Duration = Duration::from_secs(3);

    /// Starts `command`, which is split into words as by a shell, and reads its declaration.
    pub fn start(command: &str, patience: Duration) -> Result<Self> {
        let (link, declaration) = greet(command, patience)?;
        Ok(Self { command: command.into(), patience, hurried: false, suspect: false, declaration, link: Some(link) })
    }

    /// The traces of `programs`, up to the one in which the process was lost, if it was.
    fn exchange(&mut self, programs: &[&Program], hurried: bool) -> Result<Vec<Trace>> {
        let mut link = match self.link.take() {
            Some(link) => link,
            None => greet(&self.command, self.patience)?.0,
        };
        let mut wires: Vec<Wire> = programs.iter().map(|program| Wire::new(program, self.abilities().bytes)).collect();
        let requests = script::script(programs);
        let window = if self.suspect && requests.len() <= STEPPED { (1, 1) } else { (BATCH, 2) };
        let patience = self.patience / if hurried { HURRY_FACTOR } else { 1 };
        match talk(&mut link, &requests, &mut wires, window, patience) {
            Ok(()) => self.link = Some(link),
            Err((case, failure)) => {
                interrupt::check()?;
                wires.truncate(case + 1);
                wires[case].trace.failure.get_or_insert(failure);
            }
        }
        Ok(wires.into_iter().map(|wire| wire.trace).collect())
    }
}

/// Sends `requests` in batches of `size`, `ahead` batches before their replies. A failure comes with its case.
fn talk(
    link: &mut Link,
    requests: &[Request],
    wires: &mut [Wire],
    (size, ahead): (usize, usize),
    patience: Duration,
) -> std::result::Result<(), (usize, Failure)> {
    let mut unsent = requests.chunks(size);
    for (index, batch) in requests.chunks(size).enumerate() {
        for batch in unsent.by_ref().take(if index == 0 { ahead } else { 1 }) {
            let mut bytes = Vec::with_capacity(48 * batch.len());
            batch.iter().for_each(|request| wires[request.case].write(request, &mut bytes));
            link.send(bytes);
        }
        for request in batch {
            let wire = &mut wires[request.case];
            let read = |line| wire.read(request, line).map_err(|cause| junk(wire, request, &cause));
            link.line(patience).and_then(read).map_err(|failure| (request.case, failure))?;
        }
    }
    Ok(())
}

/// Replies may have been out of step for a while, so none of them is judged.
fn junk(wire: &mut Wire, request: &Request, cause: &str) -> Failure {
    wire.trace = Trace::default();
    let mut asked = Vec::new();
    wire.write(request, &mut asked);
    let asked = excerpt(String::from_utf8_lossy(&asked).trim_end());
    Failure::Crash(format!("it broke the protocol: after {asked}, {cause}"))
}

fn greet(command: &str, patience: Duration) -> Result<(Link, Declaration)> {
    let words = shell_words::split(command).map_err(|error| Error::Input(format!("--subject: {error}")))?;
    let (program, arguments) = words.split_first().ok_or_else(|| Error::Input("--subject needs a command".into()))?;
    let refuse = |cause: String| Error::Environment(format!("the subject `{command}` {cause}"));
    let mut link =
        Link::open(Command::new(program).args(arguments)).map_err(|error| refuse(format!("cannot start: {error}")))?;
    link.send(handshake::HELLO.into());
    let limit = patience.saturating_mul(START_FACTOR);
    let reply = link.line(limit).map(handshake::read);
    interrupt::check()?;
    match reply {
        Ok(Ok(declaration)) => Ok((link, declaration)),
        Ok(Err(cause)) => Err(refuse(format!("gave a bad reply to `hello`: {cause}"))),
        Err(Failure::Crash(cause)) => Err(refuse(format!("failed before it answered `hello`: {cause}"))),
        Err(Failure::Hang) => Err(refuse(format!(
            "did not answer `hello` within {}. It must end each reply with a newline and flush it; \
             if it is slow to start, raise --patience",
            humantime::format_duration(limit)
        ))),
    }
}

impl Guest for External {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn sibling(&self) -> Self {
        Self { command: self.command.clone(), declaration: self.declaration.clone(), link: None, ..*self }
    }

    fn run_many(&mut self, programs: &[&Program]) -> Result<Vec<Trace>> {
        self.suspect &= programs.len() == 1;
        let mut traces = self.exchange(programs, self.hurried)?;
        if self.link.is_some() || std::mem::replace(&mut self.suspect, true) {
            return Ok(traces);
        }
        // Replies that the process had not yet flushed are lost with it, so the fault may lie in any later request.
        let (first, lost) = (traces.len() - 1, traces.pop().expect("the case in which it was lost"));
        for program in &programs[first..] {
            traces.extend(self.exchange(&[program], lost.failure == Some(Failure::Hang))?);
            if self.link.is_none() {
                return Ok(traces);
            }
        }
        traces[first] = lost;
        Ok(traces)
    }

    fn flags(&self) -> String {
        let mut flags = format!(" --subject {}", shell_word(&self.command));
        if self.patience != Self::PATIENCE {
            flags += &format!(" --patience {}ms", self.patience.as_millis());
        }
        flags
    }

    fn restart(&mut self) {
        self.link = None;
    }

    fn hurry(&mut self, hurried: bool) -> bool {
        self.hurried = hurried;
        true
    }
}
