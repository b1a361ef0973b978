//! Runs steps on anything that can do single operations.

use super::{Answer, Failure, Outcome, Trace};
use crate::case::{Action, Form, Step, limits};

/// Why an operation gave no result.
#[derive(Debug)]
pub enum Stop {
    /// It panicked as a Go program can, and the case goes on.
    Panic,
    /// The subject is gone.
    Failed(Failure),
}

pub type Reply<T> = Result<T, Stop>;

/// Single operations on numbered maps and iterators. Keys and values are codes.
pub trait Machine {
    fn make(&mut self, map: usize, form: Form, hint: usize) -> Reply<()>;
    fn set(&mut self, map: usize, key: u64, value: u64) -> Reply<()>;
    fn get(&mut self, map: usize, key: u64) -> Reply<Option<u64>>;
    fn delete(&mut self, map: usize, key: u64) -> Reply<()>;
    fn clear(&mut self, map: usize) -> Reply<()>;
    fn clone_map(&mut self, map: usize, source: usize) -> Reply<()>;
    /// Begins an iteration, in place of any under that number. Number [`limits::ITERATORS`] is for whole loops.
    fn start(&mut self, map: usize, iterator: usize) -> Reply<()>;
    /// The next entry. It may be asked again after the end, and must then give `None` again.
    fn next(&mut self, map: usize, iterator: usize) -> Reply<Option<(u64, u64)>>;
    fn len(&mut self, map: usize) -> Reply<usize>;

    fn add(&mut self, map: usize, key: u64, value: u64) -> Reply<()> {
        let sum = self.get(map, key)?.unwrap_or(0).wrapping_add(value);
        self.set(map, key, sum)
    }

    /// Called before each step.
    fn pin(&mut self, _entropy: u32) {}

    /// Called when a whole loop is left.
    fn leave_loop(&mut self) {}

    /// The answer to an `Inspect` or `Hash` step.
    fn inspect(&mut self, _step: &Step, _trace: &mut Trace) -> u64 {
        0
    }

    /// Called with each answer before it joins the trace.
    fn observe(&mut self, _step: &Step, _answer: &mut Answer, _trace: &mut Trace) {}
}

/// Runs `steps[from..]`, and appends the answers to `trace`. Stops if the subject fails.
pub fn interpret<M: Machine>(machine: &mut M, steps: &[Step], from: usize, trace: &mut Trace) {
    for (index, step) in steps.iter().enumerate().skip(from) {
        machine.pin(step.entropy);
        let mut turn = Turn { machine, step, index, trace };
        let result = match turn.run() {
            Err(Stop::Panic) => turn.answer(Outcome::Panicked, 0, 0),
            result => result,
        };
        if let Err(stop) = result {
            trace.failure = Some(match stop {
                Stop::Failed(failure) => failure,
                Stop::Panic => Failure::Crash("taking the map's length panicked".into()),
            });
            return;
        }
    }
}

struct Turn<'a, M> {
    machine: &'a mut M,
    step: &'a Step,
    index: usize,
    trace: &'a mut Trace,
}

impl<M: Machine> Turn<'_, M> {
    #[inline(always)]
    fn run(&mut self) -> Reply<()> {
        let Step { action, key, value, .. } = *self.step;
        let map = self.step.map.into();
        let mut result = (Outcome::Done, 0);
        match action {
            Action::Make => self.machine.make(map, Form::ALL[key as usize], value as usize)?,
            Action::Set => self.machine.set(map, key, value)?,
            Action::Add => self.machine.add(map, key, value)?,
            Action::Get => result = self.look_up(key)?,
            Action::Index => result.1 = self.look_up(key)?.1,
            Action::Delete => self.machine.delete(map, key)?,
            Action::Clear => self.machine.clear(map)?,
            Action::Clone => self.machine.clone_map(map, key as usize)?,
            Action::Start | Action::Next => return self.iterate(self.step.iterator.into()),
            Action::Range | Action::Audit => {
                let result = self.iterate(limits::ITERATORS);
                self.machine.leave_loop();
                return result;
            }
            Action::Inspect => result = (Outcome::Inspected, self.machine.inspect(self.step, self.trace)),
            Action::Hash => result.1 = self.machine.inspect(self.step, self.trace),
        }
        self.answer(result.0, 0, result.1)
    }

    fn look_up(&mut self, key: u64) -> Reply<(Outcome, u64)> {
        Ok(self.machine.get(self.step.map.into(), key)?.map_or((Outcome::Missing, 0), |value| (Outcome::Found, value)))
    }

    fn iterate(&mut self, iterator: usize) -> Reply<()> {
        let map = self.step.map.into();
        if self.step.action != Action::Next {
            self.machine.start(map, iterator)?;
        }
        for _ in 0..self.step.value {
            let Some((key, value)) = self.machine.next(map, iterator)? else {
                return self.answer(Outcome::Ended, 0, 0);
            };
            self.answer(Outcome::Yielded, key, value)?;
            if self.step.action == Action::Audit {
                let (outcome, value) = self.look_up(key)?;
                self.answer(outcome, key, value)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn answer(&mut self, outcome: Outcome, key: u64, value: u64) -> Reply<()> {
        let mut answer = Answer::new(self.index, outcome, key, value, self.machine.len(self.step.map.into())?);
        self.machine.observe(self.step, &mut answer, self.trace);
        self.trace.answers.push(answer);
        Ok(())
    }
}
