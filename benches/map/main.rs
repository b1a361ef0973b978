//! The maps against Go's, std's, hashbrown and griddle, all in one run.
//!
//! Rows are named like `u64/1000/hit`, `short/8/memory` and `pause`. Each argument keeps the rows that have
//! it, or one of its comma-separated choices, as a part: `cargo bench --bench map -- u64 hit,miss`.

mod go;
mod keys;
mod memory;
mod pause;
mod peers;
mod report;
mod workloads;

use std::collections::HashMap;
use std::error::Error;

use go::GoPeer;
use gomap::{ClassicMap, SwissMap};
use keys::{Key, Keys, Kind, STEPS, Text};
use memory::bytes_per_entry;
use report::Row;
use workloads::{Bench, Sample, Workload};

/// One release of each family: classic, then Swiss.
const GO_RELEASES: [&str; 2] = ["1.23.12", "1.26.3"];
const SIZES: [usize; 4] = [8, 1000, 100_000, 3_000_000];

struct Run {
    filters: Vec<String>,
    go: [GoPeer; 2],
    times: Vec<Row>,
    bytes: Vec<Row>,
}

impl Run {
    fn wants(&self, row: &str) -> bool {
        self.filters.iter().all(|filter| filter.split(',').any(|choice| row.split('/').any(|part| part == choice)))
    }

    fn kind_and_size(&mut self, kind: Kind, size: usize) {
        let mut names = Workload::ALL.iter().map(|(_, name)| name).chain(&["memory"]);
        if !names.any(|name| self.wants(&format!("{}/{size}/{name}", kind.name()))) {
            return;
        }
        if kind == Kind::U64 {
            self.measure(kind.name(), &Keys::new(size, keys::mix, keys::mix));
        } else {
            let stored = Text::new(kind, size + STEPS);
            let asked = stored.clone();
            self.measure(kind.name(), &Keys::new(size, |number| stored.key(number), |number| asked.key(number)));
        }
    }

    fn measure<K: Key>(&mut self, kind: &str, keys: &Keys<K>) {
        let size = keys.size;
        let mut classic = Bench::<K, ClassicMap<K, u64>>::new(keys);
        let mut swiss = Bench::<K, SwissMap<K, u64>>::new(keys);
        let mut std = Bench::<K, HashMap<K, u64>>::new(keys);
        let mut hashbrown = Bench::<K, hashbrown::HashMap<K, u64>>::new(keys);
        for (workload, title) in Workload::ALL {
            let mut row = Row { name: format!("{kind}/{size}/{title}"), figures: [None; 6] };
            if !self.wants(&row.name) {
                continue;
            }
            // The peers take turns, so that a busy spell on the machine costs each of them a sample.
            for _ in 0..repeats(workload, size) {
                let samples = [
                    Some(classic.sample(workload)),
                    Some(self.go[0].sample(kind, size, title)),
                    Some(swiss.sample(workload)),
                    Some(self.go[1].sample(kind, size, title)),
                    Some(std.sample(workload)),
                    workload.is_lookup().then(|| hashbrown.sample(workload)),
                ];
                let work: Vec<_> = samples.iter().flatten().map(|sample| (sample.units, sample.check)).collect();
                assert!(work.iter().all(|done| *done == work[0]), "the peers differ in {}: {work:?}", row.name);
                for (best, time) in row.figures.iter_mut().zip(samples.map(|sample| sample.map(per_unit))) {
                    *best = time.map(|time| time.min(best.unwrap_or(time)));
                }
            }
            row.print_times();
            self.times.push(row);
        }
        let name = format!("{kind}/{size}/memory");
        // Long keys take the same room in a map as short ones.
        if self.wants(&name) && kind != Kind::Long.name() {
            let [go_classic, go_swiss] = self.go.each_mut().map(|go| Some(per_unit(go.sample(kind, size, "memory"))));
            let classic = Some(bytes_per_entry::<K, ClassicMap<K, u64>>(keys));
            let swiss = Some(bytes_per_entry::<K, SwissMap<K, u64>>(keys));
            let std = Some(bytes_per_entry::<K, HashMap<K, u64>>(keys));
            self.bytes.push(Row { name, figures: [classic, go_classic, swiss, go_swiss, std, None] });
        }
    }
}

fn per_unit(sample: Sample) -> f64 {
    sample.nanos as f64 / sample.units as f64
}

/// The best of this many samples counts.
fn repeats(workload: Workload, size: usize) -> usize {
    match workload {
        _ if size <= STEPS => 7,
        Workload::Hit | Workload::Miss => 5,
        _ => 2,
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (flags, filters): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    // `cargo test --all-targets` runs this program too, without the flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    let go = [GoPeer::start(GO_RELEASES[0])?, GoPeer::start(GO_RELEASES[1])?];
    let mut run = Run { filters, go, times: Vec::new(), bytes: Vec::new() };
    // First, while the heap is as a new program has it.
    let pauses = run.wants("pause").then(pause::measure);
    report::heading("ns per entry or step", &["Go/Class.", "Go/Swiss", "std/Swiss", "Swiss/hb"]);
    for size in SIZES {
        Kind::ALL.into_iter().for_each(|kind| run.kind_and_size(kind, size));
    }
    if !run.bytes.is_empty() {
        report::heading("bytes per entry", &["Class./Go", "Swiss/Go"]);
        run.bytes.iter().for_each(Row::print_bytes);
    }
    if run.times.is_empty() && run.bytes.is_empty() && pauses.is_none() {
        return Err("no row has all of these parts; rows are named like u64/1000/hit, short/8/memory and pause".into());
    }
    report::summary(&run.times, &run.bytes, pauses);
    Ok(())
}
