//! Each way to install a Go, from a local mirror, as a user who is not root. Root may write anywhere, and so
//! hides every mistake with permissions.

use std::fs;
use std::process::Command;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Folder, assert_has, finish, go, in_repository};
use crate::toolchains::serve;

const ARCH: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };

fn shell(folder: &Folder, script: &str) {
    finish(Command::new("sh").args(["-ec", script]).current_dir(folder.path("")), 0);
}

/// A folder that anyone may read, with the parts of Go 1.21.13 that a build needs in `into`.
fn mirror(into: &str) -> Folder {
    let (folder, root) = (Folder::new(), go("1.21.13").root);
    let unused = "--exclude=./test --exclude=./src/cmd --exclude=./api --exclude=testdata --exclude=go.mod";
    shell(
        &folder,
        &format!("chmod 755 .; mkdir -p '{into}'; tar {unused} -chC '{}' . | tar -xC '{into}'", root.display()),
    );
    folder
}

/// Installs Go 1.21.13 into an empty cache, which `.ci/as-user` must then be able to delete as that same user.
fn installs(route: &str, settings: &[(&str, String)]) {
    let mut command = Command::new(in_repository(".ci/as-user"));
    command.args([env!("CARGO_BIN_EXE_gomap"), "check", "--go=1.21.13", "--only=generated", "--cases=20"]);
    let printed = finish(command.envs(settings.iter().cloned()).env("no_proxy", "127.0.0.1"), 0);
    assert_has(&printed.errors, &[&format!("installing Go 1.21.13 from {route}\nbuilding the oracle")]);
    assert_has(&printed.out, &["ok: 20 cases"]);
}

#[test]
#[ignore = "installs Go and builds its runtime"]
fn from_an_archive() {
    installs("the official archive", &[("GOMAP_GO_ARCHIVES", serve(&go("1.21.13"), |_| ()).0)]);
}

#[test]
#[ignore = "installs Go and builds its runtime; needs zip"]
fn from_gos_toolchain_switch() {
    let version = format!("v0.0.1-go1.21.13.linux-{ARCH}");
    let (folder, files) = (mirror(&format!("golang.org/toolchain@{version}")), "proxy/golang.org/toolchain/@v");
    folder.write(&format!("{files}/{version}.mod"), "module golang.org/toolchain\n");
    folder.write(&format!("{files}/{version}.info"), json!({ "Version": version }).to_string());
    // A module cannot hold another, so Go's own toolchains have this file under another name.
    folder.write(&format!("golang.org/toolchain@{version}/src/_go.mod"), "module std\n\ngo 1.21\n");
    shell(&folder, &format!("zip -0qrD {files}/{version}.zip golang.org"));
    let proxy = format!("file://{}", folder.path("proxy").display());
    installs("Go's toolchain switch", &[("GOPROXY", proxy), ("GOSUMDB", "off".into())]);
}

#[test]
#[ignore = "installs Go and builds its runtime; needs micromamba and bzip2"]
fn from_conda_forge() {
    let (folder, platform) = (mirror("package/go"), if ARCH == "amd64" { "linux-64" } else { "linux-aarch64" });
    let mut index =
        json!({ "name": "go-nocgo", "version": "1.21.13", "build": "0", "build_number": 0, "subdir": platform });
    folder.write("package/info/index.json", index.to_string());
    folder.write("package/go/src/go.mod", "module std\n\ngo 1.21\n");
    folder.write("conda-forge/noarch/repodata.json", "{}");
    let (name, channel) = ("go-nocgo-1.21.13-0.tar.bz2", format!("conda-forge/{platform}"));
    let pack = format!("find go -type f > info/files; tar -c info go | bzip2 -1 > ../{channel}/{name}");
    shell(&folder, &format!("mkdir {channel} bin; cp \"$(command -v micromamba)\" bin; cd package; {pack}"));
    let package = fs::read(folder.path(&format!("{channel}/{name}"))).unwrap();
    (index["size"], index["sha256"]) = (package.len().into(), hex::encode(Sha256::digest(package)).into());
    folder.write(&format!("{channel}/repodata.json"), json!({ "packages": { name: index } }).to_string());
    let [alias, tools] = ["", "bin"].map(|name| folder.path(name).display().to_string());
    installs("conda-forge", &[("MAMBA_CHANNEL_ALIAS", format!("file://{alias}")), ("USER_TOOLS", tools)]);
}
