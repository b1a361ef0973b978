//! `gomap show` and the HTML reports, through the command.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, assert_has, finish, items};

const CLASSIC: &str = "--go=1.21";
const SWISS: &str = "--go=1.26";
const HOSTILE: &str = r#"set "</script><img src=x>" "<!--\x1b[2J""#;

/// A folder with a case in it.
struct Bench {
    folder: Folder,
    file: &'static str,
}

impl Bench {
    fn new(kinds: &str, operations: &str) -> Self {
        Self::named("case.ops", kinds, operations)
    }

    fn named(file: &'static str, kinds: &str, operations: &str) -> Self {
        let folder = Folder::new();
        folder.write(file, format!("gomap 1\nmap {kinds}\n{operations}\n"));
        Self { folder, file }
    }

    /// Runs a command on the case, checks its exit status, and returns what it printed or complained of.
    fn run(&self, command: &str, flags: &[&str], status: i32) -> String {
        let printed = finish(self.folder.gomap(command).arg(self.file).args(flags), status);
        if status > 1 { printed.errors } else { printed.out }
    }

    fn json(&self, flags: &[&str], status: i32) -> Value {
        serde_json::from_str(&self.run("show", &[flags, &["--json"]].concat(), status)).unwrap()
    }

    fn page(&self, command: &str, flags: &[&str], status: i32) -> String {
        self.run(command, &[flags, &["--html=page.html"]].concat(), status);
        self.folder.read("page.html")
    }
}

/// The JSON within a page.
fn data(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn text_has_a_classic_map_in_mid_growth() {
    let text = Bench::new("u64 u64", "fill 0 49\niter a\nnext a 3").run("show", &[CLASSIC, "--all"], 0);
    assert_has(&text, &["after operation 3: next a 3", "count=49  B=4", "flags=iterator|oldIterator", "oldbuckets"]);
    assert_has(
        &text,
        &["evacuatedX", "emptyRest", "<- a started here", "<- a is here", "3 yielded", "twin is the same"],
    );
    (0..49).for_each(|key| assert_has(&text, &[&format!("  {key} => {}\n", 1000 + key)]));
}

#[test]
fn text_has_overflow_chains() {
    let text = Bench::new("chosen u64", "collide 0xff\nfill 0 20").run("show", &[CLASSIC], 0);
    assert_has(&text, &["bucket 0, overflow 1", "bucket 0, overflow 2"]);
}

#[test]
fn text_has_a_swiss_split() {
    let bench = Bench::new("u64 u64", "fill 0 900");
    assert_has(&bench.run("show", &[SWISS, "--at=1.896"], 0), &["dirLen=1", "[0]=table 0\n", "growthLeft=0"]);
    assert_has(&bench.run("show", &[SWISS, "--at=1.897"], 0), &["dirLen=2", "[1]=table 1", "ctrlEmpty", "896 => 1896"]);
}

#[test]
fn an_iterator_is_where_the_entry_it_yielded_is() {
    for (go, keys) in [(CLASSIC, 97), (SWISS, 5), (SWISS, 1793)] {
        let bench = Bench::new("u64 u64", &format!("fill 0 {keys}\niter a\ndrain a"));
        for yields in [1, keys / 2, keys] {
            let map = &bench.json(&[go, &format!("--at=3.{yields}")], 0)["go_map"];
            let rows =
                items(&map["parts"]).iter().flat_map(|part| items(&part["rows"]).iter().map(move |row| (part, row)));
            let touched = rows.filter(|(_, row)| !items(&row["touched"]).is_empty());
            let places: Vec<Value> = touched.map(|(part, row)| json!([part["number"], row["index"]])).collect();
            assert_eq!(places, [map["iterators"][0]["position"]["place"].clone()], "{go}, yield {yields} of {keys}");
            assert_eq!(map["iterators"][0]["yields"], yields);
        }
        assert_eq!(bench.json(&[go], 0)["go_map"]["iterators"], json!([]));
    }
}

#[test]
fn an_iterator_is_not_placed_in_a_table_that_replaced_its_own() {
    let bench = Bench::new("u64 u64", "fill 0 896\niter a\nnext a 100\nfill 896 897");
    assert_has(&bench.run("show", &[SWISS], 0), &["a table that has since been replaced"]);
}

#[test]
fn lines_without_a_step_show_the_current_map() {
    let bench = Bench::new("u64 u64", "fill 0 2\nclone\nset 7 7\nswap\niter a\nnext a 1\niter a");
    assert_eq!(bench.json(&[CLASSIC, "--at=3"], 0)["go_map"]["header"][0], json!(["count", "3"]));
    assert_eq!(bench.json(&[CLASSIC, "--at=4"], 0)["go_map"]["header"][0], json!(["count", "2"]));
    assert_eq!(bench.json(&[CLASSIC, "--at=7"], 0)["go_map"]["iterators"], json!([]));
}

#[test]
fn it_opens_at_the_step_where_the_twin_differs() {
    let bench = Bench::new("u64 u64", "fill 0 40\nrange");
    let flags = [CLASSIC, "--model=1.20"];
    assert_has(&bench.run("show", &flags, 1), &["step 13 of 40", "!B=2", "!B=1", "error[lockstep]"]);
    assert_eq!(bench.json(&[CLASSIC, "--model=1.20", "--at=1.12"], 1)["twin_map"], Value::Null);
    let data = data(&bench.page("show", &flags, 1));
    assert_eq!((&data["opening"], &data["finding"]), (&json!(13), &json!(13)));
}

#[test]
fn a_small_map_is_whole_beside_a_large_one() {
    let frame = Bench::new("u64 u64", "make 100").json(&[CLASSIC, "--model=1.20"], 1);
    assert_eq!(
        (&frame["go_map"]["header"][1], &frame["twin_map"]["header"][1]),
        (&json!(["B", "5"]), &json!(["B", "4"]))
    );
    assert_eq!(frame["twin_map"]["hidden"], 0);
}

#[test]
fn go_stops_before_it_would_misuse_memory() {
    let bench = Bench::new("u64 u64", "");
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/bugs/clone-overruns-1.21.ops");
    let case = fs::read_to_string(source).unwrap();
    fs::write(bench.folder.path(bench.file), &case).unwrap();
    assert_has(&bench.run("show", &[], 0), &["Go would misuse memory (golang/go#69110)"]);
    let next = bench.json(&[], 0)["operation"].as_u64().unwrap() + 1;
    assert_has(&bench.run("show", &[&format!("--at={next}")], 2), &["Go would misuse memory"]);
}

#[test]
fn bad_usage_is_refused() {
    let bench = Bench::new("u64 u64", "fill 0 5\nget 1");
    for (flag, error) in [
        ("--at=0", "the case has operations 1 to 2"),
        ("--at=3", "the case has operations 1 to 2"),
        ("--at=1.6", "operation 1 has steps 1 to 5"),
        ("--at=x", "expected an operation"),
        ("--plain", "--plain, --subject"),
        (SWISS, "one Go at a time"),
    ] {
        assert_has(&bench.run("show", &[CLASSIC, flag], 2), &[error]);
    }
}

#[test]
fn empty_cases_nil_maps_and_raw_inputs_show() {
    for go in [CLASSIC, SWISS] {
        assert_has(&Bench::new("u64 u64", "").run("show", &[go], 0), &["allocated=0"]);
        assert_has(&Bench::new("u64 u64", "make nil\nset 1 1").run("show", &[go], 0), &["panic"]);
        let raw = Bench::named("input", "", "");
        fs::write(raw.folder.path(raw.file), [0; 64]).unwrap();
        assert_has(&raw.run("show", &[go, "--hash=portable"], 0), &["input on go1.", "twin is the same"]);
    }
}

#[test]
fn a_large_map_stays_short() {
    let bench = Bench::new("u32 u64", "fill 0 20000");
    let text = bench.run("show", &[SWISS], 0);
    assert!(text.lines().count() < 200, "{text}");
    assert_has(&text, &["not shown", "19999 => 20999"]);
    assert!(bench.page("show", &[SWISS], 0).len() < 2_000_000);
}

#[test]
fn odd_keys_and_names_stay_text() {
    let name = if cfg!(unix) { "<b>\u{1b}[2J.ops" } else { "&b;.ops" };
    let bench = Bench::named(name, "string string", &format!("{HOSTILE}\nfill 0 20"));
    let text = bench.run("show", &[CLASSIC, "--at=1"], 0);
    assert_has(&text, &[r#""</script><img src=x>" => "<!--\x1b[2J""#]);
    assert!(!text.contains('\u{1b}'));
    for command in ["show", "replay"] {
        let page = bench.page(command, &[CLASSIC, "--model=1.20"], 1);
        for markup in [name, "<img", "<!--", "\u{1b}"] {
            assert!(!page.contains(markup), "the page of {command} has {markup:?}");
        }
    }
}

#[test]
fn the_report_charts_every_test() {
    let bench = Bench::new("u64 u64", "stats\nfill 0 40");
    let report: Value =
        serde_json::from_str(&bench.run("replay", &[CLASSIC, "--json", "--html=page.html"], 0)).unwrap();
    let page = fs::read_to_string(bench.folder.path("page.html")).unwrap();
    assert_eq!(page.matches("<figure").count(), items(&report["stats"]).len());
    assert_has(
        &page,
        &["start-bucket", &format!("{} observed", report["stats"][0]["histogram"][0]["observed"].as_f64().unwrap())],
    );
}

/// Uses the page as a person would, and leaves what it saw as the only content.
const VISITOR: &str = r##"<script>
const seen = [];
const look = () => seen.push(["#now", "#twin h2 span"].map((path) => document.querySelector(path).textContent).join("|"));
const press = (key) => { document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })); look(); };
look();
seen.push("marked " + (document.querySelector("#twin .slot.differs") !== null));
["ArrowLeft", "End", "[", "d"].forEach(press);
document.querySelector("#slider").value = 1;
document.querySelector("#slider").dispatchEvent(new Event("input"));
seen.push(document.querySelector("#go .slot.full b").textContent, "images " + document.images.length);
document.documentElement.textContent = seen.join("\n");
</script>"##;

#[test]
#[ignore = "needs Chromium on PATH"]
fn a_browser_steps_through_the_page() {
    let bench = Bench::new("string string", &format!("{HOSTILE}\nfill 0 20\nget \"3\""));
    let page = bench.page("show", &[CLASSIC, "--model=1.20"], 1);
    let path = bench.folder.path("visited.html");
    fs::write(&path, page + VISITOR).unwrap();
    // Where both are installed, as on GitHub's runners, only Chrome may use its sandbox.
    let found = ["google-chrome", "chromium", "chromium-browser"].into_iter().find_map(|name| which::which(name).ok());
    let mut browser = Command::new(found.expect("Chromium on PATH"));
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--dump-dom"]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--disable-sync"]);
    browser.arg(format!("--user-data-dir={}", bench.folder.path("profile").display()));
    // Chromium refuses to start as root with its sandbox on. A file that we just made has our user id.
    #[cfg(unix)]
    browser.args((std::os::unix::fs::MetadataExt::uid(&fs::metadata(&path).unwrap()) == 0).then_some("--no-sandbox"));
    let dom = String::from_utf8(browser.arg(path).output().unwrap().stdout).unwrap();
    let seen: Vec<&str> = dom.split_once(r#"<html lang="en">"#).expect("a document").1.lines().collect();
    assert_has(seen[0], &["step 12 of 20", "the finding|first difference"]);
    assert_eq!(seen[1], "marked true");
    assert_has(seen[2], &["step 11 of 20", "|same as Go"]);
    assert_has(seen[3], &["Operation 3"]);
    assert_has(seen[4], &["step 20 of 20"]);
    assert_eq!(seen[5], seen[0]);
    assert_eq!(seen[6..], [r#""&lt;/script&gt;&lt;img src=x&gt;""#, "images 0</html>"]);
}
