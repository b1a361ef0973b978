//! Small conversions between values and the text that people read and type.

use std::time::Duration;

use indicatif::HumanCount;

/// `text` as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    shell_words::quote(text).into_owned()
}

/// `text` with the characters spelled out that could drive a terminal, or that XML cannot hold.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars().flat_map(|c| if is_unsafe(c) { c.escape_default().collect() } else { vec![c] }).collect()
}

/// The start of `line`, safe to print.
pub fn excerpt(line: &str) -> String {
    let start: String = line.chars().take(160).collect();
    printable(&start) + if start.len() < line.len() { "..." } else { "" }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Reads a time such as `30s` or `10m`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let with_unit = if text.trim().parse::<f64>().is_ok() { format!("{}s", text.trim()) } else { text.into() };
    match humantime::parse_duration(&with_unit) {
        Ok(Duration::ZERO) => Err("this must be more than zero; try 30s or 10m".into()),
        parsed => parsed.map_err(|error| format!("{error}; try 30s or 10m")),
    }
}
