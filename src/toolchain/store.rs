//! The Go toolchains at hand: in gomap's cache, on PATH, and where Go's own installer puts them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Choice, DEFAULT_CLASSIC, DEFAULT_SWISS, Toolchain, go_in, install, run};
use crate::case::{Release, Version};
use crate::error::Context;
use crate::twin::Profile;
use crate::{Error, Result};

/// gomap's cache folder: `GOMAP_CACHE`, or `gomap` in the user's cache.
#[derive(Clone, Debug)]
pub struct Store {
    pub(super) folder: PathBuf,
    offline: bool,
}

impl Store {
    /// With `offline`, a Go that is not at hand is an error and not a download.
    pub fn new(offline: bool) -> Result<Self> {
        let chosen = std::env::var_os("GOMAP_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("gomap")));
        let folder = folder.ok_or_else(|| Error::Environment("there is no cache folder; set GOMAP_CACHE".into()))?;
        Ok(Self { folder: std::path::absolute(folder).context("cannot find the cache folder")?, offline })
    }

    pub(super) fn build_cache(&self) -> PathBuf {
        self.folder.join("go-build")
    }

    pub(super) fn root_for(&self, version: Version) -> PathBuf {
        self.folder.join("go").join(version.to_string())
    }

    /// Runs `work` in an empty folder of the cache, while no other process works on `name`.
    pub(super) fn exclusively<T>(&self, name: &str, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let folder = self.folder.join("work");
        let trouble = format!("cannot write to the cache {}", self.folder.display());
        fs::create_dir_all(&folder).context(&trouble)?;
        let lock = File::create(folder.join(format!("{name}.lock"))).context(&trouble)?;
        lock.lock().context(&trouble)?;
        let scratch = folder.join(name);
        // A process that was killed outright may have left it behind.
        remove_tree(&scratch);
        fs::create_dir(&scratch).context(&trouble)?;
        let result = work(&scratch);
        remove_tree(&scratch);
        result
    }

    /// The toolchain for `release`, installed if need be.
    pub fn get(&self, release: &Release) -> Result<Toolchain> {
        if let Some(found) = self.find(release) {
            return Ok(found);
        }
        self.install(release.version())?;
        self.open(&self.root_for(release.version()), release.noswiss)
    }

    pub(super) fn install(&self, version: Version) -> Result<()> {
        if self.offline {
            let advice = format!("run `gomap go install {version}` first, or give --go the path of a go");
            return Err(Error::Environment(format!("Go {version} is not installed, and --offline is set; {advice}")));
        }
        self.exclusively(&format!("go{version}"), |scratch| {
            let root = self.root_for(version);
            if self.open(&root, false).is_ok() {
                return Ok(());
            }
            let fetched = install::fetch(version, scratch, self)?;
            make_writable(&fetched);
            remove_tree(&root);
            fs::create_dir_all(self.folder.join("go"))
                .and_then(|()| fs::rename(fetched, &root))
                .context("cannot write to the cache")
        })
    }

    /// The toolchain for `release`, if one is at hand. For a series, the usual patch release comes first.
    pub fn find(&self, release: &Release) -> Option<Toolchain> {
        if let Ok(usual) = self.open(&self.root_for(release.version()), release.noswiss) {
            return Some(usual);
        }
        // An older patch release that was fetched to show a bug must not stand in for its series.
        let stands_in = |go: &Toolchain| release.patch.is_some() || !go.root.starts_with(&self.folder);
        let fits = |go: &Toolchain| {
            go.release.series == release.series && release.patch.is_none_or(|patch| go.release.patch == Some(patch))
        };
        let found = self.at_hand().into_iter().find(|go| fits(go) && !go.guessed && stands_in(go));
        found.or_else(|| self.on_path().filter(fits)).and_then(|go| self.open(&go.root, release.noswiss).ok())
    }

    /// Every Go at hand, the one on PATH first.
    pub fn at_hand(&self) -> Vec<Toolchain> {
        let folders = [Some(self.folder.join("go")), dirs::home_dir().map(|home| home.join("sdk"))];
        let roots = folders.iter().flatten().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let mut others: Vec<Toolchain> = roots.filter_map(|entry| self.open(&entry.path(), false).ok()).collect();
        others.sort_by_key(|go| std::cmp::Reverse(go.version()));
        self.on_path().into_iter().chain(others).collect()
    }

    fn on_path(&self) -> Option<Toolchain> {
        self.open_path(Path::new("go")).ok()
    }

    /// The toolchains that `--go` chose. With no choice: the oldest classic Go, and a Swiss one.
    pub fn choose(&self, choices: &[Choice]) -> Result<Vec<Toolchain>> {
        if choices.is_empty() {
            let classic = self.get(&DEFAULT_CLASSIC)?;
            let swiss = self.on_path().filter(|go| go.profile.swiss);
            return Ok(vec![classic, swiss.map_or_else(|| self.get(&DEFAULT_SWISS), Ok)?]);
        }
        let get = |choice| match choice {
            Choice::Release(release) => self.get(&release),
            Choice::Path(path) => self.open_path(&path),
            Choice::All => unreachable!("it has been spelled out"),
        };
        Choice::spelled_out(choices).into_iter().map(get).collect()
    }

    fn open_path(&self, path: &Path) -> Result<Toolchain> {
        let refuse = |cause: &dyn std::fmt::Display| Error::Input(format!("{} is not a Go: {cause}", path.display()));
        let executable = if path.is_dir() { go_in(path) } else { path.to_owned() };
        let executable = which::which(executable).map_err(|error| refuse(&error))?;
        let real = fs::canonicalize(&executable).map_err(|error| refuse(&error))?;
        // Asking takes a process, so it is left for wrappers and version managers.
        let root = match real.ancestors().nth(2).filter(|root| root.join("src/runtime").is_dir()) {
            Some(root) => root.to_owned(),
            None => {
                let ask = duct::cmd(executable, ["env", "GOROOT"]).env_remove("GOROOT").env("GOTOOLCHAIN", "local");
                run(&ask).map_err(|error| refuse(&error))?.into()
            }
        };
        self.open(&root, false).map_err(|error| refuse(&error))
    }

    fn open(&self, root: &Path, noswiss: bool) -> Result<Toolchain> {
        if !go_in(root).is_file() || !root.join("src/runtime").is_dir() {
            return Err(Error::Environment(format!("{} has no bin/go and src/runtime", root.display())));
        }
        // A development build has no VERSION file.
        let text = fs::read_to_string(root.join("VERSION"))
            .or_else(|_| run(&duct::cmd(go_in(root), ["version"]).env("GOROOT", root).env("GOTOOLCHAIN", "local")))?;
        let label = text.split_whitespace().find(|word| word.starts_with("go1.")).unwrap_or("go-devel").to_owned();
        let mut numbers = label.split(['.', '-', 'r', 'b']).skip(1).map(|number| number.parse().ok());
        let series = numbers.next().flatten().unwrap_or(Release::NEWEST.series);
        let patch = numbers.next().flatten().filter(|_| label.split('.').count() > 2).unwrap_or(0);
        let release = Release { series, patch: Some(patch), noswiss }.checked();
        let release = release.map_err(|cause| Error::Input(format!("it is {label}, and {cause}")))?;
        let guessed = series > Release::NEWEST.series || text.contains("devel");
        Ok(Toolchain {
            root: root.to_owned(),
            release,
            profile: Profile::of(release),
            guessed,
            label,
            store: self.clone(),
        })
    }
}

/// Go's toolchain switch leaves its tree read-only, which only root could move or delete.
fn make_writable(root: &Path) {
    for entry in WalkDir::new(root).follow_root_links(false).into_iter().flatten() {
        let Ok(mut permissions) = fs::symlink_metadata(entry.path()).map(|file| file.permissions()) else { continue };
        if permissions.readonly() {
            #[cfg(unix)]
            {
                use std::os::unix::fs::PermissionsExt;
                permissions.set_mode(permissions.mode() | 0o200);
            }
            #[cfg(not(unix))]
            #[allow(clippy::permissions_set_readonly_false)]
            permissions.set_readonly(false);
            // If this fails, so does the move or removal that follows.
            let _ = fs::set_permissions(entry.path(), permissions);
        }
    }
}

/// Removes what it can. Whatever is left makes the next write to that place fail.
pub(super) fn remove_tree(root: &Path) {
    make_writable(root);
    let _ = fs::remove_dir_all(root);
}
