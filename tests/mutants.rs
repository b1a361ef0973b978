//! The one test that `cargo mutants` runs: does `gomap check` still pass? `cargo test` leaves it out.

#[test]
fn check_passes() {
    let folder = tempfile::tempdir().unwrap();
    // Between them, these releases have every behaviour of every profile. The quick part comes first.
    for part in ["--only corpus", "--only generated --cases 24000"] {
        for go in ["1.14", "1.26", "1.21.5", "1.24", "1.23", "1.24-noswiss", "1.27"] {
            let arguments = format!("check --seed 1 --go {go} {part}");
            duct::cmd(env!("CARGO_BIN_EXE_gomap"), arguments.split(' ')).dir(folder.path()).run().unwrap();
        }
    }
}
