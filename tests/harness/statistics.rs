//! Go and the library pass the statistics.

use crate::support::{Folder, items};

#[test]
fn go_and_the_library_start_at_random() {
    let report = Folder::new().run("check --only stats --json", 0).json();
    for subject in items(&report["subjects"]) {
        let own: Vec<_> = items(&report["stats"]).iter().filter(|test| test["go"] == subject["go"]).collect();
        for name in ["start-bucket", "start-offset", "bucket-offset", "first-key", "map-seeds", "process-orders"] {
            assert!(own.iter().any(|test| test["test"] == name), "{name} on {}", subject["go"]);
        }
        assert!(own.iter().any(|test| test["map"].as_str().unwrap().contains("mid-growth")));
    }
    assert_eq!(items(&report["subjects"]).len(), 4);
}
