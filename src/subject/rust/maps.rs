//! Runs a program on a [`Testable`] map, and catches its panics.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Codec, Cursor, Testable};
use crate::case::{Answer, Buckets, Form, Primitives, Program, Reply, Step, Trace, grown, interpret, limits};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static MESSAGE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Runs `work`, and gives its panic's message and place. The usual hook would print thousands of them while a
/// case is shrunk, and a fuzzer's hook would abort.
fn quietly(work: impl FnOnce()) -> Result<(), String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if CATCHING.get() { MESSAGE.set(info.to_string().replace('\n', " ")) } else { usual(info) }
        }));
    });
    CATCHING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(false);
    result.map_err(|_| MESSAGE.take())
}

/// Runs `program` on new maps. `pulse` changes with every step, which tells a slow map from a stuck one.
pub fn run<M: Testable>(program: &Program, pulse: &AtomicU64) -> Trace {
    let mut maps = Maps::<M> { program, pulse, begun: 0, maps: Vec::new(), cursors: Vec::new(), listed: Vec::new() };
    let mut trace = Trace::default();
    let ran = quietly(|| interpret(&mut maps, &program.steps, 0, &mut trace));
    let step = maps.begun.saturating_sub(1);
    // One at a time, since a second panic during an unwind would abort.
    let cursors = maps.cursors.drain(..).flatten().map(|cursor| quietly(|| drop(cursor)));
    let dropped = cursors.chain(maps.maps.drain(..).flatten().map(|map| quietly(|| drop(map))));
    if let Err(message) = dropped.fold(ran, Result::and) {
        trace.end_in_panic(step, message);
    }
    trace
}

struct Maps<'a, M: Testable> {
    program: &'a Program,
    pulse: &'a AtomicU64,
    /// The steps begun so far.
    begun: usize,
    maps: Vec<Option<M>>,
    cursors: Vec<Option<Cursor<M>>>,
    /// The rest of a whole loop's entries, last first.
    listed: Vec<(u64, u64)>,
}

/// Unwinds out of a [`Testable::range`] that does not end.
struct Endless;

impl<M: Testable> Maps<'_, M> {
    fn map(&mut self, map: usize) -> &mut M {
        self.maps[map].as_mut().expect("a program makes a map before it uses it")
    }

    fn decode<D: Codec>(&self, code: u64) -> D {
        D::from_code(code, &self.program.strings)
    }

    fn list(&mut self, map: usize) {
        let (strings, most, mut listed) = (&self.program.strings, 2 * self.begun + 16, Vec::new());
        let visit = |key: &M::Key, value: &M::Value| {
            if listed.len() == most {
                panic::resume_unwind(Box::new(Endless));
            }
            listed.push((key.code(strings), value.code(strings)));
        };
        match panic::catch_unwind(AssertUnwindSafe(|| self.map(map).range(visit))) {
            Err(payload) if !payload.is::<Endless>() => panic::resume_unwind(payload),
            _ => listed.reverse(),
        }
        self.listed = listed;
    }
}

impl<M: Testable> Primitives for Maps<'_, M> {
    fn make(&mut self, map: usize, _: Form, hint: usize) {
        *grown(&mut self.maps, map) = Some(M::make(hint));
    }

    fn set(&mut self, map: usize, key: u64, value: u64) -> Reply<()> {
        let (key, value) = (self.decode(key), self.decode(value));
        self.map(map).set(key, value);
        Ok(())
    }

    fn get(&mut self, map: usize, key: u64) -> Reply<Option<u64>> {
        let key = self.decode(key);
        Ok(self.map(map).get(&key).map(|value| value.code(&self.program.strings)))
    }

    fn delete(&mut self, map: usize, key: u64) -> Reply<()> {
        let key = self.decode(key);
        self.map(map).delete(&key);
        Ok(())
    }

    fn clear(&mut self, map: usize) {
        M::CLEAR.expect("it was declared")(self.map(map));
    }

    fn clone_map(&mut self, map: usize, source: usize) {
        let clone = M::CLONE.expect("it was declared")(self.map(source));
        *grown(&mut self.maps, map) = Some(clone);
    }

    fn start(&mut self, map: usize, iterator: usize) {
        if iterator == limits::ITERATORS {
            self.list(map);
        } else {
            let cursor = M::CURSOR.expect("it was declared")(self.map(map));
            *grown(&mut self.cursors, iterator) = Some(cursor);
        }
    }

    fn next(&mut self, map: usize, iterator: usize) -> Option<(u64, u64)> {
        if iterator == limits::ITERATORS {
            return self.listed.pop();
        }
        // A cursor that has ended is not put back, so it is never called again.
        let mut cursor = self.cursors[iterator].take()?;
        let (key, value) = cursor(self.map(map))?;
        self.cursors[iterator] = Some(cursor);
        Some((key.code(&self.program.strings), value.code(&self.program.strings)))
    }

    fn len(&mut self, map: usize) -> usize {
        self.map(map).count()
    }

    fn begin_step(&mut self, _entropy: u32) {
        self.begun += 1;
        self.pulse.store(self.begun as u64, Relaxed);
    }

    fn observe(&mut self, step: &Step, answer: &mut Answer, _: &mut Trace) {
        answer.state = self.map(step.map.into()).buckets().map_or(0, Buckets::pack);
    }
}
