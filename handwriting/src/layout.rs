//! Sets text in lines on the paper.

use showhow_base::Seed;

use crate::alphabet::Alphabet;
use crate::error::{HandwritingError, Result};
use crate::templates::BOX;
use crate::writing::{FORCE, Point, RATE, TIME, Writing};

/// The gap between the ink of two letters at full size, in mm.
const LETTER_GAP: f64 = 4.5;
/// The gap between two words at full size, in mm.
const WORD_GAP: f64 = 16.0;
/// The time from one letter to the next, in s. The demonstrations are of single letters, so this is
/// an assumption.
const PAUSE: f64 = 0.5;
const MOST_CHARACTERS: usize = 2000;

/// Sets `text` on paper of this width and height, whose lower left corner is the origin. Lines
/// break between words. Letters are `scale` times their learned size, take their learned time, and
/// are varied by `vary`. Forces are in newtons.
pub fn lay_out(
    text: &str,
    alphabet: &Alphabet,
    [width, height]: [f64; 2],
    scale: f64,
    vary: f64,
    seed: Seed,
) -> Result<Writing> {
    let refuse = |cause: String| Err(HandwritingError::Refused(cause));
    if text.chars().count() > MOST_CHARACTERS {
        return refuse(format!("the text is past the limit of {MOST_CHARACTERS} characters"));
    }
    let is_unknown =
        |character: &char| !character.is_whitespace() && !alphabet.letters.contains_key(character);
    if let Some(unknown) = text.chars().find(is_unknown) {
        return refuse(format!("{unknown:?} cannot be written: the alphabet has no model of it"));
    }

    // Set word after word, and begin a new line where one does not fit.
    let mut typesetter = Typesetter { alphabet, scale, vary, seed, letter_count: 0, now: 0.0 };
    let mut strokes = Vec::new();
    let mut lines = 0.0;
    for line in text.trim().lines() {
        let mut left = 0.0;
        lines += 1.0;
        for word in line.split_whitespace() {
            let (letters, word_width) = typesetter.set_word(word);
            if word_width > width {
                return refuse(format!("`{word}` is wider than the paper; lower the scale"));
            }
            if left + word_width > width {
                left = 0.0;
                lines += 1.0;
            }
            let corner = Point::new(left, height - lines * BOX * scale, 0.0, 0.0);
            strokes.extend(letters.map(|point| point + corner).0);
            left += word_width + WORD_GAP * scale;
        }
    }

    if strokes.is_empty() {
        return refuse("the text holds no letter".into());
    }
    if lines * BOX * scale > height {
        return refuse(format!(
            "the text needs {lines} lines, and the paper holds {}; lower the scale",
            (height / BOX / scale).floor()
        ));
    }
    Ok(Writing(strokes).at_rate(RATE))
}

/// Sets words on one running clock.
struct Typesetter<'a> {
    alphabet: &'a Alphabet,
    scale: f64,
    vary: f64,
    seed: Seed,
    /// The number of letters so far, which gives each a seed of its own.
    letter_count: usize,
    /// The time at which the next letter begins, in s.
    now: f64,
}

impl Typesetter<'_> {
    /// Gives a word's strokes, with its ink beginning at x = 0, and its width in mm.
    fn set_word(&mut self, word: &str) -> (Writing, f64) {
        let mut strokes = Vec::new();
        let mut left = 0.0;
        for character in word.chars() {
            let seed = self.seed.at(self.letter_count);
            let letter = self.alphabet.letters[&character].vary(self.vary, seed);
            let [low, high] = letter.bounds();
            let placed = letter.map(|point| {
                let x = (point.x - low.x) * self.scale + left;
                let force = self.alphabet.pressing.as_newtons(point[FORCE]);
                Point::new(x, point.y * self.scale, force, point[TIME] + self.now)
            });
            strokes.extend(placed.0);
            left += (high.x - low.x + LETTER_GAP) * self.scale;
            self.now = self.now + high[TIME] + PAUSE;
            self.letter_count += 1;
        }
        (Writing(strokes), left - LETTER_GAP * self.scale)
    }
}
