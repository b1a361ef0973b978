//! Child processes that cannot hang the harness or outlive it.

use std::io::{self, Read};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Failure;
use crate::interrupt;

const POLL: Duration = Duration::from_millis(50);
/// How much of a child's standard error is kept, from its start.
const KEPT_BYTES: u64 = 4096;

struct Watched {
    child: Child,
    deadline: Option<Instant>,
    timed_out: bool,
}

fn lock(watched: &Mutex<Watched>) -> MutexGuard<'_, Watched> {
    watched.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A child with pipes. It is killed when it misses a deadline, on an interrupt, and on drop.
pub struct Process {
    pub input: ChildStdin,
    pub output: ChildStdout,
    watched: Arc<Mutex<Watched>>,
    errors: Option<JoinHandle<Vec<u8>>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // In a group of its own, the child does not get the terminal's Ctrl-C and look like a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let mut stderr = child.stderr.take().expect("it is piped");
        let watched = Arc::new(Mutex::new(Watched { child, deadline: None, timed_out: false }));
        let weak = Arc::downgrade(&watched);
        thread::spawn(move || {
            while let Some(watched) = weak.upgrade() {
                let mut child = lock(&watched);
                child.timed_out |= child.deadline.is_some_and(|deadline| deadline < Instant::now());
                if child.timed_out || interrupt::requested() {
                    // It fails only if the child is already gone.
                    return drop(child.child.kill());
                }
                drop(child);
                drop(watched);
                thread::sleep(POLL);
            }
        });
        let errors = thread::spawn(move || {
            let mut kept = Vec::new();
            // The rest is read too, so that the child never blocks on it.
            let _ = stderr
                .by_ref()
                .take(KEPT_BYTES)
                .read_to_end(&mut kept)
                .and_then(|_| io::copy(&mut stderr, &mut io::sink()));
            kept
        });
        Ok(Self { input, output, watched, errors: Some(errors) })
    }

    /// Runs `talk`, and kills the child if that takes longer than `limit`, which makes its I/O fail.
    pub fn within<T>(&mut self, limit: Duration, talk: impl FnOnce(&mut Self) -> T) -> T {
        lock(&self.watched).deadline = Some(Instant::now() + limit);
        let result = talk(self);
        lock(&self.watched).deadline = None;
        result
    }

    /// Ends a child whose I/O has failed, and says what became of it.
    pub fn failure(mut self) -> Failure {
        let status = {
            let mut watched = lock(&self.watched);
            if watched.timed_out {
                return Failure::Hang;
            }
            let _ = watched.child.kill();
            watched.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
        };
        let errors = self.errors.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        let errors = String::from_utf8_lossy(&errors);
        let first_lines = errors.lines().filter(|line| !line.is_empty()).take(3);
        Failure::Crash(first_lines.fold(status, |message, line| format!("{message}; {}", line.escape_debug())))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let child = &mut lock(&self.watched).child;
        // These fail only if the child is already gone.
        let _ = child.kill();
        let _ = child.wait();
    }
}
