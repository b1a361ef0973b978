//! The `gomap` command.

mod arguments;
mod check;
mod go;
mod output;
mod replay;
mod show;
mod shrink;
mod target;

use std::process::ExitCode;

use arguments::{Cli, Command};
use clap::Parser;

use crate::check::{Status, order};
use crate::subject::Library;
use crate::{Result, console, interrupt};

/// Runs the command line, and returns its exit status.
pub fn main() -> ExitCode {
    let Cli { command } = Cli::parse();
    let or_complain =
        |result: Result<Status>| result.inspect_err(output::complain).unwrap_or_else(|error| Status::of(&error));
    let status = or_complain(interrupt::install().and_then(|()| match command {
        Command::Check(arguments) => Ok(check::run(&arguments)),
        Command::Replay(arguments) => Ok(replay::run(&arguments)),
        Command::Shrink(arguments) => Ok(shrink::run(&arguments)),
        Command::Export(arguments) => shrink::export(&arguments),
        Command::Show(arguments) => show::run(&arguments),
        Command::Go(arguments) => go::run(&arguments),
        Command::PrintOrder { map } => {
            // If the map fails, the missing number tells.
            order(&mut Library::new(map == "SwissMap")).iter().for_each(|order| console::out(&order.to_string()));
            Ok(Status::Clean)
        }
    }));
    // Output that was lost spoils a clean run, and does not hide a worse one.
    ExitCode::from(if status == Status::Clean { or_complain(console::check().map(|()| status)) } else { status } as u8)
}
