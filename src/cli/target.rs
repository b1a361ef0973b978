//! From flags and a case's header to the checkers that they mean.

use super::arguments::Target;
use crate::case::Case;
use crate::check::{Checker, GoOptions, Waivers};
use crate::subject::JsonLines;
use crate::text::shell_word;
use crate::toolchain::{Choice, Store, Toolchain};
use crate::{Error, Result};

impl Target {
    /// Each chosen Go, and how to test it. Flags override what `case` names.
    pub fn toolchains(&self, case: Option<&Case>) -> Result<(Vec<Toolchain>, GoOptions)> {
        let named = case.and_then(|case| case.go).filter(|_| self.go.is_empty()).map(Choice::Release);
        let model = self.model.or(case.and_then(|case| case.model));
        let mut toolchains = Store::new(self.offline)?.choose(&[&self.go, named.as_slice()].concat())?;
        if let Some(model) = model.filter(|_| self.go.is_empty() && named.is_none()) {
            toolchains.retain(|go| go.profile.swiss == crate::twin::Profile::of(model).swiss);
        }
        let model = model.filter(|_| !self.plain);
        Ok((toolchains, GoOptions { model, hash: self.hash, plain: self.plain, patience: self.patience }))
    }

    /// The known-failures file. It may be a pipe, so a command reads it only once.
    pub fn waivers(&self) -> Result<Waivers> {
        self.known_failures.as_deref().map_or(Ok(Waivers::default()), Waivers::load)
    }

    /// One checker for each chosen Go, or one for the subject.
    pub fn checkers(&self, case: Option<&Case>, waivers: &Waivers) -> Result<Vec<Checker>> {
        let mut checkers = match (&self.subject, &self.library) {
            (Some(command), _) => vec![self.json_lines(command, case, waivers)?],
            (_, Some(family)) => vec![Checker::library(family == "swiss", std::env::current_exe().ok())],
            _ => {
                let (toolchains, options) = self.toolchains(case)?;
                toolchains.iter().map(|go| Checker::go(go, options)).collect::<Result<_>>()?
            }
        };
        let flags = [
            self.subject.as_ref().map(|command| format!(" --subject {}", shell_word(command))),
            self.patience.map(|patience| format!(" --patience {}ms", patience.as_millis())),
            self.known_failures
                .as_ref()
                .map(|path| format!(" --known-failures {}", shell_word(&path.to_string_lossy()))),
        ];
        checkers.iter_mut().for_each(|checker| checker.settings.flags.extend(flags.iter().flatten().cloned()));
        Ok(checkers)
    }

    fn json_lines(&self, command: &str, case: Option<&Case>, waivers: &Waivers) -> Result<Checker> {
        let go = match &self.go[..] {
            [] => None,
            [Choice::Release(release)] => Some(*release),
            _ => return Err(Error::Input("with --subject, --go takes one release, such as 1.21".into())),
        };
        let release = self.model.or(go).or(case.and_then(|case| case.model.or(case.go)));
        let subject = JsonLines::start(command, self.patience.unwrap_or(JsonLines::PATIENCE))?;
        Ok(Checker::other(Box::new(subject), release, waivers.clone()))
    }
}

/// As second opinions, the library's map of each family that `checkers` have in lockstep.
pub fn libraries(checkers: &[Checker]) -> Vec<Checker> {
    let has = |swiss: &bool| {
        checkers.iter().any(|checker| checker.is_pinned() && checker.settings.recipe.profile.swiss == *swiss)
    };
    let library = |swiss| Checker::library(swiss, std::env::current_exe().ok()).into_second_opinion();
    [false, true].into_iter().filter(has).map(library).collect()
}
