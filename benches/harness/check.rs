//! `gomap check` against Go alone, and against a Go process for each case.

use std::fs;
use std::path::Path;
use std::time::Instant;

use gomap::internals::{
    Action, Build, Oracle, Pace, Program, Recipe, Subject, Toolchain, generate, write_oracle_source,
};

use crate::support::{RELEASES, Result, check, go, median, number, repository, verdict};

const OPERATIONS: usize = 6_000_000;
const ROUNDS: usize = 3;

pub fn measure() -> Result<()> {
    for release in RELEASES {
        let (go, folder) = (go(release)?, tempfile::tempdir()?);
        let mut silent = silent_oracle(&go, folder.path())?;
        for size in [16, 128, 2048] {
            let (cases, hashes) = (OPERATIONS / size, silent.declaration().hashes.clone());
            let recipe = Recipe { seed: 1, operations: Some(size), hashes, ..Recipe::new(go.profile) };
            let (mut ours, mut alone, mut judged) = (Vec::new(), Vec::new(), 0.0);
            for _ in 0..ROUNDS {
                let summary = &check(&format!("--go {release} --seed 1 --ops {size} --cases {cases}"))?["subjects"][0];
                judged = number(&summary["ops"]);
                ours.push(number(&summary["seconds"]));
                alone.push(go_alone(&mut silent, &recipe, cases)?);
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

/// An oracle, built in `folder`, whose only answer to a case is the nanoseconds that its steps took.
fn silent_oracle(go: &Toolchain, folder: &Path) -> Result<Oracle> {
    const EDITS: [(&str, &str); 4] = [
        ("import (\n", "import (\n\t\"time\"\n"),
        ("type step struct", "var silent bool\n\ntype step struct"),
        ("withIterator bool) {\n", "withIterator bool) {\nif silent { return }\n"),
        (
            "m.beginCase(seed)\n\tm.run()",
            "m.beginCase(seed); silent = true; began := time.Now(); m.run()
            m.reply = append(m.reply, 0, uint64(time.Since(began)), 0, 0)",
        ),
    ];
    write_oracle_source(folder)?;
    let mut source = fs::read_to_string(folder.join("machine.go"))?;
    for (old, new) in EDITS {
        assert!(source.contains(old), "machine.go has no {old:?}");
        source = source.replacen(old, new, 1);
    }
    fs::write(folder.join("machine.go"), source)?;
    go.command(&go.arguments(Build::Inspecting)).dir(folder).run()?;
    let mut binary = go.oracle(Build::Inspecting)?;
    binary.path = folder.join("oracle");
    Ok(Oracle::start(go, binary, Oracle::PATIENCE)?)
}

/// Seconds by Go's own clock, which leaves out generating, sending and receiving the cases.
fn go_alone(oracle: &mut Oracle, recipe: &Recipe, cases: usize) -> Result<f64> {
    let mut nanos = 0;
    for batch in (0..cases).collect::<Vec<_>>().chunks(8000 / recipe.operations.unwrap_or(1)) {
        let programs: Vec<Program> = batch.iter().filter_map(|&index| program(recipe, index)).collect();
        let programs: Vec<&Program> = programs.iter().collect();
        oracle.send(&programs, Pace::Usual)?;
        let traces = oracle.receive(&programs, Pace::Usual)?;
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
