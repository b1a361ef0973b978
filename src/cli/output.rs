//! How a command's report reaches the user: as text, as JSON, and in files.

use std::fs;
use std::io::IsTerminal;

use super::arguments::Output;
use crate::check::{Report, Status};
use crate::report::terminal::{self, Style};
use crate::report::{html, junit};
use crate::text::printable;
use crate::{Error, Result, console, file};

pub fn complain(error: &Error) {
    console::err(&format!("error: {}\n", printable(&error.to_string())));
}

/// Prints the error of `result`, if it has one, and adds it to `report`.
pub fn record(report: &mut Report, result: Result<()>) {
    if let Err(error) = result {
        complain(&error);
        report.note_error(&error);
    }
}

pub fn colour() -> bool {
    std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

impl Output {
    pub fn style(&self) -> Style {
        Style { colour: colour(), known_in_full: self.deny_known, every_test: false }
    }

    /// Prints text for people: to standard error if standard output is kept for JSON.
    pub fn say(&self, text: &str) {
        if self.json { console::err(text) } else { console::out(text) }
    }

    /// Lets `run` fill a report, and hands that over in every form that was asked for, however the run ends.
    pub fn report(&self, seed: Option<u64>, run: impl FnOnce(&mut Report) -> Result<()>) -> Status {
        let renderers: [fn(&Report, bool) -> String; 2] = [junit::report, html::report];
        let files = || {
            [&self.junit, &self.html]
                .into_iter()
                .zip(renderers)
                .filter_map(|(path, render)| Some((path.as_ref()?, render)))
        };
        // The last run's report must not pass for this one's, even if this one is killed.
        for (path, _) in files().filter(|(path, _)| path.symlink_metadata().is_ok_and(|file| file.is_file())) {
            let _ = fs::remove_file(path);
        }
        let mut report = Report::with_seed(seed);
        let result = match &self.junit {
            Some(path) if self.junit == self.html => {
                Err(Error::Input(format!("--junit and --html both name {path:?}")))
            }
            _ => run(&mut report),
        };
        record(&mut report, result);
        let errors = report.errors.len();
        for (path, render) in files() {
            let written = file::write(path, render(&report, self.deny_known).as_bytes());
            record(&mut report, written);
        }
        if self.json {
            console::out(&(report.json() + "\n"));
        }
        record(&mut report, console::check());
        // A report that is already written must not be green if a later output has failed.
        for (path, render) in files().filter(|_| report.errors.len() > errors) {
            let _ = file::write(path, render(&report, self.deny_known).as_bytes());
        }
        self.say(&terminal::conclusion(&report, self.deny_known));
        report.status(self.deny_known)
    }
}
