//! Child processes that cannot hang the harness or outlive it.

use std::io::{self, Read};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::Countdown;
use crate::interrupt;
use crate::text::excerpt;

/// How long a child that has closed its pipes gets to exit by itself, so that its own status is reported.
const GRACE: Duration = Duration::from_millis(300);
/// How much of a child's standard error is kept, at each end.
const KEPT_BYTES: u64 = 4096;

struct Watched {
    child: Child,
    deadline: Option<Countdown>,
    timed_out: bool,
    /// The group is killed only once, since its number may be reused afterwards.
    killed: bool,
}

impl Watched {
    fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Kills the child and whatever it started. That fails only if they are already gone.
    fn kill(&mut self) {
        if !std::mem::replace(&mut self.killed, true) {
            #[cfg(unix)]
            {
                use rustix::process::{Pid, Signal, kill_process_group};
                let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            }
            let _ = self.child.kill();
        }
    }
}

fn lock(watched: &Mutex<Watched>) -> MutexGuard<'_, Watched> {
    watched.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A child with pipes.
pub struct Process {
    pub input: ChildStdin,
    pub output: ChildStdout,
    pub group: ProcessGroup,
}

/// A child and its descendants. They are killed when it exits or misses a deadline, on an interrupt, and on drop.
pub struct ProcessGroup {
    watched: Arc<Mutex<Watched>>,
    errors: Receiver<Vec<u8>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // In a group of its own, the child does not get the terminal's Ctrl-C and look like a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        // A whole batch then fits, so neither side waits in the middle of one. The system may say no.
        #[cfg(target_os = "linux")]
        let _ = (rustix::pipe::fcntl_setpipe_size(&input, 1 << 19), rustix::pipe::fcntl_setpipe_size(&output, 1 << 19));
        let mut stderr = child.stderr.take().expect("it is piped");
        let watched = Arc::new(Mutex::new(Watched { child, deadline: None, timed_out: false, killed: false }));
        let weak = Arc::downgrade(&watched);
        thread::spawn(move || {
            while let Some(watched) = weak.upgrade() {
                let mut child = lock(&watched);
                child.timed_out |= child.deadline.as_mut().is_some_and(Countdown::is_over);
                if child.timed_out || interrupt::requested() || child.has_exited() {
                    return child.kill();
                }
                drop(child);
                drop(watched);
                thread::sleep(Countdown::POLL);
            }
        });
        let (keep, errors) = mpsc::channel();
        thread::spawn(move || {
            let mut kept = Vec::new();
            let _ = stderr.by_ref().take(KEPT_BYTES).read_to_end(&mut kept);
            // The rest is read too, so that the child never blocks on it. A talkative child's cause of death is last.
            let (mut chunk, start) = ([0; KEPT_BYTES as usize], kept.len());
            while let Ok(count @ 1..) = stderr.read(&mut chunk) {
                kept.drain(start..kept.len().saturating_sub(chunk.len()).max(start));
                kept.extend(&chunk[..count]);
            }
            let _ = keep.send(kept);
        });
        Ok(Self { input, output, group: ProcessGroup { watched, errors } })
    }

    /// Ends a child whose I/O has failed. Gives its last words, or `None` if it missed a deadline.
    pub fn cause_of_death(self) -> Option<String> {
        let timed_out = lock(&self.group.watched).timed_out;
        (!timed_out).then(|| self.group.last_words())
    }
}

impl ProcessGroup {
    /// Kills the child unless this is called again within `limit`, which makes its I/O fail.
    pub fn set_deadline(&self, limit: Option<Duration>) {
        lock(&self.watched).deadline = limit.map(Countdown::new);
    }

    pub fn has_exited(&self) -> bool {
        lock(&self.watched).has_exited()
    }

    /// Ends a child that has closed its pipes, and gives its exit status and the gist of its standard error.
    pub fn last_words(&self) -> String {
        let began = Instant::now();
        while !self.has_exited() && began.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(1));
        }
        let status = {
            let mut watched = lock(&self.watched);
            let status = watched.child.try_wait().ok().flatten();
            watched.kill();
            status.map_or("it closed its output".into(), |status| status.to_string())
        };
        let errors = self.errors.recv_timeout(GRACE).unwrap_or_default();
        let errors = String::from_utf8_lossy(&errors);
        // Go's stack traces come after the cause.
        let errors = errors.split("\ngoroutine ").next().unwrap_or_default();
        let mut lines = errors.lines().map(str::trim).filter(|line| !line.is_empty());
        // Some languages put the cause first and others last.
        let last = lines.next_back();
        lines.take(4).chain(last).fold(status, |message, line| format!("{message}; {}", excerpt(line)))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let mut watched = lock(&self.watched);
        watched.kill();
        let _ = watched.child.wait();
    }
}
