//! The letters that the perceptual study shows, and their order for each rater.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use showhow_base::Seed;
use showhow_base::hash::hash_of;

use crate::corpus::{Corpus, Demonstration, Pressing};
use crate::measures::levelled;
use crate::strokes::LiftRule;
use crate::writing::{FORCE, Point, Stroke, TIME};

/// The force at which every letter is drawn, where its own would give a method away, in N.
const EVEN_FORCE: f64 = 1.25;

/// Every method's letters.
pub struct Stimuli {
    methods: Vec<(String, Corpus)>,
    /// The letters that every method has.
    letters: Vec<char>,
    rounds: usize,
    seed: Seed,
    /// Whether the line's width follows the force.
    shows_force: bool,
}

/// One letter that a rater sees.
pub struct RatingTrial<'a> {
    pub method: &'a str,
    pub demonstration: &'a Demonstration,
    pressing: Pressing,
}

impl Stimuli {
    pub fn new(methods: Vec<(String, Corpus)>, rounds: usize, seed: Seed) -> Result<Self> {
        let names = BTreeSet::from_iter(methods.iter().map(|(name, _)| name));
        ensure!(names.len() == methods.len(), "two folders have the same name; rename one");

        // Show only the letters that every method has.
        let corpora = || methods.iter().map(|(_, corpus)| corpus);
        let all = || corpora().flat_map(|corpus| &corpus.demonstrations);
        let mut letters = BTreeSet::from_iter(all().map(|it| it.character));
        for corpus in corpora() {
            letters.retain(|&letter| corpus.demonstrations.iter().any(|it| it.character == letter));
        }
        ensure!(!letters.is_empty(), "the folders have no letter in common");

        // A mouse presses evenly, and a pressure has no scale in common with a force.
        let (_, first) = &methods[0];
        let press_alike = corpora().all(|corpus| corpus.pressing == first.pressing);
        let shows_force = press_alike && all().all(force_varies);
        Ok(Self { methods, letters: Vec::from_iter(letters), rounds, seed, shows_force })
    }

    /// Gives what decides the study, so that a folder is never continued with other letters.
    pub fn design(&self) -> Value {
        let names = Vec::from_iter(self.methods.iter().map(|(name, _)| name));
        let all = self.methods.iter().flat_map(|(_, corpus)| &corpus.demonstrations);
        let bounds = Vec::from_iter(all.map(|demonstration| demonstration.recorded.bounds()));
        json!({
            "methods": names,
            "letters": String::from_iter(&self.letters),
            "rounds": self.rounds,
            "seed": self.seed,
            "stimuli": hash_of(&json!(bounds)),
        })
    }

    /// Gives a rater's trials, shuffled.
    pub fn trials(&self, rater: usize) -> Vec<RatingTrial<'_>> {
        let mut random = self.seed.at(rater).random();
        let mut trials = Vec::new();
        for index in random.permutation(self.letters.len() * self.rounds) {
            // From one round or rater to the next, each letter passes to the next method.
            let letter = index % self.letters.len();
            let round = index / self.letters.len();
            let (method, corpus) = &self.methods[(letter + round + rater) % self.methods.len()];

            // Draw one of that method's samples of the letter.
            let character = self.letters[letter];
            let samples = corpus.demonstrations.iter().filter(|it| it.character == character);
            let samples = Vec::from_iter(samples);
            let demonstration = samples[random.below(samples.len())];
            trials.push(RatingTrial { method, demonstration, pressing: corpus.pressing });
        }
        trials
    }

    /// Gives a trial's strokes as the page draws them, sampled and rounded alike for all methods.
    pub fn strokes(&self, trial: &RatingTrial) -> Vec<Stroke> {
        let writing = trial.demonstration.writing(LiftRule::default());
        let in_newtons = writing.map(|point| {
            let force =
                if self.shows_force { trial.pressing.as_newtons(point[FORCE]) } else { EVEN_FORCE };
            Point::new(point.x, point.y, force, point[TIME])
        });
        levelled(&in_newtons).0
    }
}

fn force_varies(demonstration: &Demonstration) -> bool {
    let recorded = &demonstration.recorded;
    recorded.points().any(|point| point[FORCE] != recorded.0[0][0][FORCE])
}
