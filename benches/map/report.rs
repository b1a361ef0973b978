//! The table of times, and the ratios against their targets.

use std::time::Duration;

use crate::pause;

pub const CLASSIC: usize = 0;
pub const GO_CLASSIC: usize = 1;
pub const SWISS: usize = 2;
pub const GO_SWISS: usize = 3;
pub const STD: usize = 4;
pub const HASHBROWN: usize = 5;

/// One figure for each peer, by the indices above; `None` for a peer that was not run.
pub struct Row {
    pub name: String,
    pub figures: [Option<f64>; 6],
}

impl Row {
    fn ratio(&self, over: usize, under: usize) -> Option<f64> {
        Some(self.figures[over]? / self.figures[under]?)
    }

    fn print(&self, ratios: &[(usize, usize)]) {
        let cell = |figure: Option<f64>, decimals: usize| match figure {
            Some(figure) => format!("{figure:>10.decimals$}"),
            None => format!("{:>10}", "-"),
        };
        let figures = self.figures.map(|figure| cell(figure, if figure < Some(1.0) { 3 } else { 1 })).concat();
        let ratios: String = ratios.iter().map(|&(over, under)| cell(self.ratio(over, under), 2)).collect();
        println!("{:<23}{figures} |{ratios}", self.name);
    }

    pub fn print_times(&self) {
        self.print(&[(GO_CLASSIC, CLASSIC), (GO_SWISS, SWISS), (STD, SWISS), (SWISS, HASHBROWN)]);
    }

    pub fn print_bytes(&self) {
        self.print(&[(CLASSIC, GO_CLASSIC), (SWISS, GO_SWISS)]);
    }
}

pub fn heading(title: &str, ratios: &[&str]) {
    let cells = |names: &[&str]| names.iter().map(|name| format!("{name:>10}")).collect::<String>();
    let peers = ["Classic", crate::GO_RELEASES[0], "Swiss", crate::GO_RELEASES[1], "std", "hashbrown"];
    println!("\n{title:<23}{} |{}", cells(&peers), cells(ratios));
}

enum Target {
    AtLeast(f64),
    AtMost(f64),
}

fn verdict(measure: &str, ratio: f64, target: Target, note: &str) {
    let (met, bound) = match target {
        Target::AtLeast(bound) => (ratio >= bound, format!("at least {bound}")),
        Target::AtMost(bound) => (ratio <= bound, format!("at most {bound}")),
    };
    let line = format!("{measure:<52}{ratio:>9.4}  {bound:<14}{:<8}{note}", if met { "met" } else { "MISSED" });
    println!("{}", line.trim_end());
}

/// One ratio across rows, with each row's name.
struct Ratios<'a>(Vec<(f64, &'a str)>);

impl<'a> Ratios<'a> {
    fn of(rows: &'a [Row], over: usize, under: usize) -> Option<Self> {
        let mut ratios: Vec<_> = rows.iter().filter_map(|row| Some((row.ratio(over, under)?, &*row.name))).collect();
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        (!ratios.is_empty()).then_some(Self(ratios))
    }

    fn mean(&self, measure: &str, target: Target) {
        let mean = (self.0.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / self.0.len() as f64).exp();
        verdict(&format!("{measure}, geometric mean"), mean, target, &format!("{} workloads", self.0.len()));
    }

    fn worst(&self, measure: &str, target: Target) {
        let (ratio, name) = self.0[if matches!(target, Target::AtLeast(_)) { 0 } else { self.0.len() - 1 }];
        verdict(&format!("{measure}, worst"), ratio, target, name);
    }
}

pub fn summary(times: &[Row], bytes: &[Row], pauses: Option<[Duration; 3]>) {
    println!("\n{:<52}{:>9}  target", "Measure", "ratio");
    for (name, ours, go, target) in [("ClassicMap", CLASSIC, GO_CLASSIC, 2.0), ("SwissMap", SWISS, GO_SWISS, 3.0)] {
        if let Some(speed) = Ratios::of(times, go, ours) {
            speed.mean(&format!("{name}'s speed over Go's"), Target::AtLeast(target));
            speed.worst(&format!("{name}'s speed over Go's"), Target::AtLeast(1.0));
            // These two have by far the largest ratios, and lift the mean.
            let is_usual = |ratio: &(f64, &str)| !ratio.1.ends_with("clear") && !ratio.1.ends_with("iterate");
            let usual = Ratios(speed.0.into_iter().filter(is_usual).collect());
            if !usual.0.is_empty() {
                usual.mean("  without clear and iterate", Target::AtLeast(target));
            }
        }
        if let Some(memory) = Ratios::of(bytes, ours, go) {
            memory.worst(&format!("{name}'s bytes per entry over Go's"), Target::AtMost(1.0));
        }
    }
    if let Some(speed) = Ratios::of(times, STD, SWISS) {
        speed.mean("SwissMap's speed over std's", Target::AtLeast(1.5));
    }
    if let Some(time) = Ratios::of(times, SWISS, HASHBROWN) {
        time.mean("Lookup time over hashbrown's", Target::AtMost(1.3));
        time.worst("Lookup time over hashbrown's", Target::AtMost(1.3));
    }
    if let Some([ours, griddle, hashbrown]) = pauses {
        for (name, theirs, target) in [("griddle", griddle, 0.5), ("hashbrown", hashbrown, 0.05)] {
            let note = format!("{ours:.0?} against {theirs:.0?}, growing to {}", pause::ENTRIES);
            let measure = format!("SwissMap's slowest insert over {name}'s");
            verdict(&measure, ours.div_duration_f64(theirs), Target::AtMost(target), &note);
        }
    }
}
