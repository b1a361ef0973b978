//! The one interpreter of steps on the Rust side. It breaks each step down into a map's primitive operations.

use super::{Action, Answer, Form, Outcome, Step, Trace, limits};

/// An operation panicked as it can in a Go program, and the case goes on.
#[derive(Debug)]
pub struct Panic;

pub type Reply<T> = Result<T, Panic>;

/// What the interpreter needs of numbered maps and iterators. Keys and values are codes.
pub trait Primitives {
    fn make(&mut self, map: usize, form: Form, hint: usize);
    fn set(&mut self, map: usize, key: u64, value: u64) -> Reply<()>;
    fn get(&mut self, map: usize, key: u64) -> Reply<Option<u64>>;
    fn delete(&mut self, map: usize, key: u64) -> Reply<()>;
    fn clear(&mut self, map: usize);
    fn clone_map(&mut self, map: usize, source: usize);
    /// Begins an iteration, in place of any under that number. Number [`limits::ITERATORS`] is for whole loops.
    fn start(&mut self, map: usize, iterator: usize);
    /// The next entry. It may be asked again after the end, and must then give `None` again.
    fn next(&mut self, map: usize, iterator: usize) -> Option<(u64, u64)>;
    fn len(&mut self, map: usize) -> usize;

    /// An assignment that reads the old value, such as `m[key] += operand`.
    fn update(&mut self, map: usize, key: u64, change: impl Fn(u64) -> u64) -> Reply<()> {
        let old = self.get(map, key)?.unwrap_or(0);
        self.set(map, key, change(old))
    }

    fn begin_step(&mut self, _entropy: u32) {}

    /// Called when a whole loop is left.
    fn leave_loop(&mut self) {}

    /// The answer to an `Inspect` or `Hash` step.
    fn inspect(&mut self, _step: &Step, _trace: &mut Trace) -> u64 {
        0
    }

    /// Called with each answer before it joins the trace.
    fn observe(&mut self, _step: &Step, _answer: &mut Answer, _trace: &mut Trace) {}
}

/// The element at `index`, which is first added if need be.
pub fn grown<T>(list: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if list.len() <= index {
        list.resize_with(index + 1, || None);
    }
    &mut list[index]
}

/// Runs `steps[from..]`, and appends the answers to `trace`.
pub fn interpret<M: Primitives>(maps: &mut M, steps: &[Step], from: usize, trace: &mut Trace) {
    for (index, step) in steps.iter().enumerate().skip(from) {
        maps.begin_step(step.entropy);
        let mut turn = Turn { maps, step, index, trace };
        if turn.run().is_err() {
            turn.answer(Outcome::Panicked, 0, 0);
        }
    }
}

struct Turn<'a, M> {
    maps: &'a mut M,
    step: &'a Step,
    index: usize,
    trace: &'a mut Trace,
}

impl<M: Primitives> Turn<'_, M> {
    #[inline(always)]
    fn run(&mut self) -> Reply<()> {
        let Step { action, key, value, .. } = *self.step;
        let map = self.step.map.into();
        let mut result = (Outcome::Done, 0);
        match action {
            Action::Make => self.maps.make(map, Form::ALL[key as usize], value as usize),
            Action::Set => self.maps.set(map, key, value)?,
            Action::Get => result = self.look_up(key)?,
            Action::Index => result.1 = self.look_up(key)?.1,
            Action::Delete => self.maps.delete(map, key)?,
            Action::Clear => self.maps.clear(map),
            Action::Clone => self.maps.clone_map(map, key as usize),
            Action::Start | Action::Next => return self.iterate(self.step.iterator.into()),
            Action::Range | Action::Audit => {
                let result = self.iterate(limits::ITERATORS);
                self.maps.leave_loop();
                return result;
            }
            Action::Inspect => result = (Outcome::Inspected, self.maps.inspect(self.step, self.trace)),
            Action::Hash => result.1 = self.maps.inspect(self.step, self.trace),
            update => self.maps.update(map, key, |old| update.assigned(old, value))?,
        }
        self.answer(result.0, 0, result.1);
        Ok(())
    }

    fn look_up(&mut self, key: u64) -> Reply<(Outcome, u64)> {
        Ok(self.maps.get(self.step.map.into(), key)?.map_or((Outcome::Missing, 0), |value| (Outcome::Found, value)))
    }

    fn iterate(&mut self, iterator: usize) -> Reply<()> {
        let map = self.step.map.into();
        if self.step.action != Action::Next {
            self.maps.start(map, iterator);
        }
        for _ in 0..self.step.value {
            let Some((key, value)) = self.maps.next(map, iterator) else {
                self.answer(Outcome::Ended, 0, 0);
                break;
            };
            self.answer(Outcome::Yielded, key, value);
            if self.step.action == Action::Audit {
                let (outcome, value) = self.look_up(key)?;
                self.answer(outcome, key, value);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn answer(&mut self, outcome: Outcome, key: u64, value: u64) {
        let mut answer = Answer::new(self.index, outcome, key, value, self.maps.len(self.step.map.into()));
        self.maps.observe(self.step, &mut answer, self.trace);
        self.trace.answers.push(answer);
    }
}
