//! Tells whether a toolchain has changed, so that an edit to Go's map is never tested with an old oracle.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::go_in;
use crate::file;

/// The folders whose files decide how the oracle's maps behave.
const WATCHED: [&str; 13] = [
    "src/runtime",
    "src/runtime/internal/math",
    "src/runtime/internal/sys",
    "src/internal/runtime/math",
    "src/internal/runtime/sys",
    "src/internal/bytealg",
    "src/internal/cpu",
    "src/internal/runtime/maps",
    "src/internal/abi",
    "src/internal/chacha8rand",
    "src/internal/goexperiment",
    "src/maps",
    "src/reflect",
];

/// Go leaves a file with one of these in its name out of every oracle. That is half of the runtime's files.
const NEVER_BUILT: &str =
    "test aix dragonfly illumos js netbsd openbsd plan9 solaris wasip1 386 arm loong64 ppc64 riscv64 s390x wasm";

pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// A digest of the watched files' contents, which stays the same when a CI restores them from its cache.
///
/// Reading them all is slow, so the digest is remembered in `cache` under their sizes and times.
pub fn of_toolchain(root: &Path, cache: &Path) -> u64 {
    let files = watched_files(root);
    let stamp = |path: &PathBuf| {
        let file = fs::metadata(path).ok()?;
        // Unlike the time of modification, this one cannot be set back.
        #[cfg(unix)]
        let changed = (file.ctime(), file.ctime_nsec());
        #[cfg(not(unix))]
        let changed = ();
        Some((file.len(), file.modified().ok(), changed))
    };
    let stamps: Vec<_> = files.iter().map(stamp).collect();
    let memo = cache.join("fingerprints").join(format!("{:016x}", digest((root, stamps))));
    fs::read_to_string(&memo).ok().and_then(|kept| kept.parse().ok()).unwrap_or_else(|| {
        let contents = digest(files.iter().map(|path| digest((path, fs::read(path).ok()))).collect::<Vec<u64>>());
        // With a cache that cannot be written, the files are read each time.
        let _ = file::write(&memo, contents.to_string().as_bytes());
        contents
    })
}

fn watched_files(root: &Path) -> Vec<PathBuf> {
    let list = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let sources = WATCHED.iter().flat_map(|folder| list(root.join(folder)));
    let tools = list(root.join("pkg/tool")).flat_map(|platform| list(platform.path()));
    let never_built: Vec<&str> = NEVER_BUILT.split(' ').collect();
    let is_built = |name: &str| {
        !name.split('.').take(1).flat_map(|stem| stem.split('_').skip(1)).any(|suffix| never_built.contains(&suffix))
    };
    let built = sources.chain(tools).filter(|file| is_built(&file.file_name().to_string_lossy()));
    let mut files: Vec<PathBuf> = built.map(|file| file.path()).chain([go_in(root)]).collect();
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files
}
