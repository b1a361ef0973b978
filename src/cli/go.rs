//! `gomap go`.

use super::arguments::Go;
use crate::case::Release;
use crate::check::{Checker, GoOptions, Status};
use crate::toolchain::{Store, all_releases};
use crate::twin::Profile;
use crate::{Result, console};

pub fn run(command: &Go) -> Result<Status> {
    match command {
        Go::List { json } => list(*json)?,
        Go::Install { releases, offline } => {
            for go in Store::new(*offline)?.choose(releases)? {
                Checker::go(&go, GoOptions::default())?;
                Checker::go(&go, GoOptions { plain: true, ..GoOptions::default() })?;
                console::out(&format!("{} is ready in {}\n", go.name(), go.root.display()));
            }
        }
    }
    Ok(Status::Clean)
}

fn list(json: bool) -> Result<()> {
    let store = Store::new(true)?;
    let mut rows: Vec<_> = all_releases().into_iter().map(|release| (release, store.find(&release))).collect();
    for go in store.at_hand() {
        if !rows.iter().flat_map(|row| &row.1).any(|listed| listed.root == go.root) {
            rows.push((go.release, Some(go)));
        }
    }
    let family = |release: &Release| if Profile::of(*release).swiss { "swiss" } else { "classic" };
    if json {
        let row = |(release, go): &(Release, Option<crate::toolchain::Toolchain>)| {
            let (name, root) = go.as_ref().map(|go| (go.name(), go.root.display().to_string())).unzip();
            serde_json::json!({ "release": release.to_string(), "map": family(release), "go": name, "root": root })
        };
        console::out(&format!("{:#}\n", rows.iter().map(row).collect::<serde_json::Value>()));
        return Ok(());
    }
    for (release, go) in rows {
        let place = go.map_or("not installed".into(), |go| format!("{:18} {}", go.name(), go.root.display()));
        console::out(&format!("{:13} {:8} {place}\n", release.to_string(), family(&release)));
    }
    Ok(())
}
