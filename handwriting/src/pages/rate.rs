//! The page of the perceptual study. It is never told which method a letter is from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use showhow_base::Seed;
use showhow_base::durable::{self, FolderLock};

use super::site::App;
use super::stimuli::{RatingTrial, Stimuli};
use crate::answers::{QUESTIONNAIRES, RATINGS};
use crate::corpus::Corpus;
use crate::files::name_of;
use crate::templates::BOX;

const MARKER: &str = "design.json";
/// The file that keeps the rater's number for each browser's token.
const TOKENS: &str = ".raters.json";
/// The factors that the closing questions ask about. The paper names the first three.
const FACTORS: [&str; 5] = [
    "The shape and position",
    "The order of the strokes",
    "The speed",
    "The pressure",
    "The smoothness",
];

/// A study in progress.
pub struct RatingPage {
    stimuli: Stimuli,
    out: PathBuf,
    /// The highest number that a rater has been given.
    last_rater: usize,
    /// The rater's number for each browser's token.
    tokens: BTreeMap<String, usize>,
    _lock: FolderLock,
}

/// What the page asks. A rater is known by a random token that their browser keeps.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// Asks what is due for this rater, who is given the next number if they are new.
    Begin {
        /// The rater's token.
        token: String,
        /// The number of a rater who has ratings and no token, to take in place of the next.
        claim: Option<usize>,
    },
    /// Keeps a rating.
    Rate {
        /// The rater's token.
        token: String,
        /// The trial's index, from 0.
        trial: usize,
        /// The rating, from 0 to 100.
        rating: u8,
    },
    /// Keeps the closing answers.
    Close {
        /// The rater's token.
        token: String,
        /// Each factor's influence, from 1 to 5.
        influences: [u8; FACTORS.len()],
    },
}

impl RatingPage {
    /// Starts or resumes a study. Each rater sees every letter `rounds` times, from the named
    /// methods by turns.
    pub fn open(
        out: &Path,
        methods: Vec<(String, Corpus)>,
        rounds: usize,
        seed: Seed,
    ) -> Result<Self> {
        let stimuli = Stimuli::new(methods, rounds, seed)?;

        // A folder holds one study, which may be resumed but not changed.
        let design = stimuli.design();
        let lock = FolderLock::claim(out, MARKER)?;
        let marker = out.join(MARKER);
        let is_same = !marker.exists() || durable::read_json::<Value>(&marker)? == design;
        ensure!(
            is_same,
            "{}: holds a study of other letters or settings, which stays as it is; choose another \
             folder",
            out.display()
        );
        durable::write_json(&marker, &design)?;

        // New raters are numbered after all who have ratings or a token.
        let with_ratings = RATINGS.raters(out)?;
        let token_file = out.join(TOKENS);
        let tokens: BTreeMap<String, usize> =
            if token_file.exists() { durable::read_json(&token_file)? } else { BTreeMap::new() };
        let last_rater = with_ratings.iter().chain(tokens.values()).copied().max().unwrap_or(0);
        Ok(Self { stimuli, out: out.into(), last_rater, tokens, _lock: lock })
    }

    /// Gives the number of the rater with this token, which a new one is given now.
    fn enrol(&mut self, token: String, claim: Option<usize>) -> Result<usize> {
        ensure!((16..=64).contains(&token.len()), "a rater's token has 16 to 64 characters");
        if let Some(&known) = self.tokens.get(&token) {
            return Ok(known);
        }
        let is_free = |&rater: &usize| {
            RATINGS.path(&self.out, rater).exists()
                && self.tokens.values().all(|&taken| taken != rater)
        };
        let rater = claim.filter(is_free).unwrap_or(self.last_rater + 1);

        // The token counts only once it is on the disk.
        let mut tokens = self.tokens.clone();
        tokens.insert(token, rater);
        durable::write_json(&self.out.join(TOKENS), &tokens)?;
        self.tokens = tokens;
        self.last_rater = self.last_rater.max(rater);
        Ok(rater)
    }

    fn rater(&self, token: &str) -> Result<usize> {
        self.tokens.get(token).copied().context("this rater has not begun; reload the page")
    }

    /// Gives the rater's next letter, or after the last one the closing questions, if still open.
    fn due(&self, rater: usize) -> Result<Value> {
        let trials = self.stimuli.trials(rater);
        let index = RATINGS.read_values(&self.out, rater)?.len();
        let Some(trial) = trials.get(index) else {
            let is_open = !QUESTIONNAIRES.path(&self.out, rater).exists();
            return Ok(json!({"rater": rater, "factors": is_open.then_some(FACTORS)}));
        };
        Ok(json!({
            "rater": rater,
            "trial": index,
            "trials": trials.len(),
            "box": BOX,
            "strokes": self.stimuli.strokes(trial),
        }))
    }

    fn save_rating(&self, rater: usize, trial: usize, rating: u8) -> Result<()> {
        let mut ratings = RATINGS.read_values(&self.out, rater)?;
        let trials = self.stimuli.trials(rater);
        ensure!(
            trial == ratings.len() && trial < trials.len(),
            "this letter is not the one that is due; reload the page"
        );
        ensure!(rating <= 100, "a rating is from 0 to 100");

        ratings.push(rating.into());
        let row = |(rating, trial): (f64, RatingTrial)| {
            let character = name_of(trial.demonstration.character);
            vec![rating.to_string(), rater.to_string(), character, trial.method.into()]
        };
        RATINGS.write(&self.out, rater, ratings.into_iter().zip(trials).map(row))
    }

    fn save_influences(&self, rater: usize, influences: [u8; FACTORS.len()]) -> Result<()> {
        let is_due = self.due(rater)?["factors"].is_array();
        ensure!(is_due, "the closing questions are not due; reload the page");
        ensure!(influences.iter().all(|it| (1..=5).contains(it)), "an influence is from 1 to 5");

        let row = |(influence, factor): (u8, &str)| {
            vec![influence.to_string(), rater.to_string(), factor.into()]
        };
        QUESTIONNAIRES.write(&self.out, rater, influences.into_iter().zip(FACTORS).map(row))
    }
}

impl App for RatingPage {
    const TITLE: &str = "A robot or a person?";
    const BODY: &str = include_str!("rate.html");
    type Question = Question;

    fn answer(&mut self, question: Question) -> Result<Value> {
        let rater = match question {
            Question::Begin { token, claim } => self.enrol(token, claim)?,
            Question::Rate { token, trial, rating } => {
                let rater = self.rater(&token)?;
                self.save_rating(rater, trial, rating)?;
                rater
            }
            Question::Close { token, influences } => {
                let rater = self.rater(&token)?;
                self.save_influences(rater, influences)?;
                rater
            }
        };
        self.due(rater)
    }
}
