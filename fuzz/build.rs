//! cargo-fuzz reports every comparison to libFuzzer, which takes a third of the `ops` target's time.
//! Its mutator works on whole operations and has no use for them, so those calls go to empty functions.

use std::{env, fs, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Other linkers have no `--wrap`.
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }
    let sized = [1, 2, 4, 8].into_iter().flat_map(|size| [format!("cmp{size}"), format!("const_cmp{size}")]);
    let hooks: Vec<String> =
        sized.chain(["switch".into()]).map(|hook| format!("__sanitizer_cov_trace_{hook}")).collect();
    let source = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("hooks.c");
    fs::write(&source, hooks.iter().map(|hook| format!("void __wrap_{hook}(void) {{}}\n")).collect::<String>())
        .expect("a writable folder");
    let objects = cc::Build::new().file(source).inherit_rustflags(false).compile_intermediates();
    println!("cargo::rustc-link-arg-bin=ops={}", objects[0].display());
    hooks.iter().for_each(|hook| println!("cargo::rustc-link-arg-bin=ops=-Wl,--wrap={hook}"));
}
