//! The `gomap` command.

mod arguments;
mod check;
mod go;
mod replay;
mod show;
mod shrink;
mod subjects;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use arguments::{Cli, Command, Output};
use clap::Parser;

use crate::report::terminal::{self, Style};
use crate::report::{Report, html, junit, printable, write_file};
use crate::search::sampling;
use crate::subject::LibrarySubject;
use crate::{Error, Result, interrupt};

/// The exit statuses.
const CLEAN: u8 = 0;
const FINDING: u8 = 1;
const BAD_INPUT: u8 = 2;
const COULD_NOT_RUN: u8 = 3;

/// Runs the command line, and returns its exit status.
pub fn main() -> ExitCode {
    let Cli { command } = Cli::parse();
    let status = interrupt::install().and_then(|()| match command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Replay(arguments) => replay::run(&arguments),
        Command::Shrink(arguments) => shrink::run(&arguments),
        Command::Export(arguments) => shrink::export(&arguments),
        Command::Show(arguments) => show::run(&arguments),
        Command::Go(arguments) => go::run(&arguments),
        Command::PrintOrder { map } => {
            print(&sampling::order(&mut LibrarySubject { swiss: map == "SwissMap" })?.to_string());
            Ok(CLEAN)
        }
    });
    status.unwrap_or_else(|error| complain(&error)).into()
}

/// Prints `error`, and returns its exit status.
fn complain(error: &Error) -> u8 {
    eprintln!("error: {}", printable(&error.to_string()));
    if matches!(error, Error::Input(_)) { BAD_INPUT } else { COULD_NOT_RUN }
}

/// Prints to standard output. A reader that has gone, as `head` does, must not end the run: findings are still saved.
fn print(text: &str) {
    let mut out = std::io::stdout().lock();
    if let Err(error) = out.write_all(text.as_bytes()).and_then(|()| out.flush())
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        eprint!("{text}");
    }
}

fn colour() -> bool {
    std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

impl Output {
    fn style(&self) -> Style {
        Style { colour: colour(), known_in_full: self.deny_known, every_test: false }
    }

    /// Prints text for people: to standard error if standard output is kept for JSON.
    fn say(&self, text: &str) {
        if self.json { eprint!("{text}") } else { print(text) }
    }

    /// Ends a run whose worst error had `error_status`: prints the last words, writes the files, returns the status.
    fn conclude(&self, report: &Report, error_status: u8) -> Result<u8> {
        self.say(&terminal::conclusion(report, self.deny_known));
        if self.json {
            print(&(report.json() + "\n"));
        }
        if let Some(path) = &self.junit {
            write_file(path, junit(report, self.deny_known).as_bytes())?;
        }
        if let Some(path) = &self.html {
            write_file(path, html::report(report, self.deny_known).as_bytes())?;
        }
        Ok(if report.fails(self.deny_known) { FINDING } else { error_status })
    }
}
