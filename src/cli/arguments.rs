//! The command line's grammar and help.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use crate::case::{Hash, Release};
use crate::check::SuitePart;
use crate::text::duration;
use crate::toolchain::Choice;

/// Holds a Rust twin of Go's map against real Go.
#[derive(Parser)]
#[command(
    name = "gomap",
    version,
    after_help = "\
Examples:
  gomap check                     run the conformance suite on a classic and a Swiss Go
  gomap replay findings/          run saved cases again

Exit status: 0 nothing found but known Go bugs; 1 a finding; 2 bad usage or input; 3 could not run, or nothing passed."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the conformance suite: the corpus, generated cases and statistics
    #[command(after_help = "\
Examples:
  gomap check
  gomap check --go all --cases 20000
  gomap check --go 1.21 --model 1.20                  how two releases differ
  gomap check --subject 'node map.js'                 a map in any language
  gomap check --only stats --go 1.14
  gomap check --seed 7 --time 10m --shard 2/8 --junit junit.xml")]
    Check(Check),
    /// Run .ops files, raw fuzz inputs, or folders of either
    #[command(after_help = "\
Examples:
  gomap replay corpus/intro.ops --trace
  gomap replay findings/ fuzz/artifacts/ops/
  gomap replay corpus --go 1.21.5 --json")]
    Replay(Replay),
    /// Make a failing case small, and save it
    #[command(after_help = "\
Examples:
  gomap shrink fuzz/artifacts/ops/crash-0a1b
  gomap shrink long.ops --go 1.23 --out small/")]
    Shrink(Shrink),
    /// Print a stand-alone Go program that reproduces a case
    #[command(after_help = "\
Example:
  gomap export corpus/bugs/reseed-repeats-swiss.ops > main.go && go run main.go")]
    Export(Export),
    /// Look inside Go's map and the twin's at any operation of a case
    Show(super::show::Show),
    /// List or install Go releases
    #[command(
        subcommand,
        after_help = "\
Examples:
  gomap go list
  gomap go install 1.21.5"
    )]
    Go(Go),
    /// Print a digest of a new map's order. `check` uses it to compare processes.
    #[command(hide = true)]
    PrintOrder { map: String },
}

/// What to run cases on.
#[derive(Args, Clone)]
#[command(next_help_heading = "What to test")]
pub struct Target {
    /// 1.14, 1.21.5, 1.25-noswiss, all, or the path of a go; repeatable [default: the oldest classic Go and a Swiss one]
    #[arg(long, value_name = "RELEASE", value_delimiter = ',')]
    pub go: Vec<Choice>,
    /// Use only this hash function
    #[arg(long, ignore_case = true)]
    pub hash: Option<Hash>,
    /// Give the twin the behaviour of another release of the same family
    #[arg(long, value_name = "RELEASE")]
    pub model: Option<Release>,
    /// Run Go without runtime access and under its own randomness, judged by the rules alone
    #[arg(long, conflicts_with_all = ["model", "hash"])]
    pub plain: bool,
    /// Test the map that this command serves, in place of Go's (see docs/subjects.md). Needs no Go
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["plain", "hash"])]
    pub subject: Option<String>,
    /// Test only this map of the library. Needs no Go
    #[arg(long, value_name = "MAP", value_parser = ["classic", "swiss"], conflicts_with_all = ["go", "model", "plain", "subject"])]
    pub library: Option<String>,
    /// Waive the subject's failures of the rules that this file names, one a line
    #[arg(long, value_name = "FILE", requires = "subject")]
    pub known_failures: Option<PathBuf>,
    /// How long one operation may take before it counts as a hang [default: 20s for Go, 3s for --subject]
    #[arg(long, value_name = "TIME", value_parser = duration, conflicts_with = "library")]
    pub patience: Option<Duration>,
    /// Download nothing
    #[arg(long)]
    pub offline: bool,
}

/// How to report.
#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub struct Output {
    /// Print one JSON document; the usual text goes to standard error
    #[arg(long)]
    pub json: bool,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE", value_parser = report_path())]
    pub junit: Option<PathBuf>,
    /// Write a page with the findings and charts of the statistics
    #[arg(long, value_name = "FILE", value_parser = report_path())]
    pub html: Option<PathBuf>,
    /// Fail on known Go bugs too
    #[arg(long)]
    pub deny_known: bool,
}

#[derive(Args)]
pub struct Check {
    /// The seed of the generated cases [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Generated cases for each Go [default: 327680, or no limit with --time]
    #[arg(long, value_name = "N")]
    pub cases: Option<u64>,
    /// Generate cases for this long in all, such as 30s or 10m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub time: Option<Duration>,
    /// About this many single operations in each generated case [default: a spread of sizes]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    pub ops: Option<u32>,
    /// Threads, each with its own oracle [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZero<u8>>,
    /// Run part I of N, counted from 1. Give every shard the same --seed
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<(u64, u64)>,
    /// Run only this part; repeatable
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    pub only: Vec<SuitePart>,
    /// Where to save findings
    #[arg(long, value_name = "DIR", default_value = "findings")]
    pub out: PathBuf,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Replay {
    /// Files or folders
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Print every operation with its answer and the map's header
    #[arg(long)]
    pub trace: bool,
    /// Use this seed in place of each case's own
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Shrink {
    /// A .ops file or a raw fuzz input. It is left as it is
    pub file: PathBuf,
    /// Where to save the small case
    #[arg(long, value_name = "DIR", default_value = "findings")]
    pub out: PathBuf,
    /// Print one JSON document in place of the case
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct Export {
    /// A .ops file or a raw fuzz input
    pub file: PathBuf,
    /// The release to write the program for, if not the case's own
    #[arg(long, value_name = "RELEASE")]
    pub go: Option<Release>,
    /// Accepted as everywhere; exporting needs no Go
    #[arg(long, hide = true)]
    pub offline: bool,
}

#[derive(Subcommand)]
pub enum Go {
    /// Show each series, and the toolchain at hand for it
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Install releases and build their oracles
    Install {
        /// Such as 1.14, 1.21.5, 1.25-noswiss or all
        #[arg(required = true, value_name = "RELEASE")]
        releases: Vec<Choice>,
        /// Download nothing
        #[arg(long)]
        offline: bool,
    },
}

/// Where to write a report. `--html findings/*.ops` is an easy slip, and must not cost a case.
pub fn report_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        let ends_in = |ending: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending));
        let holds_other = || {
            path.symlink_metadata().is_ok_and(|file| file.is_file())
                && std::fs::read(&path).is_ok_and(|content| content.first().is_some_and(|&byte| byte != b'<'))
        };
        if ends_in("ops") || !ends_in("xml") && !ends_in("html") && holds_other() {
            return Err("this is where the report goes, and it would replace a file that is no report");
        }
        Ok(path)
    })
}

fn shard(text: &str) -> Result<(u64, u64), String> {
    let numbers =
        text.split_once('/').and_then(|(part, parts)| part.trim().parse().ok().zip(parts.trim().parse().ok()));
    match numbers {
        Some((part @ 1.., parts)) if part <= parts => Ok((part - 1, parts)),
        _ => Err("expected I/N with I from 1 to N, such as 2/8".into()),
    }
}
