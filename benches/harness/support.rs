//! What the parts share.

use std::path::Path;

use gomap::internals::{Store, Toolchain};
use serde_json::Value;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub const GOMAP: &str = env!("CARGO_BIN_EXE_gomap");
/// One release of each family.
pub const RELEASES: [&str; 2] = ["1.23.12", "1.27"];

pub fn go(release: &str) -> Result<Toolchain> {
    Ok(Store::new(false)?.get(&release.parse()?)?)
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The report of `gomap check` on generated cases alone.
pub fn check(flags: &str) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let arguments = "check --only generated --json".split(' ').chain(flags.split(' '));
    Ok(serde_json::from_str(&duct::cmd(GOMAP, arguments).dir(folder.path()).stderr_null().read()?)?)
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}
