//! Compares ways to learn letters, on writers that they have not seen.

use std::collections::BTreeMap;

use rayon::prelude::*;
use showhow_base::Seed;
use showhow_base::statistics::mean;

use crate::alphabet::Alphabet;
use crate::corpus::{Corpus, Demonstration};
use crate::error::{HandwritingError, Result};
use crate::measures::{Gaps, Outline, Traits, told_apart, traits};
use crate::settings::{Channels, Phase, Settings};
use crate::strokes::LiftRule;
use crate::training_set::TrainingSet;
use crate::writing::Writing;

/// Writers are dealt out to this many folds in turn.
pub const FOLDS: usize = 3;
/// The number of samples of each letter in each fold, on either side of the two-sample test.
pub const SAMPLES: usize = 6;
/// This rule finds the strokes of held-out writers, whatever rule a method learns with.
const JUDGING_RULE: LiftRule = LiftRule::Distance;

/// A method's letters: one of each, or several if it varies them.
pub type GeneratedLetters = BTreeMap<char, Vec<Writing>>;

/// A way to write letters, given the training writers' demonstrations.
#[derive(Clone, Debug)]
pub enum Method {
    /// The training writers' own letters, which show how far people are from each other.
    OtherWriters,
    /// The plain average of [`TrainingSet::average`].
    Average,
    /// The conditional mean of GMM and GMR.
    Regression(Settings),
    /// Draws from GMM and GMR, with the conditional covariance.
    Varied(Settings),
    /// Letters that were made elsewhere, perhaps from the held-out writers too.
    Given(Corpus),
}

impl Method {
    /// Gives the baselines, the default, the paper's ablations, and the choices that its text and
    /// its code leave.
    pub fn usual() -> Vec<(String, Self)> {
        let usual = Settings::default();
        let mut methods = vec![
            ("other-writers".into(), Self::OtherWriters),
            ("plain-average".into(), Self::Average),
        ];

        // The ablations learn fewer channels, with and without separate strokes.
        for (splits_strokes, ending) in [(true, ""), (false, "-unsplit")] {
            for (channels, name) in [
                (Channels::Time, "gmr"),
                (Channels::Force, "gmr-no-time"),
                (Channels::Position, "gmr-position"),
            ] {
                let settings = Settings { splits_strokes, channels, ..usual };
                methods.push((format!("{name}{ending}"), Self::Regression(settings)));
            }
        }

        // Each of the others changes one choice.
        let others = [
            ("gmr-varied", Self::Varied(usual)),
            ("gmr-on-time", Self::Regression(Settings { phase: Phase::Time, ..usual })),
            (
                "gmr-distance-lifts",
                Self::Regression(Settings { lift_rule: LiftRule::Distance, ..usual }),
            ),
            ("gmr-10-central", Self::Regression(Settings { central: Some(10), ..usual })),
        ];
        methods.into_iter().chain(others.map(|(name, method)| (name.into(), method))).collect()
    }

    /// Learns from `corpus`, and writes each of its characters.
    pub fn write(&self, corpus: &Corpus, seed: Seed) -> Result<GeneratedLetters> {
        match self {
            Self::OtherWriters => Ok(sample_each_character(corpus, seed)),
            Self::Given(given) => Ok(sample_each_character(given, seed)),
            Self::Average => Ok(average_each_character(corpus)),
            Self::Regression(settings) => regress_each_character(corpus, settings, 0.0, 1, seed),
            Self::Varied(settings) => regress_each_character(corpus, settings, 1.0, SAMPLES, seed),
        }
    }
}

fn sample_each_character(corpus: &Corpus, seed: Seed) -> GeneratedLetters {
    let by_character = corpus.by_character();
    by_character.map(|group| (group[0].character, sample(group, seed))).collect()
}

fn average_each_character(corpus: &Corpus) -> GeneratedLetters {
    let settings = Settings::default();
    let sets = corpus.by_character().map(|group| TrainingSet::new(group, &settings));
    sets.map(|set| (set.character, vec![set.average()])).collect()
}

/// Fits an alphabet, and writes each letter `count` times, varied by `amount`.
fn regress_each_character(
    corpus: &Corpus,
    settings: &Settings,
    amount: f64,
    count: usize,
    seed: Seed,
) -> Result<GeneratedLetters> {
    let letters = Alphabet::fit(corpus, settings, seed)?.letters;
    let written = letters.into_par_iter().map(|(character, letter)| {
        let seed = seed.named("vary").at(character as usize);
        let writings = (0..count).map(|index| letter.vary(amount, seed.at(index)));
        (character, writings.collect())
    });
    Ok(written.collect())
}

/// Gives up to [`SAMPLES`] of one character's demonstrations, at random.
fn sample(demonstrations: &[Demonstration], seed: Seed) -> Vec<Writing> {
    let mut random = seed.at(demonstrations[0].character as usize).random();
    let drawn = random.permutation(demonstrations.len()).into_iter().take(SAMPLES);
    drawn.map(|index| demonstrations[index].writing(JUDGING_RULE)).collect()
}

/// Gives each fold's training corpus and its held-out one.
pub fn folds(corpus: &Corpus) -> Result<Vec<[Corpus; 2]>> {
    let writers = corpus.writers();
    if writers.len() < FOLDS {
        return Err(HandwritingError::Refused(format!(
            "a comparison needs {FOLDS} writers, and there are {}",
            writers.len()
        )));
    }
    let fold = |fold: usize| {
        let held_out_writers = Vec::from_iter(writers.iter().copied().skip(fold).step_by(FOLDS));
        let is_held_out = |it: &Demonstration| held_out_writers.contains(&it.writer.as_str());
        let (held_out, training) = corpus.demonstrations.iter().cloned().partition(is_held_out);
        [training, held_out].map(|demonstrations| Corpus { demonstrations, ..*corpus })
    };
    Ok((0..FOLDS).map(fold).collect())
}

/// How one method's letters compare with held-out writers'.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    /// The means of [`Gaps`] over each writer's demonstrations: shape, force and timing.
    pub gaps: BTreeMap<String, [f64; 3]>,
    /// The share of samples that the classifier placed rightly, for each letter in each fold.
    pub told_apart: Vec<f64>,
}

impl Scores {
    /// Adds one fold. Characters that were not written are passed over.
    pub fn add(&mut self, written: &GeneratedLetters, held_out: &Corpus, seed: Seed) {
        let mut pairs = Vec::new();
        for demonstrations in held_out.by_character() {
            if let Some(generated) = written.get(&demonstrations[0].character) {
                pairs.push(LetterPair { demonstrations, generated });
            }
        }

        // Measure each demonstration's gaps to the generated letters, and average them by writer.
        let gaps: Vec<_> = pairs.par_iter().flat_map_iter(LetterPair::gaps).collect();
        for writer in held_out.writers() {
            let of_writer = gaps.iter().filter(|(name, _)| *name == writer);
            let Gaps { shape, force, timing } = mean_gaps(of_writer.map(|(_, gaps)| gaps));
            if shape.is_finite() {
                self.gaps.insert(writer.to_owned(), [shape, force, timing]);
            }
        }

        // Test whether a classifier can tell the generated letters from people's.
        let sides = Vec::from_iter(pairs.iter().map(|pair| pair.test_sides(seed)));
        self.told_apart.extend(told_apart(&sides));
    }

    /// Gives each writer with their mean gaps.
    pub(crate) fn by_writer(&self) -> BTreeMap<&str, Gaps> {
        let named = |&[shape, force, timing]: &[f64; 3]| Gaps { shape, force, timing };
        self.gaps.iter().map(|(writer, gaps)| (writer.as_str(), named(gaps))).collect()
    }
}

/// One character, as held-out people wrote it and as a method did.
struct LetterPair<'a> {
    demonstrations: &'a [Demonstration],
    generated: &'a [Writing],
}

impl<'a> LetterPair<'a> {
    /// Gives each demonstration's writer, with its mean gaps to the generated letters.
    fn gaps(&self) -> Vec<(&'a str, Gaps)> {
        let outlines = Vec::from_iter(self.generated.iter().map(Outline::of));
        let measure = |demonstration: &'a Demonstration| {
            let human = Outline::of(&demonstration.writing(JUDGING_RULE));
            let gaps = Vec::from_iter(outlines.iter().map(|outline| outline.gaps(&human)));
            (demonstration.writer.as_str(), mean_gaps(gaps.iter()))
        };
        self.demonstrations.iter().map(measure).collect()
    }

    /// Gives the traits of some of people's letters, and of as many generated ones.
    fn test_sides(&self, seed: Seed) -> [Vec<Traits>; 2] {
        let human = Vec::from_iter(sample(self.demonstrations, seed).iter().map(traits));
        let generated = self.generated.iter().cycle().take(human.len()).map(traits).collect();
        [human, generated]
    }
}

fn mean_gaps<'a>(gaps: impl Iterator<Item = &'a Gaps> + Clone) -> Gaps {
    Gaps {
        shape: mean(gaps.clone().map(|gaps| gaps.shape)),
        force: mean(gaps.clone().map(|gaps| gaps.force)),
        timing: mean(gaps.map(|gaps| gaps.timing)),
    }
}
