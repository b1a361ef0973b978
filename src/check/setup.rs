//! A checker for each kind of subject: Go, the library's maps, and other people's.

use std::path::PathBuf;
use std::time::Duration;

use super::{Checker, Waivers};
use crate::case::{Hash, KeyKind, Release};
use crate::generate::Recipe;
use crate::map::Bugs;
use crate::map::behaviour::Behaviour;
use crate::subject::{Library, Oracle, Subject};
use crate::text::{duration, shell_word};
use crate::toolchain::{Build, DEFAULT_CLASSIC, DEFAULT_SWISS, Toolchain};
use crate::twin::Profile;
use crate::{Error, Result};

/// What a checker knows besides its subject.
#[derive(Clone)]
pub struct Settings {
    /// The twin that steers cases for this subject, and what the subject can run.
    pub recipe: Recipe,
    /// The subject's known bugs.
    pub bugs: Bugs,
    pub waivers: Waivers,
    /// The Go under test, if it is one.
    pub go: Option<Toolchain>,
    /// The release whose behaviour the twin takes, if that was chosen.
    pub model: Option<Release>,
    /// The flags that `gomap replay` needs to reach this subject.
    pub flags: String,
    /// What a report must say about how far this subject was checked.
    pub notes: Vec<String>,
    /// It was not asked for. It stays out of the totals, and reports no known bug again.
    pub second_opinion: bool,
    /// It is a Go that was meant to be pinned, and cannot be.
    pub unpinnable: bool,
    /// For the library's maps: a `gomap` executable, to sample their order in new processes.
    pub executable: Option<PathBuf>,
}

/// How to test a Go.
#[derive(Clone, Copy, Default)]
pub struct GoOptions {
    pub model: Option<Release>,
    /// The only hash to use.
    pub hash: Option<Hash>,
    /// Without runtime access.
    pub plain: bool,
    /// The default is `GOMAP_TIMEOUT`, or else [`Oracle::PATIENCE`].
    pub patience: Option<Duration>,
}

impl GoOptions {
    fn patience(&self) -> Result<Duration> {
        let set = std::env::var("GOMAP_TIMEOUT").ok().filter(|text| !text.is_empty()).map(|text| duration(&text));
        let set = set.transpose().map_err(|cause| Error::Input(format!("GOMAP_TIMEOUT: {cause}")))?;
        Ok(self.patience.or(set).unwrap_or(Oracle::PATIENCE))
    }
}

impl Settings {
    fn new(subject: &dyn Subject, profile: Profile) -> Self {
        let declared = subject.declaration().clone();
        let (abilities, keys, values, hashes) = (declared.abilities, declared.keys, declared.values, declared.hashes);
        let recipe = Recipe { abilities, keys, values, hashes, ..Recipe::new(profile) };
        let (bugs, waivers, go, model, flags, notes, second_opinion, unpinnable, executable) = Default::default();
        Self { recipe, bugs, waivers, go, model, flags, notes, second_opinion, unpinnable, executable }
    }
}

impl Checker {
    /// Real Go. One that is newer than gomap, and cannot be pinned, gets the rules alone.
    pub fn go(go: &Toolchain, options: GoOptions) -> Result<Self> {
        let (build, patience) = (if options.plain { Build::Plain } else { Build::Inspecting }, options.patience()?);
        match go.oracle(build).and_then(|binary| Oracle::start(go, binary, patience)) {
            Err(Error::Environment(cause)) if go.guessed && !options.plain => {
                let mut plain = Self::go(go, GoOptions { plain: true, model: None, hash: None, ..options })?;
                plain.settings.notes =
                    vec![format!("lockstep did not run, only the rules on the plain oracle: {cause}")];
                plain.settings.unpinnable = true;
                Ok(plain)
            }
            oracle => Self::with_oracle(Box::new(oracle?), go, options),
        }
    }

    pub(super) fn with_oracle(oracle: Box<dyn Subject>, go: &Toolchain, options: GoOptions) -> Result<Self> {
        let other = options.model.map_or(go.profile, Profile::of);
        if let Some(model) = options.model.filter(|_| other.swiss != go.profile.swiss) {
            let (theirs, ours) = if other.swiss { ("Swiss", "classic") } else { ("classic", "Swiss") };
            return Err(Error::Input(format!(
                "--model {model} has the {theirs} map and {} the {ours} one; choose a --go of the same family",
                go.name()
            )));
        }
        let mut settings = Settings::new(&*oracle, Profile { behaviour: other.behaviour, ..go.profile });
        settings.recipe.hashes.retain(|&hash| options.hash.is_none_or(|only| only == hash));
        if settings.recipe.hashes.is_empty() {
            let cause = "the AES hash needs an amd64 processor that has AES; use --hash portable";
            return Err(Error::Environment(cause.into()));
        }
        let newest = Release::NEWEST;
        let notes = [
            go.guessed.then(|| format!("it is newer than gomap's table or a development build, and was tried with the nearest profile (the newest is {newest})")),
            options.model.map(|model| format!("the twin behaved as Go {model}")),
            (!settings.recipe.keys.contains(&KeyKind::Chosen))
                .then(|| "its hasher could not be replaced, so cases with chosen keys were skipped".into()),
        ];
        let flags = [
            go.path_if_ambiguous().map(|path| format!(" --go {}", shell_word(&path.to_string_lossy()))),
            options.plain.then(|| " --plain".into()),
        ];
        (settings.notes, settings.flags) =
            (notes.into_iter().flatten().collect(), flags.into_iter().flatten().collect());
        (settings.bugs, settings.go, settings.model) = (go.profile.behaviour.bugs, Some(go.clone()), options.model);
        Ok(Self::new(oracle, settings))
    }

    /// `ClassicMap` or `SwissMap`.
    pub fn library(swiss: bool, executable: Option<PathBuf>) -> Self {
        let (subject, family) = (Library::new(swiss), Profile::of(if swiss { DEFAULT_SWISS } else { DEFAULT_CLASSIC }));
        let settings = Settings::new(&subject, Profile { behaviour: Behaviour::FIXED, ..family });
        let flags = format!(" --library {}", if swiss { "swiss" } else { "classic" });
        Self::new(Box::new(subject), Settings { flags, executable, ..settings })
    }

    /// Somebody else's map. Cases are steered by the growth of `release`, whose B is expected if the map reports one.
    pub fn other(subject: Box<dyn Subject>, release: Option<Release>, waivers: Waivers) -> Self {
        let model = release.filter(|&release| release != Release::OLDEST);
        // Only the load factor of that Go matters here. Its bugs would cut the twin's run short.
        let profile = Profile::of(model.unwrap_or(Release::OLDEST));
        let behaviour = Behaviour { load: profile.behaviour.load, ..Behaviour::FIXED };
        let mut settings = Settings { model, waivers, ..Settings::new(&*subject, Profile { behaviour, ..profile }) };
        settings.recipe.giants = false;
        // A method that an adapter misspells only turns its checks off, so a report names what was left out.
        let abilities = settings.recipe.abilities;
        let notes = [
            (abilities.clear, "it has no clear, so it was never cleared"),
            (abilities.clone, "it has no clone, so it was never cloned"),
            (abilities.iterators, "it has no cursor, so it was never changed during an iteration"),
        ];
        settings.notes = notes.into_iter().filter(|note| !note.0).map(|note| note.1.into()).collect();
        Self::new(subject, settings)
    }

    pub fn into_second_opinion(mut self) -> Self {
        self.settings.second_opinion = true;
        self
    }
}
