//! Compares ways to learn letters, on writers that they have not seen.

use std::collections::BTreeMap;

use rayon::prelude::*;
use showhow_base::Seed;
use showhow_base::statistics::mean;

use crate::measures::{Outline, told_apart, traits};
use crate::{
    Alphabet, Channels, Corpus, Demonstration, HandwritingError, LiftRule, Phase, Result, Settings,
    TrainingSet, Writing,
};

/// Writers are dealt out to this many folds in turn.
pub const FOLDS: usize = 3;
/// Of each letter in each fold, on either side of the two-sample test.
pub const SAMPLES: usize = 6;
/// Finds the strokes of held-out writers, whatever rule a method learns with.
const JUDGING_RULE: LiftRule = LiftRule::Distance;

/// A method's letters: one of each, or several if it varies them.
pub type Written = BTreeMap<char, Vec<Writing>>;

/// A way to write letters, given the training writers' demonstrations.
#[derive(Clone, Debug)]
pub enum Method {
    /// Those demonstrations themselves. It shows how far people are from each other.
    OtherWriters,
    /// See [`TrainingSet::average`].
    Average,
    /// GMM and GMR.
    Regression(Settings),
    /// The same, drawn with the conditional covariance.
    Varied(Settings),
    /// Letters that were made elsewhere, perhaps from the held-out writers too.
    Given(Corpus),
}

impl Method {
    /// The baselines, the default, the paper's ablations, and the choices that its text and its code leave.
    pub fn usual() -> Vec<(String, Self)> {
        let usual = Settings::default();
        let mut methods = vec![
            ("other-writers".into(), Self::OtherWriters),
            ("plain-average".into(), Self::Average),
        ];
        for (splits_strokes, ending) in [(true, ""), (false, "-unsplit")] {
            for (channels, name) in [
                (Channels::Time, "gmr"),
                (Channels::Force, "gmr-no-time"),
                (Channels::Position, "gmr-position"),
            ] {
                methods.push((
                    format!("{name}{ending}"),
                    Self::Regression(Settings { splits_strokes, channels, ..usual }),
                ));
            }
        }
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
    pub fn write(&self, corpus: &Corpus, seed: Seed) -> Result<Written> {
        let each = |corpus: &Corpus, write: &dyn Fn(&[Demonstration]) -> Vec<Writing>| {
            corpus.by_character().map(|shown| (shown[0].character, write(shown))).collect()
        };
        let some = |shown: &[Demonstration]| {
            drawn(shown, seed).iter().map(|it| it.writing(JUDGING_RULE)).collect()
        };
        Ok(match self {
            Self::OtherWriters => each(corpus, &some),
            Self::Given(given) => each(given, &some),
            Self::Average => {
                each(corpus, &|shown| vec![TrainingSet::new(shown, &Settings::default()).average()])
            }
            Self::Regression(settings) | Self::Varied(settings) => {
                let (amount, count) =
                    if matches!(self, Self::Varied(_)) { (1.0, SAMPLES) } else { (0.0, 1) };
                let letters = Alphabet::fit(corpus, settings, seed)?.letters.into_par_iter();
                let seed = |character: char, at| seed.named("vary").at(character as usize).at(at);
                letters
                    .map(|(it, letter)| {
                        (it, (0..count).map(|at| letter.vary(amount, seed(it, at))).collect())
                    })
                    .collect()
            }
        })
    }
}

/// Up to [`SAMPLES`] of one character's demonstrations, at random.
fn drawn(shown: &[Demonstration], seed: Seed) -> Vec<&Demonstration> {
    let order = seed.at(shown[0].character as usize).random().permutation(shown.len());
    order.into_iter().take(SAMPLES).map(|at| &shown[at]).collect()
}

/// Each fold's training corpus and its held-out one.
pub fn folds(corpus: &Corpus) -> Result<Vec<[Corpus; 2]>> {
    let writers = corpus.writers();
    if writers.len() < FOLDS {
        return Err(HandwritingError::Refused(format!(
            "a comparison needs {FOLDS} writers, and there are {}",
            writers.len()
        )));
    }
    let fold = |fold: usize| {
        let held_out = Vec::from_iter(writers.iter().copied().skip(fold).step_by(FOLDS));
        let (apart, kept) =
            corpus.demonstrations.iter().cloned().partition(|it| held_out.contains(&&*it.writer));
        [kept, apart].map(|demonstrations| Corpus { demonstrations, ..*corpus })
    };
    Ok((0..FOLDS).map(fold).collect())
}

/// How one method's letters compare with held-out writers'.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    /// For each writer, the means of [`crate::measures::Gaps`] over their demonstrations: shape, force and timing.
    pub gaps: BTreeMap<String, [f64; 3]>,
    /// For each letter in each fold, the share of its samples that the classifier placed rightly.
    pub told_apart: Vec<f64>,
}

impl Scores {
    /// Adds one fold. Characters that were not written are passed over.
    pub fn add(&mut self, written: &Written, held_out: &Corpus, seed: Seed) {
        let letters = Vec::from_iter(
            held_out
                .by_character()
                .filter_map(|shown| Some((shown, written.get(&shown[0].character)?))),
        );
        let gaps = letters.par_iter().flat_map_iter(|&(shown, ours)| {
            let outlines = Vec::from_iter(ours.iter().map(Outline::of));
            shown.iter().map(move |it| {
                let theirs = Outline::of(&it.writing(JUDGING_RULE));
                let gaps = Vec::from_iter(
                    outlines
                        .iter()
                        .map(|own| own.gaps(&theirs))
                        .map(|it| [it.shape, it.force, it.timing]),
                );
                (&it.writer, [0, 1, 2].map(|part| mean(gaps.iter().map(|it| it[part]))))
            })
        });
        let gaps: Vec<_> = gaps.collect();
        for writer in held_out.writers() {
            let means = [0, 1, 2]
                .map(|part| mean(gaps.iter().filter(|it| it.0 == writer).map(|it| it.1[part])));
            self.gaps.extend(means[0].is_finite().then(|| (writer.to_owned(), means)));
        }
        let sides = |&(shown, ours): &(&[Demonstration], &Vec<Writing>)| {
            let theirs = Vec::from_iter(
                drawn(shown, seed).iter().map(|it| traits(&it.writing(JUDGING_RULE))),
            );
            let ours = ours.iter().cycle().take(theirs.len()).map(traits).collect();
            [theirs, ours]
        };
        self.told_apart.extend(told_apart(&Vec::from_iter(letters.iter().map(sides))));
    }
}
