//! The `.ops` parser and the byte decoder: neither panics, and each case survives both forms.

#![no_main]

use gomap::internals::{Loaded, bytes, parse};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let decoded = bytes::decode(input);
    let text = decoded.to_string();
    assert_eq!(bytes::decode(&bytes::encode(&decoded)).to_string(), text);
    // The parser numbers iterators in the order of their names, so the text settles after one round.
    let reread = parse(&text).expect("a printed case parses").remove(0).0;
    assert_eq!(reread.lines.len(), decoded.lines.len());
    assert_eq!(parse(&reread.to_string()).expect("a printed case parses")[0].0, reread);

    let typed = String::from_utf8_lossy(input);
    let headed = format!("gomap 1\nmap {} {}\n{typed}", decoded.key.name(), decoded.value.name());
    for text in [&*typed, &headed] {
        for Loaded { case, .. } in Loaded::from_text("input", text).into_iter().flatten() {
            assert_eq!(parse(&case.to_string()).expect("a printed case parses")[0].0, case);
        }
    }
});
