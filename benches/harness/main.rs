//! The harness against its peers, and the time that it takes to find Go's bugs. docs/speed.md has the method.
//!
//! Arguments choose parts: `cargo bench --bench harness -- check replay`.

mod bugs;
mod check;
mod commands;
mod fuzz;
mod support;

use support::Result;

type Part = (&'static str, fn() -> Result<()>);

const PARTS: [Part; 6] = [
    ("check", check::measure),
    ("replay", commands::replay),
    ("show", commands::show),
    ("fuzz", fuzz::measure),
    ("find-by-check", bugs::by_check),
    ("find-by-fuzz", bugs::by_fuzz),
];

fn main() -> Result<()> {
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    // `cargo test --all-targets` runs this program too, without the flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    if !names.iter().all(|name| PARTS.iter().any(|part| part.0 == name)) {
        return Err(format!("the parts are {}", PARTS.map(|part| part.0).join(", ")).into());
    }
    for (name, measure) in PARTS.iter().filter(|part| names.is_empty() || names.iter().any(|name| name == part.0)) {
        println!("\n{name}");
        measure()?;
    }
    Ok(())
}
