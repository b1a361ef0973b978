//! The library's maps under their judges.

use std::path::PathBuf;

use super::examiner::{Examiner, Verdict, by_the_rules};
use super::generate::Recipe;
use super::sampling::{self, Sampled};
use super::session::Run;
use crate::Result;
use crate::case::Case;
use crate::error::Context;
use crate::map::profile::{Behaviour, DEFAULT_SWISS, OLDEST_HERE, Profile};
use crate::subject::{LibrarySubject, Model, Subject};
use crate::toolchain::Release;

/// `ClassicMap` or `SwissMap` under the rules and the statistics.
#[derive(Clone)]
pub struct LibraryExaminer {
    subject: LibrarySubject,
    recipe: Recipe,
    /// A `gomap` executable, to sample the order in new processes.
    executable: Option<PathBuf>,
}

impl LibraryExaminer {
    pub fn new(swiss: bool, executable: Option<PathBuf>) -> Self {
        let family = Release::series_of(if swiss { DEFAULT_SWISS } else { OLDEST_HERE }).profile();
        let subject = LibrarySubject { swiss };
        let model = Model::new(Profile { behaviour: Behaviour::FIXED, ..family });
        Self { subject, recipe: Recipe { abilities: subject.abilities(), ..Recipe::new(model) }, executable }
    }
}

impl Examiner for LibraryExaminer {
    fn name(&self) -> String {
        self.subject.name()
    }

    fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    fn sibling(&self) -> Result<Box<dyn Examiner>> {
        Ok(Box::new(self.clone()))
    }

    fn examine(&mut self, runs: &[Run]) -> Result<Vec<Verdict>> {
        runs.iter().map(|run| by_the_rules(&mut self.subject, run)).collect()
    }

    fn sign(&self, _: &mut Case) -> String {
        format!(" --library {}", if self.subject.swiss { "swiss" } else { "classic" })
    }

    fn statistics(&mut self, case: Option<&Case>) -> Result<Vec<Sampled>> {
        let mut tests = sampling::sample(&mut self.subject, &self.recipe.model.profile, case)?;
        if let (None, Some(executable)) = (case, &self.executable) {
            let command = duct::cmd!(executable, "print-order", self.name());
            let order = || command.read().context("cannot start gomap again")?.parse().context("cannot read an order");
            tests.push(sampling::across_processes(self.name(), order)?);
        }
        Ok(tests)
    }
}
