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

use super::{Declaration, Mode, Pace, Subject};
use crate::case::{Failure, Program, Trace};
use crate::text::excerpt;
use crate::{Error, Result, interrupt};

/// Starting may take this many times as long as a reply: it may include compiling.
const START_FACTOR: u32 = 3;
/// Requests are written in chunks of this many at most, two chunks ahead of the replies.
const CHUNK: usize = 1024;

/// The program behind `--subject`. It is started again whenever it has failed.
pub struct JsonLines {
    command: String,
    patience: Duration,
    /// The requests in a chunk. A subject may answer a whole chunk at once, so a slow one gets smaller ones.
    chunk: usize,
    declaration: Declaration,
    link: Option<Link>,
}

impl JsonLines {
    /// How long a subject may take over one reply, unless the user says otherwise.
    pub const PATIENCE: Duration = Duration::from_secs(3);

    /// Starts `command`, which is split into words as by a shell, and reads its declaration.
    pub fn start(command: &str, patience: Duration) -> Result<Self> {
        let (link, mut declaration) = greet(command, patience)?;
        declaration.patience = Some(patience);
        Ok(Self { command: command.into(), patience, chunk: CHUNK, declaration, link: Some(link) })
    }
}

impl Subject for JsonLines {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn sibling(&self, _: Mode) -> Box<dyn Subject> {
        Box::new(Self { command: self.command.clone(), declaration: self.declaration.clone(), link: None, ..*self })
    }

    fn receive(&mut self, programs: &[&Program], pace: Pace) -> Result<Vec<Trace>> {
        let mut link = match self.link.take() {
            Some(link) => link,
            None => greet(&self.command, self.patience)?.0,
        };
        let bytes = self.declaration.abilities.bytes;
        let mut wires: Vec<Wire> = programs.iter().map(|program| Wire::new(program, bytes)).collect();
        let stepwise = pace == Pace::Stepwise || self.chunk == 1;
        let window = if stepwise { (1, 1) } else { (self.chunk, 2) };
        match talk(&mut link, &script::script(programs), &mut wires, window, pace.limit(self.patience)) {
            Ok(()) => self.link = Some(link),
            Err((case, mut failure)) => {
                interrupt::check()?;
                if failure == Failure::Hang && (!stepwise || pace == Pace::Hurried) {
                    failure = Failure::Late;
                    self.chunk = if pace == Pace::Usual { self.chunk.div_ceil(16) } else { self.chunk };
                }
                wires.truncate(case + 1);
                wires[case].trace.failure = Some(failure);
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
        Err(_) => Err(refuse(format!(
            "did not answer `hello` within {}. It must end each reply with a newline and flush it; \
             if it is slow to start, raise --patience",
            humantime::format_duration(limit)
        ))),
    }
}
