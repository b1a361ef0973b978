//! Whole commands: how fast they start, and how their cost grows.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use gomap::internals::{Build, Recipe, generate};
use wait4::Wait4;

use crate::support::{GOMAP, RELEASES, Result, go, median, repository, verdict};

/// The median seconds of so many runs, and the peak megabytes of the largest process.
fn cost(command: &mut Command, runs: usize) -> Result<(f64, f64)> {
    let (mut seconds, mut bytes) = (Vec::new(), 0);
    for _ in 0..runs {
        let began = Instant::now();
        let ended = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        seconds.push(began.elapsed().as_secs_f64());
        assert!(ended.status.success(), "{command:?}");
        bytes = ended.rusage.maxrss;
    }
    Ok((median(seconds), bytes as f64 / 1e6))
}

fn gomap(arguments: &[&str], release: &str, path: &Path) -> Command {
    let mut command = Command::new(GOMAP);
    command.args(arguments).args(["--go", release]).arg(path);
    command
}

/// Runs the command on what `write` makes of `size`, and of ten times that.
fn scale(
    what: &str,
    arguments: &[&str],
    release: &str,
    size: u64,
    write: impl Fn(&Path, u64) -> Result<()>,
) -> Result<()> {
    let measure = |size| {
        let folder = tempfile::tempdir()?;
        let input = folder.path().join("input");
        write(&input, size)?;
        cost(gomap(arguments, release, &input).current_dir(&folder), 3)
    };
    let (small, large) = (measure(size)?, measure(10 * size)?);
    println!(
        "{release}, {size} and {} {what}: {:.3} and {:.3} s ({:.1}x), {:.0} and {:.0} MB ({:.1}x)",
        10 * size,
        small.0,
        large.0,
        large.0 / small.0,
        small.1,
        large.1,
        large.1 / small.1
    );
    Ok(())
}

/// A case of about so many single operations, a third each of sets, yields and churn.
fn long_case(path: &Path, operations: u64) -> Result<()> {
    let third = operations / 3;
    Ok(fs::write(
        path,
        format!("gomap 1\nmap string u64\nfill 0 {third}\niter a\nnext a\nchurn {}\nrange\n", third / 2),
    )?)
}

pub fn replay() -> Result<()> {
    for release in RELEASES {
        let go = go(release)?;
        let mut oracle = go.oracle(Build::Inspecting)?.command();
        let mut replay = gomap(&["replay"], release, &repository().join("corpus/intro.ops"));
        // The two take turns, so that a busy spell on the machine costs both.
        let pairs = (0..300).map(|_| Ok((cost(&mut oracle, 1)?.0, cost(&mut replay, 1)?.0)));
        let (bare, whole): (Vec<f64>, Vec<f64>) = pairs.collect::<Result<_>>()?;
        let (bare, whole) = (median(bare), median(whole));
        println!(
            "{release}, one small case: {:.1} ms, the bare oracle {:.1} ms: {:.1}x (at most 3x: {})",
            1e3 * whole,
            1e3 * bare,
            whole / bare,
            verdict(whole <= 3.0 * bare)
        );
        let recipe = Recipe { operations: Some(128), ..Recipe::new(go.profile) };
        scale("files", &["replay"], release, 1000, |folder, files| {
            fs::create_dir(folder)?;
            let write =
                |index| fs::write(folder.join(format!("{index}.ops")), generate(&recipe, index).case.to_string());
            Ok((0..files).try_for_each(write)?)
        })?;
        scale("operations", &["replay"], release, 300_000, long_case)?;
    }
    Ok(())
}

pub fn show() -> Result<()> {
    for release in RELEASES {
        for (what, arguments) in
            [("operations as text", &["show"][..]), ("operations as a page", &["show", "--html=a.html"])]
        {
            scale(what, arguments, release, 30, long_case)?;
            scale(what, arguments, release, 300_000, long_case)?;
        }
    }
    Ok(())
}
