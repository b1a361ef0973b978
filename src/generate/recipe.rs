//! Which case has which number.

use fastrand::Rng;

use super::enumerate;
use super::generator::Generator;
use super::run::{Run, RunBuilder};
use crate::Result;
use crate::case::{Abilities, Case, Hash, KeyKind, ValueKind};
use crate::map::random::expand;
use crate::twin::Profile;

/// What cases to generate. The same recipe and index always give the same case.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub seed: u64,
    /// The twin that steers.
    pub profile: Profile,
    pub abilities: Abilities,
    pub keys: Vec<KeyKind>,
    pub values: Vec<ValueKind>,
    pub hashes: Vec<Hash>,
    /// About so many single operations in every case, instead of a spread of sizes.
    pub operations: Option<usize>,
    /// Now and then a map of half a million entries.
    pub giants: bool,
}

impl Recipe {
    /// Everything that a Go with this profile can do.
    pub fn new(profile: Profile) -> Self {
        Self {
            seed: 0,
            abilities: profile.abilities(),
            profile,
            keys: KeyKind::ALL.into(),
            values: ValueKind::ALL.into(),
            hashes: vec![Hash::Portable],
            operations: None,
            giants: true,
        }
    }

    /// Begins a run with the header of `case`.
    pub fn builder(&self, case: &Case) -> RunBuilder {
        RunBuilder::new(case, &self.profile, self.abilities, false)
    }

    /// Runs `case` on the twin. Fails if it passes a limit.
    pub fn run(&self, case: &Case) -> Result<Run> {
        self.builder(case).run(case)
    }

    /// A case without lines.
    pub(super) fn header(&self, rng: &mut Rng) -> Case {
        // Keys that can differ from themselves have code paths of their own, so they come up more often.
        let pick = |rng: &mut Rng| self.keys[rng.usize(..self.keys.len())];
        let key = Some(pick(rng)).filter(|key| key.nan().is_some()).unwrap_or_else(|| pick(rng));
        let mut case = Case::new(key, self.values[rng.usize(..self.values.len())], rng.u64(..1 << 20));
        case.hash = Some(self.hashes[rng.usize(..self.hashes.len())]);
        if key == KeyKind::Chosen {
            let low = (1 << rng.u32(0..12)) - 1;
            case.collide =
                [low, low & rng.u64(..), rng.u64(..) & rng.u64(..), !0 << rng.u32(58..64), !0][rng.usize(..5)];
        }
        case
    }
}

/// Cases come in rounds of this many: one deep, one enumerated while those last, and the rest shallow.
pub const ROUND: u64 = 8;
/// The cases that it takes to enumerate the small scopes in full.
pub const FULL_ENUMERATION: u64 = ROUND * enumerate::COUNT;
const GIANT_EVERY: u64 = 400_000;

/// Case number `index` of `recipe`, already run on the twin.
pub fn generate(recipe: &Recipe, index: u64) -> Run {
    let mut rng = Rng::with_seed(expand(recipe.seed, index));
    let mut header = recipe.header(&mut rng);
    let spread = recipe.operations.is_none();
    if spread
        && index % ROUND == 1
        && let Some(run) = enumerate::small_scope(recipe, &mut header, index / ROUND)
    {
        return run;
    }
    let operations = recipe.operations.or((!index.is_multiple_of(ROUND)).then(|| rng.usize(4..48)));
    let giant = spread && recipe.giants && index % GIANT_EVERY == 16_000;
    if giant {
        (header.key, header.value) = ([KeyKind::U64, KeyKind::F64][rng.usize(..2)], ValueKind::U64);
    }
    Generator::new(recipe.builder(&header), rng, operations).write(giant, operations.is_some())
}
