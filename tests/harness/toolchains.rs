//! Getting a Go and building its oracle, each time with a cache of the test's own.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use gomap::internals::{Build, Toolchain};
use sha2::{Digest, Sha256};

use crate::support::{Folder, assert_has, both_families, finish, go, items};

/// A folder with a case and an empty cache.
struct Fresh(Folder);

impl Fresh {
    fn new() -> Self {
        let folder = Folder::new();
        folder.write("a.ops", "gomap 1\nmap u64 u64\nfill 0 20\nrange\n");
        // Go's own build cache is shared, to save time.
        let oracle = go("1.21").oracle(Build::Inspecting).unwrap().path;
        fs::create_dir(folder.path("cache")).unwrap();
        symlink(oracle.parent().unwrap().with_file_name("go-build"), folder.path("cache/go-build")).unwrap();
        Self(folder)
    }

    fn gomap(&self, arguments: &str) -> Command {
        let mut command = self.0.gomap(arguments);
        command.env("GOMAP_CACHE", self.0.path("cache"));
        command
    }

    fn copy_of(&self, go: &Toolchain) -> PathBuf {
        finish(Command::new("cp").arg("-RL").args([&go.root, &self.0.path("go")]), 0);
        self.0.path("go")
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        let text = self.0.read(file);
        assert!(text.contains(from), "{file} has no {from}");
        self.0.write(file, text.replace(from, to));
    }
}

/// Serves an archive of `go` on loopback. Returns the address, and the paths asked for so far.
pub fn serve(go: &Toolchain, tamper: fn(&mut Vec<u8>)) -> (String, Arc<Mutex<Vec<String>>>) {
    let parent = Folder::new();
    symlink(&go.root, parent.path("go")).unwrap();
    let unused = ["--exclude=go/test", "--exclude=go/src/cmd", "--exclude=go/api", "--exclude=testdata"];
    let mut archive =
        Command::new("tar").args(unused).arg("-chC").arg(parent.path("")).arg("go").output().unwrap().stdout;
    let checksum = hex::encode(Sha256::digest(&archive));
    tamper(&mut archive);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, asked) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&asked);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            log.lock().unwrap().push(path.to_owned());
            let body = if path.ends_with(".sha256") { checksum.as_bytes() } else { &archive };
            write!(stream, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(body).unwrap();
        }
    });
    (address, asked)
}

fn from_mirror(fresh: &Fresh, address: &str) -> Command {
    let mut command = fresh.gomap("replay a.ops --go 1.21.13");
    command.env("GOMAP_GO_ARCHIVES", address).env("no_proxy", "127.0.0.1");
    command
}

#[test]
fn a_missing_go_is_an_error_that_does_not_stop_the_others() {
    go("1.21");
    let printed = Folder::new().run("check --go 1.15.1 --go 1.21 --offline --only generated --cases 9", 3);
    assert_has(&printed.out, &["INCOMPLETE: 9 cases"]);
    assert_has(&printed.errors, &["Go 1.15.1 is not installed", "gomap go install 1.15.1"]);
}

#[test]
fn an_archive_with_a_wrong_checksum_is_not_installed() {
    let (fresh, (address, _)) = (Fresh::new(), serve(&go("1.21.13"), |archive| archive.truncate(1 << 20)));
    assert_has(&finish(&mut from_mirror(&fresh, &address), 3).errors, &["SHA-256"]);
    assert_eq!((fresh.0.list("cache/go"), fresh.0.list("cache/work")), (vec![], vec!["go1.21.13.lock".into()]));
}

#[test]
#[ignore = "installs Go and builds oracles several times"]
fn racing_commands_install_once_and_a_damaged_cache_is_mended() {
    let (fresh, (address, asked)) = (Fresh::new(), serve(&go("1.21.13"), |_| ()));
    let racers = [(); 3].map(|()| from_mirror(&fresh, &address).stdout(Stdio::null()).spawn().unwrap());
    assert!(racers.into_iter().all(|mut racer| racer.wait().unwrap().success()));
    assert_eq!(asked.lock().unwrap().len(), 2);
    assert!(asked.lock().unwrap()[1].starts_with("/go1.21.13.linux-"));

    let oracle = format!("cache/oracles/{}", fresh.0.list("cache/oracles")[0]);
    fresh.0.write(&oracle, "\x7fELF, cut short");
    assert_has(&finish(&mut from_mirror(&fresh, &address), 0).errors, &["building the oracle"]);

    fs::remove_dir_all(fresh.0.path("cache/go/1.21.13/pkg/tool")).unwrap();
    assert_has(&finish(&mut from_mirror(&fresh, &address), 0).errors, &["damaged"]);
    assert_eq!(asked.lock().unwrap().len(), 4);
}

#[test]
fn the_users_go_settings_do_not_derail_a_build() {
    let fresh = Fresh::new();
    fresh.0.write("go.work", "go 1.99\nuse ./missing\n");
    let mut command = fresh.gomap("replay a.ops --go");
    command.arg(go("1.21").root).envs([
        ("GOFLAGS", "-race -mod=vendor -gcflags=-N"),
        ("GOROOT", "/missing"),
        ("GOOS", "plan9"),
        ("GOARCH", "386"),
        ("GOEXPERIMENT", "nonsense"),
        ("GO111MODULE", "off"),
        ("GODEBUG", "cpu.all=off"),
        ("CGO_ENABLED", "1"),
    ]);
    assert_has(&finish(&mut command, 0).errors, &["building the oracle"]);
}

#[test]
#[ignore = "builds Go's runtime twice"]
fn the_oracle_is_built_again_after_any_edit_to_gos_map_and_only_then() {
    let fresh = Fresh::new();
    fresh.copy_of(&both_families()[0]);
    finish(&mut fresh.gomap("replay a.ops --go go/bin/go"), 0);
    // As a CI restores its cache: the same bytes in new files.
    finish(Command::new("sh").args(["-c", "mv go old && cp -R old go"]).current_dir(fresh.0.path("")), 0);
    assert_eq!(finish(&mut fresh.gomap("replay a.ops --go go/bin/go"), 0).errors, "");
    // The edit keeps the file's size and its time of modification.
    let file = fs::File::open(fresh.0.path("go/src/runtime/map.go")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    fresh.edit("go/src/runtime/map.go", "loadFactorNum = 13", "loadFactorNum = 11");
    file.set_modified(modified).unwrap();
    assert_has(&finish(&mut fresh.gomap("replay a.ops --go go/bin/go"), 1).out, &["error[lockstep]", "differ in B"]);
}

#[test]
#[ignore = "builds Go's runtime twice"]
fn an_unknown_go_is_tried_in_lockstep_or_else_by_the_rules() {
    let fresh = Fresh::new();
    fresh.copy_of(&go("1.27"));
    fresh.0.write("go/VERSION", "go1.40.0\n");
    let check = || {
        let mut command = fresh.gomap("check --go go/bin/go --only corpus,generated --cases 500 --seed 1 --json");
        let report = finish(&mut command, 0).json();
        assert!(report["cases"].as_u64().unwrap() > 300);
        (report["subjects"][0]["lockstep"] == true, items(&report["subjects"][0]["notes"])[0].to_string())
    };
    let (lockstep, note) = check();
    assert!(lockstep && note.contains("newer than gomap's table"), "{note}");
    for file in ["runtime_alg.go", "runtime_hash64.go"] {
        fresh.edit(&format!("go/src/internal/runtime/maps/{file}"), "hashkey", "movedKey");
    }
    let (lockstep, note) = check();
    assert!(!lockstep && note.contains("lockstep did not run"), "{note}");
}
