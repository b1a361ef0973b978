//! `gomap check` against Go alone, and against a Go process for each case.

use std::time::Instant;

use gomap::case::{Action, Program};
use gomap::search::{Examiner, Recipe, Rig, Setup, generate};
use gomap::subject::{Mode, Oracle};
use gomap::toolchain::Toolchain;

use crate::support::{RELEASES, Result, check, go, median, number, repository, verdict};

const OPERATIONS: usize = 6_000_000;
const ROUNDS: usize = 3;

pub fn measure() -> Result<()> {
    for release in RELEASES {
        let go = go(release)?;
        for size in [16, 128, 2048] {
            let (cases, recipe) = (OPERATIONS / size, Rig::start(&Setup::new(go.clone()))?.recipe().clone());
            let recipe = Recipe { seed: 1, operations: Some(size), ..recipe };
            let (mut ours, mut alone, mut judged) = (Vec::new(), Vec::new(), 0.0);
            for _ in 0..ROUNDS {
                let summary = &check(&format!("--go {release} --seed 1 --ops {size} --cases {cases}"))?["subjects"][0];
                judged = number(&summary["ops"]);
                ours.push(number(&summary["seconds"]));
                alone.push(go_alone(&go, &recipe, cases)?);
            }
            let (ours, alone) = (median(ours), median(alone));
            let [our_rate, rate] = [ours, alone].map(|seconds| judged / seconds / 1e6);
            println!(
                "{} at {size:4}: {our_rate:5.2} M operations/s, Go alone {rate:5.2}: {:3.0}% (at least 50%: {})",
                go.name(),
                100.0 * alone / ours,
                verdict(alone / ours >= 0.5)
            );
            if size == 128 {
                let (our_rate, rate) = (cases as f64 / ours, process_per_case(&go, &recipe)?);
                let (ratio, name) = (our_rate / rate, go.name());
                let verdict = verdict(ratio >= 100.0);
                println!(
                    "{name} at  128: {our_rate:.0} cases/s, a process each {rate:.0}: {ratio:.0}x (100x: {verdict})"
                );
            }
        }
    }
    Ok(())
}

/// The steps of a case without its checkpoints, unless Go cannot survive them.
fn program(recipe: &Recipe, index: usize) -> Option<Program> {
    let mut run = generate(recipe, index as u64);
    run.program.steps.retain(|step| step.action != Action::Inspect);
    run.twin.hazard.is_none().then_some(run.program)
}

/// Seconds by Go's own clock, which leaves out generating, sending and receiving the cases.
fn go_alone(go: &Toolchain, recipe: &Recipe, cases: usize) -> Result<f64> {
    let (mut oracle, mut nanos) = (Oracle::start(go, Mode::Silent)?, 0);
    for batch in (0..cases).collect::<Vec<_>>().chunks(8000 / recipe.operations.unwrap_or(1)) {
        let programs: Vec<Program> = batch.iter().filter_map(|&index| program(recipe, index)).collect();
        let traces = oracle.run_batch(&programs.iter().collect::<Vec<_>>(), || ())?;
        nanos += traces.iter().map(|trace| trace.answers[0].value).sum::<u64>();
    }
    Ok(nanos as f64 / 1e9)
}

/// Cases a second, one after another.
fn process_per_case(go: &Toolchain, recipe: &Recipe) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let peer = folder.path().join("peer.exe");
    go.command(&["build".as_ref(), "-o".as_ref(), peer.as_os_str()])
        .dir(repository().join("benches/harness/go"))
        .run()?;
    let programs: Vec<Program> = (0..500).filter_map(|index| program(recipe, index)).collect();
    let began = Instant::now();
    for program in &programs {
        let steps = program
            .steps
            .iter()
            .map(|step| serde_json::json!({"Op": format!("{:?}", step.action), "Key": step.key, "Value": step.value}));
        let answers = duct::cmd!(&peer).stdin_bytes(serde_json::to_vec(&steps.collect::<Vec<_>>())?).read()?;
        assert!(serde_json::from_str::<Vec<serde_json::Value>>(&answers)?.len() >= program.steps.len());
    }
    Ok(programs.len() as f64 / began.elapsed().as_secs_f64())
}
