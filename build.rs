// `include_dir!` embeds these folders, and Cargo cannot see when a file is added to one.
fn main() {
    println!("cargo::rerun-if-changed=corpus");
    println!("cargo::rerun-if-changed=go-oracle");
}
