//! The one test that `cargo mutants` runs: does the harness still pass? `cargo test` leaves it out.

#[test]
fn the_harness_passes() {
    let folder = tempfile::tempdir().unwrap();
    let corpus = ["replay", concat!(env!("CARGO_MANIFEST_DIR"), "/corpus")];
    let generated = ["check", "--seed=1", "--only=generated", "--cases=16000"];
    for command in [&corpus[..], &generated] {
        // Between them, these releases have every behaviour of every profile.
        for go in ["1.14", "1.26", "1.21.5", "1.24", "1.24-noswiss", "1.27"] {
            let arguments = [command, &["--go", go]].concat();
            duct::cmd(env!("CARGO_BIN_EXE_gomap"), arguments).dir(folder.path()).run().unwrap();
        }
    }
}
