//! A [`Testable`] map as a subject. It runs on a thread of its own, which is abandoned if it hangs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use super::{Key, Testable, Value, machine};
use crate::Result;
use crate::case::{Abilities, Program};
use crate::subject::{Declaration, Failure, Guest, Subject, Trace};

type Runner = fn(&Program, &AtomicU64) -> Trace;

pub struct RustMap {
    declaration: Declaration,
    runner: Runner,
    /// How long one step may take. With `None`, the map runs on the caller's thread, and may hang it.
    patience: Option<Duration>,
    worker: Option<Worker>,
}

struct Worker {
    programs: Sender<Program>,
    traces: Receiver<Trace>,
    pulse: Arc<AtomicU64>,
}

impl Worker {
    fn start(runner: Runner) -> Self {
        let ((programs, to_run), (deliver, traces)) = (mpsc::channel::<Program>(), mpsc::channel());
        let pulse = Arc::new(AtomicU64::new(0));
        let beat = Arc::clone(&pulse);
        thread::spawn(move || to_run.iter().all(|program| deliver.send(runner(&program, &beat)).is_ok()));
        Self { programs, traces, pulse }
    }

    fn run(&self, program: &Program, patience: Duration) -> std::result::Result<Trace, Failure> {
        // If the thread has gone, receiving fails too.
        let _ = self.programs.send(program.clone());
        let mut seen = None;
        loop {
            match self.traces.recv_timeout(patience / 2) {
                Ok(trace) => return Ok(trace),
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::Crash("its thread died".into())),
                Err(RecvTimeoutError::Timeout) => {
                    let pulse = Some(self.pulse.load(Relaxed));
                    if std::mem::replace(&mut seen, pulse) == pulse {
                        return Err(Failure::Hang);
                    }
                }
            }
        }
    }
}

impl RustMap {
    pub fn new<M: Testable>(patience: Option<Duration>) -> Self {
        let declaration = Declaration {
            name: without_paths(std::any::type_name::<M>()),
            keys: vec![<M::Key as Key>::KIND],
            values: vec![<M::Value as Value>::KIND],
            abilities: Abilities {
                clear: M::CLEAR.is_some(),
                clone: M::CLONE.is_some(),
                iterators: M::CURSOR.is_some(),
                nil: false,
                bytes: false,
                ..Abilities::ALL
            },
            random_order: M::RANDOM_ORDER,
        };
        Self { declaration, runner: machine::run::<M>, patience, worker: None }
    }
}

/// `Map<String>` for `a::Map<alloc::string::String>`.
fn without_paths(name: &str) -> String {
    name.split_inclusive(['<', ',', ' ', '(', '[']).filter_map(|part| part.rsplit("::").next()).collect()
}

impl Subject for RustMap {
    fn name(&self) -> String {
        self.declaration.name.clone()
    }

    fn abilities(&self) -> Abilities {
        self.declaration.abilities
    }

    fn run(&mut self, program: &Program) -> Result<Trace> {
        let Some(patience) = self.patience else { return Ok((self.runner)(program, &AtomicU64::new(0))) };
        let worker = self.worker.take().unwrap_or_else(|| Worker::start(self.runner));
        Ok(worker.run(program, patience).inspect(|_| self.worker = Some(worker)).unwrap_or_else(Trace::failed))
    }
}

impl Guest for RustMap {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn sibling(&self) -> Self {
        Self { declaration: self.declaration.clone(), worker: None, ..*self }
    }

    fn restart(&mut self) {
        self.worker = None;
    }
}
