//! A map in another process, in any language, behind the JSON Lines protocol.

mod handshake;
mod link;
mod script;
mod wire;

use std::process::Command;
use std::time::Duration;

use link::Link;
use wire::Wire;

use super::process::excerpt;
use super::{Declaration, Failure, Guest, Subject, Trace};
use crate::case::{Abilities, Program};
use crate::report::shell_word;
use crate::{Error, Result, interrupt};

/// Starting may take this many times as long as a reply: it may include compiling.
const START_FACTOR: u32 = 3;
/// While a hang is shrunk, the wait is this much shorter.
const HURRY_FACTOR: u32 = 15;
/// Requests are written in batches of this many, two batches ahead of the replies.
const BATCH: usize = 1024;

/// The program behind `--subject`. It is started again whenever it has failed.
pub struct External {
    command: String,
    patience: Duration,
    hurried: bool,
    declaration: Declaration,
    link: Option<Link>,
}

impl External {
    /// How long a subject may take over one reply, unless the user says otherwise.
    pub const PATIENCE: Duration = Duration::from_secs(3);

    /// Starts `command`, which is split into words as by a shell, and reads its declaration.
    pub fn start(command: &str, patience: Duration) -> Result<Self> {
        let (link, declaration) = greet(command, patience)?;
        Ok(Self { command: command.into(), patience, hurried: false, declaration, link: Some(link) })
    }

    fn talk(&self, link: &mut Link, program: &Program, wire: &mut Wire) -> std::result::Result<(), Failure> {
        let patience = self.patience / if self.hurried { HURRY_FACTOR } else { 1 };
        let requests = script::script(program);
        let mut unsent = requests.chunks(BATCH);
        for (index, batch) in requests.chunks(BATCH).enumerate() {
            for _ in 0..if index == 0 { 2 } else { 1 } {
                let Some(ahead) = unsent.next() else { break };
                let mut bytes = Vec::with_capacity(48 * ahead.len());
                ahead.iter().for_each(|request| wire.write(request, &mut bytes));
                bytes.extend(if unsent.len() == 0 { wire::RESET } else { b"" });
                link.send(bytes);
            }
            for request in batch {
                wire.read(request, link.line(patience)?).map_err(|cause| {
                    let mut asked = Vec::new();
                    wire.write(request, &mut asked);
                    let asked = excerpt(String::from_utf8_lossy(&asked).trim_end());
                    junk(wire, format!("after {asked}, {cause}"))
                })?;
            }
        }
        wire.read_reset(link.line(patience)?).map_err(|cause| junk(wire, cause))
    }
}

/// Replies may have been out of step for a while, so none of them is judged.
fn junk(wire: &mut Wire, cause: String) -> Failure {
    wire.trace = Trace::default();
    Failure::Crash(format!("it broke the protocol: {cause}"))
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

impl Subject for External {
    fn name(&self) -> String {
        self.declaration.name.clone()
    }

    fn abilities(&self) -> Abilities {
        self.declaration.abilities
    }

    fn run(&mut self, program: &Program) -> Result<Trace> {
        let mut link = match self.link.take() {
            Some(link) => link,
            None => greet(&self.command, self.patience)?.0,
        };
        let mut wire = Wire::new(program, self.abilities().bytes);
        match self.talk(&mut link, program, &mut wire) {
            Ok(()) => self.link = Some(link),
            Err(failure) => {
                interrupt::check()?;
                wire.trace.failure.get_or_insert(failure);
            }
        }
        Ok(wire.trace)
    }
}

impl Guest for External {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn sibling(&self) -> Self {
        Self { command: self.command.clone(), declaration: self.declaration.clone(), link: None, ..*self }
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
