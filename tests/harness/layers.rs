//! Each folder of `src` imports only those before it.

use std::fs;

use walkdir::WalkDir;

use crate::support::in_repository;

/// The order of docs/architecture.md. Names on one line may use each other.
const LAYERS: [&[&str]; 14] = [
    &["map"],
    &["error", "Error", "Result", "console", "file", "interrupt", "text"],
    &["case"],
    &["judge"],
    &["twin"],
    &["emit"],
    &["toolchain"],
    &["subject"],
    &["generate"],
    &["check"],
    &["view"],
    &["report"],
    &["conformance", "fuzz"],
    &["cli"],
];

fn layer(name: &str) -> usize {
    LAYERS.iter().position(|names| names.contains(&name)).unwrap_or_else(|| panic!("`{name}` has no layer"))
}

/// The top-level names that `source` reaches through `crate::`, or through `super::` from `depth` modules down.
fn imports(source: &str, depth: usize) -> Vec<String> {
    let code: String = source.lines().map(|line| line.split("//").next().unwrap()).collect();
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let word =
        |text: &str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap().to_owned();
    let names = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(word).collect(),
        None => vec![word(rest)],
    });
    names.filter(|name| !name.is_empty()).collect()
}

#[test]
fn every_way_to_import_is_seen() {
    let source = "use crate::{Error, view};\nuse super::super::cli; // crate::twin\nuse super::x;\ncrate::report::f();";
    assert_eq!(imports(source, 2), ["Error", "view", "cli", "report"]);
}

#[test]
fn no_import_points_the_wrong_way() {
    let (root, mut seen) = (in_repository("src"), 0);
    for entry in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&root).unwrap();
        let module = path.with_extension("");
        let names: Vec<&str> = module.iter().map(|name| name.to_str().unwrap()).filter(|&name| name != "mod").collect();
        // Unit tests may use any folder to make their inputs.
        if path.extension().is_none_or(|ending| ending != "rs")
            || names.contains(&"tests")
            || ["lib", "main"].contains(&names[0])
        {
            continue;
        }
        for import in imports(&fs::read_to_string(entry.path()).unwrap(), names.len()) {
            assert!(layer(&import) <= layer(names[0]), "{} imports `{import}`, which comes after it", path.display());
            seen += 1;
        }
    }
    assert!(seen > 200);
}
