//! Lines to and from a child that may misbehave in any way, in bounded time and memory.

use std::io::{self, Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use crate::case::{Failure, limits};
use crate::subject::Countdown;
use crate::subject::process::{Process, ProcessGroup};

/// A key and a value of the greatest length, with every byte escaped.
const LINE_BYTES: usize = 2 * 6 * limits::STRING_BYTES + (1 << 20);
const CHUNK_BYTES: usize = 1 << 16;
const CHUNKS: usize = 16;

/// Each pipe has its own thread, so that no read or write can block the caller.
pub struct Link {
    group: ProcessGroup,
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<Vec<u8>>,
    buffer: Vec<u8>,
    /// The bytes of `buffer` that were already handed out.
    taken: usize,
}

impl Link {
    pub fn open(command: &mut Command) -> io::Result<Self> {
        let Process { mut input, mut output, group } = Process::spawn(command)?;
        let (outgoing, to_write) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || to_write.iter().try_for_each(|bytes| input.write_all(&bytes)));
        let (deliver, incoming) = mpsc::sync_channel(CHUNKS);
        thread::spawn(move || {
            let mut chunk = vec![0; CHUNK_BYTES];
            while let Ok(count @ 1..) = output.read(&mut chunk)
                && deliver.send(chunk[..count].to_vec()).is_ok()
            {}
        });
        Ok(Self { group, outgoing, incoming, buffer: Vec::new(), taken: 0 })
    }

    /// If the child no longer reads, the missing replies will tell.
    pub fn send(&self, bytes: Vec<u8>) {
        let _ = self.outgoing.send(bytes);
    }

    /// The next line, if it is complete within `patience`.
    pub fn line(&mut self, patience: Duration) -> Result<&[u8], Failure> {
        let (mut searched, mut countdown) = (self.taken, None);
        loop {
            if let Some(at) = self.buffer[searched..].iter().position(|&byte| byte == b'\n') {
                let start = std::mem::replace(&mut self.taken, searched + at + 1);
                return Ok(&self.buffer[start..self.taken]);
            }
            self.buffer.drain(..std::mem::take(&mut self.taken));
            searched = self.buffer.len();
            if searched > LINE_BYTES {
                return Err(Failure::Crash(format!("it wrote over {} MiB without ending a line", LINE_BYTES >> 20)));
            }
            if countdown.get_or_insert_with(|| Countdown::new(patience)).is_over() {
                return Err(if self.group.has_exited() {
                    Failure::Crash(self.group.last_words())
                } else {
                    Failure::Hang
                });
            }
            match self.incoming.recv_timeout(Countdown::POLL) {
                Ok(chunk) => self.buffer.extend(chunk),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::Crash(self.group.last_words())),
            }
        }
    }
}
