//! From flags and a case's header to the examiners that they mean.

use super::arguments::Target;
use crate::case::Case;
use crate::search::{Examiner, GuestExaminer, LibraryExaminer, Setup, Waivers, examiner_for, plain_examiner_for};
use crate::subject::External;
use crate::toolchain::{Choice, Store};
use crate::{Error, Result};

impl Target {
    /// Each chosen Go. Flags override what `case` names.
    pub fn setups(&self, case: Option<&Case>) -> Result<Vec<Setup>> {
        let named = case.and_then(|case| case.go).filter(|_| self.go.is_empty()).map(Choice::Release);
        let model = self.model.or(case.and_then(|case| case.model));
        let mut toolchains = Store::new(self.offline)?.choose(&[&self.go, named.as_slice()].concat())?;
        if let Some(model) = model.filter(|_| self.go.is_empty() && named.is_none()) {
            toolchains.retain(|go| go.profile.swiss == model.profile().swiss);
        }
        Ok(toolchains.into_iter().map(|go| Setup { model, hash: self.hash, ..Setup::new(go) }).collect())
    }

    /// One examiner for each chosen Go, or one for the subject.
    pub fn examiners(&self, case: Option<&Case>) -> Result<Vec<Box<dyn Examiner>>> {
        if let Some(command) = &self.subject {
            return Ok(vec![self.guest(command, case)?]);
        }
        if let Some(family) = &self.library {
            return Ok(vec![library(family == "swiss")]);
        }
        let setups = self.setups(case)?.into_iter();
        setups.map(|setup| if self.plain { plain_examiner_for(&setup) } else { examiner_for(&setup) }).collect()
    }

    /// Like [`Target::examiners`], but a Go that cannot be had goes to `missing` and does not stop the others.
    pub fn available_examiners(&self, missing: &mut Vec<Error>) -> Result<Vec<Box<dyn Examiner>>> {
        if self.go.is_empty() || self.subject.is_some() {
            return self.examiners(None);
        }
        let mut examiners = Vec::new();
        for choice in Choice::spelled_out(&self.go) {
            match (Self { go: vec![choice], ..self.clone() }).examiners(None) {
                Err(error @ Error::Environment(_)) => missing.push(error),
                more => examiners.extend(more?),
            }
        }
        Ok(examiners)
    }

    pub fn waivers(&self) -> Result<Waivers> {
        self.known_failures.as_deref().map_or(Ok(Waivers::default()), Waivers::load)
    }

    fn guest(&self, command: &str, case: Option<&Case>) -> Result<Box<dyn Examiner>> {
        let go = match &self.go[..] {
            [] => None,
            [Choice::Release(release)] => Some(*release),
            _ => return Err(Error::Input("with --subject, --go takes one release, such as 1.21".into())),
        };
        let release = self.model.or(go).or(case.and_then(|case| case.model.or(case.go)));
        let waivers = self.waivers()?;
        let subject = External::start(command, self.patience.unwrap_or(External::PATIENCE))?;
        Ok(Box::new(GuestExaminer::new(subject, release, waivers)))
    }

    /// The library's map of each family that `examiners` have in lockstep.
    pub fn libraries(&self, examiners: &[Box<dyn Examiner>]) -> Vec<Box<dyn Examiner>> {
        let has = |swiss: &bool| {
            examiners.iter().any(|examiner| examiner.is_pinned() && examiner.recipe().model.profile.swiss == *swiss)
        };
        [false, true].into_iter().filter(has).map(library).collect()
    }
}

fn library(swiss: bool) -> Box<dyn Examiner> {
    Box::new(LibraryExaminer::new(swiss, std::env::current_exe().ok()))
}
