//! The page of the perceptual study. It is never told which method a letter is from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use showhow_base::Seed;
use showhow_base::durable::{self, FolderLock};
use showhow_base::hash::hash_of;
use showhow_dataset::{CsvTable, to_csv};

use super::App;
use crate::measures::levelled;
use crate::reports::ratings::{COLUMNS, FOLDERS};
use crate::templates::BOX;
use crate::{Corpus, Demonstration, FORCE, LiftRule, Point, TIME, name_of};

const MARKER: &str = "design.json";
/// The rater's number for each browser's token.
const TOKENS: &str = ".raters.json";
/// The force at which every letter is drawn, where its own would give a method away, N.
const EVEN_FORCE: f64 = 1.25;
/// The paper names the first three.
const FACTORS: [&str; 5] = [
    "The shape and position",
    "The order of the strokes",
    "The speed",
    "The pressure",
    "The smoothness",
];

/// A study in progress.
pub struct Rating {
    methods: Vec<(String, Corpus)>,
    /// Those that every method has.
    letters: Vec<char>,
    rounds: usize,
    seed: Seed,
    out: PathBuf,
    /// The highest number that a rater has been given.
    raters: usize,
    tokens: BTreeMap<String, usize>,
    /// Whether the line's width follows the force.
    shows_force: bool,
    _lock: FolderLock,
}

/// What the page asks. A rater is known by a random token that their browser keeps.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// What is due for this rater, who is given the next number if they are new.
    Begin {
        /// Whose.
        token: String,
        /// In place of the next number, this one of a rater who has ratings and no token.
        claim: Option<usize>,
    },
    /// To keep a rating.
    Rate {
        /// Whose.
        token: String,
        /// From 0.
        trial: usize,
        /// From 0 to 100.
        rating: u8,
    },
    /// To keep the closing answers.
    Close {
        /// Whose.
        token: String,
        /// From 1 to 5.
        influences: [u8; FACTORS.len()],
    },
}

impl Rating {
    /// Each rater sees every letter `rounds` times, from the named methods by turns.
    pub fn open(
        out: &Path,
        methods: Vec<(String, Corpus)>,
        rounds: usize,
        seed: Seed,
    ) -> Result<Self> {
        let names = Vec::from_iter(methods.iter().map(|(name, _)| name));
        ensure!(
            (1..names.len()).all(|at| !names[..at].contains(&names[at])),
            "two folders have the same name; rename one"
        );
        let has = |(_, corpus): &(_, Corpus), letter| {
            corpus.by_character().any(|it| it[0].character == letter)
        };
        let all = BTreeSet::from_iter(
            methods.iter().flat_map(|(_, it)| &it.demonstrations).map(|it| it.character),
        );
        let letters = Vec::from_iter(
            all.into_iter().filter(|&letter| methods.iter().all(|it| has(it, letter))),
        );
        ensure!(!methods.is_empty() && !letters.is_empty(), "the folders have no letter in common");

        let shown = Vec::from_iter(
            methods.iter().flat_map(|(_, it)| &it.demonstrations).map(|it| it.recorded.bounds()),
        );
        let design = json!({"methods": names, "letters": String::from_iter(&letters), "rounds": rounds, "seed": seed, "stimuli": hash_of(&json!(shown))});
        let (lock, marker) = (FolderLock::claim(out, MARKER)?, out.join(MARKER));
        let is_same = !marker.exists() || durable::read_json::<Value>(&marker)? == design;
        ensure!(
            is_same,
            "{}: holds a study of other letters or settings, which stays as it is; choose another folder",
            out.display()
        );
        durable::write_json(&marker, &design)?;
        let folder = out.join(FOLDERS[0]);
        let files = if folder.exists() { CsvTable::files_in(&folder)? } else { Vec::new() };
        let numbers = files
            .iter()
            .filter_map(|file| file.file_stem()?.to_str()?.strip_prefix("rater-")?.parse().ok());
        let tokens: BTreeMap<String, usize> = if out.join(TOKENS).exists() {
            durable::read_json(&out.join(TOKENS))?
        } else {
            BTreeMap::new()
        };
        let raters = numbers.chain(tokens.values().copied()).max().unwrap_or(0);

        // A mouse presses evenly, and a pressure has no scale in common with a force.
        let varies = |it: &Demonstration| {
            it.recorded.points().any(|point| point[FORCE] != it.recorded.0[0][0][FORCE])
        };
        let shows_force = methods.iter().all(|(_, it)| {
            it.pressing == methods[0].1.pressing && it.demonstrations.iter().all(varies)
        });
        Ok(Self {
            methods,
            letters,
            rounds,
            seed,
            out: out.into(),
            raters,
            tokens,
            shows_force,
            _lock: lock,
        })
    }

    /// The number of the rater with this token, which a new one is given now.
    fn enrol(&mut self, token: String, claim: Option<usize>) -> Result<usize> {
        ensure!((16..=64).contains(&token.len()), "a rater's token has 16 to 64 characters");
        if let Some(&known) = self.tokens.get(&token) {
            return Ok(known);
        }
        let is_free = |rater: &usize| {
            self.file(0, *rater).exists() && self.tokens.values().all(|it| it != rater)
        };
        let rater = claim.filter(is_free).unwrap_or(self.raters + 1);
        let mut tokens = self.tokens.clone();
        tokens.insert(token, rater);
        durable::write_json(&self.out.join(TOKENS), &tokens)?;
        (self.tokens, self.raters) = (tokens, self.raters.max(rater));
        Ok(rater)
    }

    fn rater(&self, token: &str) -> Result<usize> {
        self.tokens.get(token).copied().context("this rater has not begun; reload the page")
    }

    fn file(&self, kind: usize, rater: usize) -> PathBuf {
        self.out.join(FOLDERS[kind]).join(format!("rater-{rater:03}.csv"))
    }

    /// A rater's trials, shuffled. From one rater to the next, each letter passes to the next method.
    fn trials(&self, rater: usize) -> Vec<(usize, &Demonstration)> {
        let (mut random, count) = (self.seed.at(rater).random(), self.letters.len());
        let order = random.permutation(count * self.rounds);
        let trial = |at: usize| {
            let (method, letter) =
                ((at % count + at / count + rater) % self.methods.len(), self.letters[at % count]);
            let own = Vec::from_iter(
                self.methods[method].1.demonstrations.iter().filter(|it| it.character == letter),
            );
            (method, own[random.below(own.len())])
        };
        order.into_iter().map(trial).collect()
    }

    fn ratings(&self, rater: usize) -> Result<Vec<f64>> {
        let file = self.file(0, rater);
        Ok(if file.exists() {
            CsvTable::read(&file, COLUMNS[0])?.numbers(COLUMNS[0][0])?.unwrap_or_default()
        } else {
            Vec::new()
        })
    }

    fn due(&self, rater: usize) -> Result<Value> {
        let (trials, trial) = (self.trials(rater), self.ratings(rater)?.len());
        let Some(&(method, shown)) = trials.get(trial) else {
            return Ok(
                json!({"rater": rater, "factors": (!self.file(1, rater).exists()).then_some(FACTORS)}),
            );
        };
        let pressing = self.methods[method].1.pressing;
        let force =
            |it: Point| if self.shows_force { pressing.as_newtons(it[FORCE]) } else { EVEN_FORCE };
        let pressed = |it: Point| Point::new(it.x, it.y, force(it), it[TIME]);
        let strokes = levelled(&shown.writing(LiftRule::default()).map(pressed)).0;
        Ok(
            json!({"rater": rater, "trial": trial, "trials": trials.len(), "box": BOX, "strokes": strokes}),
        )
    }
}

impl App for Rating {
    const TITLE: &str = "A robot or a person?";
    const BODY: &str = include_str!("rate.html");
    type Question = Question;

    fn answer(&mut self, question: Question) -> Result<Value> {
        match question {
            Question::Begin { token, claim } => {
                self.enrol(token, claim).and_then(|rater| self.due(rater))
            }
            Question::Rate { token, trial, rating } => {
                let rater = self.rater(&token)?;
                let (ratings, trials) = (self.ratings(rater)?, self.trials(rater));
                ensure!(
                    trial == ratings.len() && trial < trials.len(),
                    "this letter is not the one that is due; reload the page"
                );
                ensure!(rating <= 100, "a rating is from 0 to 100");
                let row = |(rating, (method, shown)): (f64, (usize, &Demonstration))| {
                    vec![
                        rating.to_string(),
                        rater.to_string(),
                        name_of(shown.character),
                        self.methods[method].0.clone(),
                    ]
                };
                let rows = ratings.into_iter().chain([rating.into()]).zip(trials).map(row);
                durable::write(&self.file(0, rater), &to_csv(COLUMNS[0].iter().copied(), rows))?;
                self.due(rater)
            }
            Question::Close { token, influences } => {
                let rater = self.rater(&token)?;
                ensure!(
                    self.due(rater)?["factors"].is_array(),
                    "the closing questions are not due; reload the page"
                );
                ensure!(
                    influences.iter().all(|it| (1..=5).contains(it)),
                    "an influence is from 1 to 5"
                );
                let rows = influences
                    .iter()
                    .zip(FACTORS)
                    .map(|(it, factor)| vec![it.to_string(), rater.to_string(), factor.into()]);
                durable::write(&self.file(1, rater), &to_csv(COLUMNS[1].iter().copied(), rows))?;
                self.due(rater)
            }
        }
    }
}
