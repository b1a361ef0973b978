//! A [`Testable`] map as a subject. It runs on a thread of its own, which is abandoned if it hangs.

mod codec;
mod maps;
mod testable;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

pub use codec::{Codec, Key, Value};
pub use testable::{Cursor, Testable};

use super::{Countdown, Declaration, Mode, Pace, Subject};
use crate::Result;
use crate::case::{Abilities, Failure, Program, Trace};

type Runner = fn(&Program, &AtomicU64) -> Trace;

pub struct RustMap {
    declaration: Declaration,
    runner: Runner,
    worker: Option<Worker>,
}

struct Worker {
    batches: Sender<Vec<Program>>,
    finished: Receiver<()>,
    progress: Arc<Progress>,
}

/// How far a batch has come. It is shared and not sent, since waking a thread takes longer than most cases.
#[derive(Default)]
struct Progress {
    traces: Mutex<Vec<Trace>>,
    /// The steps begun in the current program.
    pulse: AtomicU64,
}

impl Progress {
    fn traces(&self) -> MutexGuard<'_, Vec<Trace>> {
        self.traces.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Worker {
    fn start(runner: Runner) -> Self {
        let ((batches, to_run), (finish, finished)) = (mpsc::channel::<Vec<Program>>(), mpsc::channel());
        let progress = Arc::new(Progress::default());
        let shared = Arc::clone(&progress);
        thread::spawn(move || {
            for batch in to_run {
                for trace in batch.iter().map(|program| runner(program, &shared.pulse)) {
                    shared.traces().push(trace);
                }
                let _ = finish.send(());
            }
        });
        Self { batches, finished, progress }
    }

    /// The traces of `programs`, and what became of the next one if they are not all there.
    fn run(&self, programs: Vec<Program>, patience: Duration) -> (Vec<Trace>, Option<Failure>) {
        // If the thread has gone, receiving fails too.
        let _ = self.batches.send(programs);
        let (mut seen, mut countdown) = (None, Countdown::new(patience));
        let failure = loop {
            match self.finished.recv_timeout(Countdown::POLL) {
                Ok(()) => break None,
                Err(RecvTimeoutError::Disconnected) => break Some(Failure::Crash("its thread died".into())),
                Err(RecvTimeoutError::Timeout) => {
                    let place = Some((self.progress.traces().len(), self.progress.pulse.load(Relaxed)));
                    if std::mem::replace(&mut seen, place) != place {
                        countdown = Countdown::new(patience);
                    } else if countdown.is_over() {
                        break Some(Failure::Hang);
                    }
                }
            }
        };
        (std::mem::take(&mut self.progress.traces()), failure)
    }
}

impl RustMap {
    /// Without `patience`, the map runs on the caller's thread, and may hang it.
    pub fn new<M: Testable>(patience: Option<Duration>) -> Self {
        let abilities = Abilities {
            clear: M::CLEAR.is_some(),
            clone: M::CLONE.is_some(),
            iterators: M::CURSOR.is_some(),
            nil: false,
            bytes: false,
            slots: false,
            ..Abilities::ALL
        };
        let declaration = Declaration {
            keys: vec![<M::Key as Key>::KIND],
            values: vec![<M::Value as Value>::KIND],
            random_order: M::RANDOM_ORDER,
            patience,
            ..Declaration::new(without_paths(std::any::type_name::<M>()), abilities)
        };
        Self { declaration, runner: maps::run::<M>, worker: None }
    }
}

/// `Map<String>` for `a::Map<alloc::string::String>`.
fn without_paths(name: &str) -> String {
    name.split_inclusive(['<', ',', ' ', '(', '[']).filter_map(|part| part.rsplit("::").next()).collect()
}

impl Subject for RustMap {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn sibling(&self, _: Mode) -> Box<dyn Subject> {
        Box::new(Self { declaration: self.declaration.clone(), worker: None, ..*self })
    }

    fn receive(&mut self, programs: &[&Program], _: Pace) -> Result<Vec<Trace>> {
        let Some(patience) = self.declaration.patience else {
            return Ok(programs.iter().map(|program| (self.runner)(program, &AtomicU64::new(0))).collect());
        };
        let worker = self.worker.take().unwrap_or_else(|| Worker::start(self.runner));
        let (mut traces, failure) = worker.run(programs.iter().copied().cloned().collect(), patience);
        let Some(stuck) = programs.get(traces.len()) else {
            self.worker = failure.is_none().then_some(worker);
            return Ok(traces);
        };
        // The answers so far are lost with the thread. Running the earlier steps again lets a report point at the line.
        let answered = (worker.progress.pulse.load(Relaxed) as usize).saturating_sub(1);
        let earlier = stuck.with_steps(stuck.steps.iter().take(answered).copied().collect());
        let again = Worker::start(self.runner).run(vec![earlier], patience).0.pop();
        traces.push(Trace { failure, ..again.filter(|trace| trace.failure.is_none()).unwrap_or_default() });
        Ok(traces)
    }
}
