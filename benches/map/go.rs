//! A Go process that runs the same workloads, one sample for each request.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use gomap::internals::Store;

use crate::workloads::Sample;

pub struct GoPeer {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl GoPeer {
    pub fn start(release: &str) -> Result<Self, Box<dyn Error>> {
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("map-peer-go{release}.exe"));
        let go = Store::new(false)?.get(&release.parse()?)?;
        let arguments = ["build".as_ref(), "-o".as_ref(), program.as_os_str()];
        go.command(&arguments).dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/map/go")).run()?;
        let mut child = Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("piped"));
        Ok(Self { child, answers })
    }

    /// Runs a workload. For `memory`, the sample has bytes in place of nanoseconds.
    pub fn sample(&mut self, kind: &str, size: usize, workload: &str) -> Sample {
        writeln!(self.child.stdin.as_mut().expect("piped"), "{kind} {size} {workload}").expect("Go is running");
        let mut line = String::new();
        self.answers.read_line(&mut line).expect("Go answers");
        let mut numbers = line.split_whitespace().map(str::parse);
        let mut next = || numbers.next().and_then(Result::ok).expect("Go answers with three numbers");
        Sample { nanos: next(), units: next(), check: next() }
    }
}

impl Drop for GoPeer {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.child.wait();
    }
}
