//! Every Go series, and the differences between them.

use gomap::internals::all_releases;
use gomap::internals::corpus;

use crate::support::{Folder, assert_has, finish, in_repository, items};

#[test]
fn a_model_shows_the_load_factor_of_1_21() {
    let case = in_repository("corpus/releases/1.21-load-factor.ops");
    let printed = Folder::new().run(&format!("replay '{case}' --go 1.21 --model 1.20"), 1);
    assert_has(&printed.out, &["error[lockstep]", "fill 0 13", "B: Go has 2, the twin has 1", "--model 1.20"]);
    assert_has(&Folder::new().run(&format!("replay '{case}' --go 1.21 --model 1.26"), 2).errors, &["same family"]);
}

#[test]
#[ignore = "needs Go 1.23"]
fn a_model_shows_a_bug_that_misuses_memory() {
    let replay = format!("replay '{}' --go 1.23.12 --model 1.23.0", in_repository("corpus/bugs/clone-overruns.ops"));
    assert_has(&Folder::new().run(&replay, 1).out, &["the twin has the bug golang/go#69110"]);
}

#[test]
#[ignore = "needs every Go series"]
fn every_series_passes() {
    let report = Folder::new().run("check --go all --cases 20000 --seed 1 --json", 0).json();
    let in_lockstep = items(&report["subjects"]).iter().filter(|subject| subject["lockstep"] == true);
    assert_eq!(in_lockstep.count(), all_releases().len());
}

#[test]
#[ignore = "needs most Go series"]
fn each_release_case_tells_its_release_from_the_one_before() {
    let cases = corpus().into_iter().filter(|loaded| loaded.name.contains("releases"));
    let names: Vec<String> = cases.map(|loaded| loaded.name).collect();
    assert!(names.len() >= 10);
    for name in names {
        let series: u32 = name["corpus/releases/1.".len()..][..2].parse().unwrap();
        // Go 1.24 changed family, so its classic build is the one to compare.
        let (new, old) = (format!("1.{series}{}", if series == 24 { "-noswiss" } else { "" }), series - 1);
        let replay = format!("replay '{}'", in_repository(&name));
        Folder::new().run(&format!("{replay} --go {new} --go 1.{old}"), 0);
        Folder::new().run(&format!("{replay} --go {new} --model 1.{old}"), 1);
        Folder::new().run(&format!("{replay} --go 1.{old} --model {new}"), 1);
    }
}

#[test]
#[ignore = "needs qemu-aarch64 on PATH"]
fn the_arm64_oracle_runs_in_lockstep() {
    let check = Folder::new();
    let mut command = check.gomap("check --go 1.21 --go 1.26 --only corpus,generated --cases 2000 --seed 1 --json");
    let report = finish(command.env("GOMAP_GOARCH", "arm64").env("GOMAP_EXEC", "qemu-aarch64"), 0).json();
    assert!(report["cases"].as_u64().unwrap() > 4000);
    // Only an amd64 oracle has the AES hash.
    let mut command = check.gomap("check --go 1.26 --hash aes");
    assert_has(&finish(command.env("GOMAP_GOARCH", "arm64").env("GOMAP_EXEC", "qemu-aarch64"), 3).errors, &["amd64"]);
}
