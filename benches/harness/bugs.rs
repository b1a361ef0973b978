//! The time to find each Go bug from nothing, over ten seeds.

use std::io::{BufRead, BufReader};
use std::time::Instant;

use gomap::map::Bug::{self, *};

use crate::fuzz;
use crate::support::{Result, check, go, median, number, verdict};

const SEEDS: u32 = 10;
const SOUGHT: [(&str, &[Bug]); 5] = [
    ("1.23.12", &[ClearLeavesNan]),
    ("1.21.13", &[CloneOverruns]),
    ("1.21.5", &[CloneShares]),
    (
        "1.14",
        &[
            ClearLeavesEntries,
            SameSizeSkipsFilter,
            SameSizeDropsNan,
            SecondSameSizeGrowth,
            FreedOverflow,
            ClearInOverflow,
        ],
    ),
    ("1.26", &[ReseedRepeats]),
];

/// `find` gives the seconds to each bug for a release and a seed: infinite for one not found within `limit`.
fn table(limit: f64, find: impl Fn(&str, &[Bug], u32) -> Result<Vec<f64>>) -> Result<()> {
    for (release, bugs) in SOUGHT {
        go(release)?.oracle(gomap::internals::Build::Inspecting)?;
        let runs = (1..=SEEDS).map(|seed| find(release, bugs, seed)).collect::<Result<Vec<_>>>()?;
        for (index, bug) in bugs.iter().enumerate() {
            let times: Vec<f64> = runs.iter().map(|run| run[index]).collect();
            let (found, median) = (times.iter().filter(|&&time| time <= limit).count(), median(times));
            let (name, verdict) = (bug.name(), verdict(median <= limit));
            println!(
                "{name:24} on {release:8} median {median:6.2} s, {found:2} of {SEEDS} within {limit} s ({verdict})"
            );
        }
    }
    Ok(())
}

pub fn by_check() -> Result<()> {
    let (longest, slowest) = (std::cell::Cell::new(0.0_f64), std::cell::Cell::new(0.0_f64));
    table(10.0, |release, bugs, seed| {
        let mut times = Vec::new();
        // A seed decides the cases, so a longer run only goes on from a shorter one.
        for time in ["500ms", "3s", "11500ms"] {
            let report = check(&format!("--go {release} --seed {seed} --time {time}"))?;
            let findings = report["findings"].as_array().ok_or("no findings")?;
            let finding = |bug: &Bug| findings.iter().find(|finding| finding["known"] == bug.name());
            times =
                bugs.iter().map(|bug| finding(bug).map_or(f64::INFINITY, |found| number(&found["seconds"]))).collect();
            longest.set(findings.iter().map(|finding| number(&finding["operations"])).fold(longest.get(), f64::max));
            let searching: f64 =
                report["subjects"].as_array().into_iter().flatten().map(|go| number(&go["seconds"])).sum();
            slowest.set(slowest.get().max(number(&report["seconds"]) - searching));
            if times.iter().all(|time| time.is_finite()) {
                break;
            }
        }
        Ok(times)
    })?;
    println!(
        "the longest shrunk case has {} operations; a run's shrinking took {:.1} s at most",
        longest.get(),
        slowest.get()
    );
    Ok(())
}

pub fn by_fuzz() -> Result<()> {
    let target = fuzz::build("address")?;
    table(60.0, |release, bugs, seed| {
        let (folder, began) = (tempfile::tempdir()?, Instant::now());
        let log = fuzz::command(&target, release, folder.path(), seed, 60).reader()?;
        let mut times = vec![f64::INFINITY; bugs.len()];
        for line in BufReader::new(&log).lines() {
            let line = line?;
            if let Some(index) = bugs.iter().position(|bug| line.contains(&format!("known Go bug {} ", bug.name()))) {
                times[index] = began.elapsed().as_secs_f64();
            }
            if times.iter().all(|time| time.is_finite()) {
                log.kill()?;
                break;
            }
        }
        Ok(times)
    })
}
