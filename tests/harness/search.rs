//! A seed decides the cases, however the work is split.

use serde_json::Value;

use crate::support::{Folder, items};

fn generated(flags: &str) -> Value {
    Folder::new().run(&format!("check --go 1.21 --only generated --seed 5 --cases 6001 --json {flags}"), 0).json()
}

#[test]
fn jobs_change_neither_cases_nor_findings() {
    let essence = |report: Value| {
        let cases: Vec<Value> = items(&report["findings"]).iter().map(|finding| finding["case"].clone()).collect();
        (cases, report["subjects"][0]["mix"].clone(), report["subjects"][0]["states"].clone())
    };
    let alone = essence(generated("--jobs 1"));
    assert!(!alone.0.is_empty());
    assert_eq!(alone, essence(generated("--jobs 5")));
}

#[test]
fn shards_leave_no_gap_and_no_overlap() {
    let (whole, shards) = (generated(""), [1, 2, 3].map(|shard| generated(&format!("--shard {shard}/3"))));
    assert_eq!(whole["cases"], 6001);
    for figure in ["/cases", "/ops", "/subjects/0/mix/del", "/subjects/0/mix/yield"] {
        let count = |report: &Value| report.pointer(figure).unwrap().as_u64().unwrap();
        assert_eq!(shards.iter().map(count).sum::<u64>(), count(&whole), "{figure}");
    }
}
