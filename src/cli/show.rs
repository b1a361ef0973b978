//! `gomap show`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{Target, report_path};
use super::output::colour;
use crate::check::{Checker, Status};
use crate::report::show::{page, text};
use crate::text::printable;
use crate::toolchain::DEFAULT_CLASSIC;
use crate::twin::Profile;
use crate::view::{At, Extent, Recording};
use crate::{Error, Result, case, console};

#[derive(Args)]
#[command(mut_args(|flag| {
    let foreign = ["plain", "subject", "library", "known_failures"].contains(&flag.get_id().as_str());
    flag.hide(foreign)
}))]
#[command(after_help = "\
Examples:
  gomap show corpus/overflow.ops
  gomap show corpus/swiss-split.ops --go 1.26 --at 4.1     after the first step of operation 4
  gomap show corpus/releases/1.21-load-factor.ops --go 1.21 --model 1.20 --html map.html

It shows one Go: that of --go, or else the case's own, or else the first default.
In the text, * marks a slot that the last step changed, > the key it was about, and ! a difference.")]
pub struct Show {
    /// A .ops file or a raw fuzz input
    file: PathBuf,
    /// After operation N, counted from 1; N.K is step K within it [default: the finding, or else the end]
    #[arg(long, value_name = "N")]
    at: Option<At>,
    /// Write a page that steps through the whole case, in place of the text
    #[arg(long, value_name = "OUT", value_parser = report_path())]
    html: Option<PathBuf>,
    /// Print every bucket or group of a large map, and long keys in full
    #[arg(long)]
    all: bool,
    /// Print one JSON document in place of the text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(arguments: &Show) -> Result<Status> {
    let Show { file, at, html, all, json, target } = arguments;
    if target.plain || target.subject.is_some() || target.library.is_some() {
        return Err(Error::Input(
            "`show` reads the structures of Go's runtime, which --plain, --subject and --library rule out".into(),
        ));
    }
    let mut loaded = case::load(file)?;
    loaded.case.hash = target.hash.or(loaded.case.hash);
    // Naming the first default keeps the second from being installed for nothing.
    let mut header = loaded.case.with_lines(Vec::new());
    if target.model.or(header.model).is_none_or(|model| !Profile::of(model).swiss) {
        header.go.get_or_insert(DEFAULT_CLASSIC);
    }
    let (toolchains, options) = target.toolchains(Some(&header))?;
    let [go] = &toolchains[..] else {
        return Err(Error::Input("`show` looks into one Go at a time; name one with --go".into()));
    };
    let recording = Recording::new(Checker::go(go, options)?, &loaded)?;
    let moment = recording.moment(*at)?;
    if let Some(path) = html {
        crate::file::write(path, page::render(&recording, recording.film(moment)?).as_bytes())?;
        console::err(&format!("wrote {}\n", printable(&path.display().to_string())));
    }
    if *json || html.is_none() {
        let frame = recording.frame(moment, if *all { Extent::ALL } else { Extent::TERMINAL })?;
        console::out(&if *json { text::json(&recording, &frame) } else { text::render(&recording, &frame, colour()) });
    }
    Ok(if recording.findings.iter().any(|finding| finding.fails(false)) { Status::Finding } else { Status::Clean })
}
