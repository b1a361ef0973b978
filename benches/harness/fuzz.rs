//! The `ops` fuzz target against Go's own map fuzzer.

use std::fs;
use std::path::{Path, PathBuf};

use duct::{Expression, cmd};

use crate::support::{RELEASES, Result, go, repository, verdict};

/// Just past one of the times at which the target prints its count.
const SECONDS: u32 = 21;

/// Builds the target with `sanitizer`, as `cargo fuzz run ops` does.
pub fn build(sanitizer: &str) -> Result<PathBuf> {
    // Each sanitizer has its own folder, or each build would undo the last.
    let folder = repository().join("fuzz/target").join(if sanitizer == "address" { "" } else { sanitizer });
    cmd!("cargo", "fuzz", "build", "ops", "-s", sanitizer, "--target-dir", &folder)
        .dir(repository())
        .stderr_null()
        .run()?;
    Ok(folder.join(cmd!("rustc", "--print", "host-tuple").read()?).join("release/ops"))
}

/// The target on one Go, from an empty corpus in `folder`.
pub fn command(target: &Path, release: &str, folder: &Path, seed: u32, seconds: u32) -> Expression {
    let command = cmd!(target, folder, format!("-seed={seed}"), format!("-max_total_time={seconds}"));
    command.dir(folder).env("GOMAP_GO", release).stderr_to_stdout()
}

pub fn measure() -> Result<()> {
    let theirs = fuzz_table()?;
    println!("FuzzTable on {}: {:.2} M operations/s", go(RELEASES[1])?.name(), theirs / 1e6);
    for sanitizer in ["none", "address"] {
        let target = build(sanitizer)?;
        for release in RELEASES {
            let folder = tempfile::tempdir()?;
            let log = command(&target, release, folder.path(), 1, SECONDS).env("GOMAP_BULK", "0").read()?;
            let last = log.lines().rfind(|line| line.contains("operations judged")).ok_or("it judged too little")?;
            let numbers: Vec<f64> = last.split(' ').filter_map(|word| word.parse().ok()).collect();
            let (rate, ratio) = (numbers[0] / numbers[1] / 1e6, numbers[0] / numbers[1] / theirs);
            let target = if sanitizer == "none" { format!(" (2x: {})", verdict(ratio >= 2.0)) } else { String::new() };
            println!("{release}, sanitizer {sanitizer}: {rate:.2} M operations/s: {ratio:.2}x{target}");
        }
    }
    Ok(())
}

/// Adds a byte to a file for each 1,000 operations. It goes into the test through a build overlay.
const COUNTER: &str = r#"
var counted int

func count(operations int) {
	if counted += operations; counted >= 100000 {
		file, _ := os.OpenFile(os.Getenv("COUNT_FILE"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		file.Write(make([]byte, counted/1000))
		file.Close()
		counted %= 1000
	}
}
"#;

/// Operations a second of `FuzzTable` on one worker.
fn fuzz_table() -> Result<f64> {
    let (go, folder) = (go(RELEASES[1])?, tempfile::tempdir()?);
    let (test, counting) = (go.root.join("src/internal/runtime/maps/fuzz_test.go"), folder.path().join("fuzz_test.go"));
    let source = fs::read_to_string(&test)?.replacen("import (", "import (\n\"os\"", 1);
    fs::write(&counting, source.replace("for _, c := range fc {", "count(len(fc))\nfor _, c := range fc {") + COUNTER)?;
    let overlay = serde_json::json!({"Replace": {test.display().to_string(): counting}});
    fs::write(folder.path().join("overlay.json"), overlay.to_string())?;
    let in_folder = |flag: &str, name: &str| format!("{flag}={}", folder.path().join(name).display());
    let (overlay, output) = (in_folder("-overlay", "overlay.json"), in_folder("-o", "test.exe"));
    go.command(&["test", "-c", "-vet=off", "-fuzz=FuzzTable", &overlay, &output]).dir(test.with_file_name("")).run()?;
    let flags =
        format!("-test.run=^$ -test.fuzz=FuzzTable -test.parallel=1 -test.fuzzcachedir=. -test.fuzztime={SECONDS}s");
    let fuzz = cmd(folder.path().join("test.exe"), flags.split(' ')).dir(folder.path());
    let ended =
        fuzz.env("COUNT_FILE", folder.path().join("count")).stderr_to_stdout().stdout_capture().unchecked().run()?;
    if !ended.status.success() {
        return Err(format!("Go's FuzzTable failed:\n{}", String::from_utf8_lossy(&ended.stdout)).into());
    }
    Ok(1000.0 * fs::metadata(folder.path().join("count"))?.len() as f64 / f64::from(SECONDS))
}
