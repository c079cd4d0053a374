//! Sets text in lines on a sheet.

use showhow_base::Seed;

use crate::templates::BOX;
use crate::{Alphabet, HandwritingError, Point, RATE, Result, TIME, Writing};

/// At full size, between the ink of two letters and between two words, mm.
const GAPS: [f64; 2] = [4.5, 16.0];
/// The time from one letter to the next, s. The demonstrations are of single letters, so this is an assumption.
const PAUSE: f64 = 0.5;
const MOST_CHARACTERS: usize = 2000;

/// `text` on a sheet of this width and height, whose lower left corner is the origin. Lines break between words.
/// Letters are `scale` times their learned size, take their learned time, and are varied by `vary`. Forces are in newtons.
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
    } else if let Some(unknown) =
        text.chars().find(|it| !it.is_whitespace() && !alphabet.letters.contains_key(it))
    {
        return refuse(format!("{unknown:?} cannot be written: the alphabet has no model of it"));
    }
    let (mut strokes, mut count, mut now, mut lines) = (Vec::new(), 0, 0.0, 0.0);
    for line in text.trim().lines() {
        let mut left = 0.0;
        lines += 1.0;
        for word in line.split_whitespace() {
            let (mut letters, mut end) = (Vec::new(), 0.0);
            for character in word.chars() {
                let letter = alphabet.letters[&character].vary(vary, seed.at(count));
                let force = |value| alphabet.pressing.as_newtons(value);
                let [low, high] = letter.bounds();
                letters.push(letter.map(|it| {
                    Point::new(
                        (it.x - low.x) * scale + end,
                        it.y * scale,
                        force(it.z),
                        it[TIME] + now,
                    )
                }));
                (end, now, count) =
                    (end + (high.x - low.x + GAPS[0]) * scale, now + high[TIME] + PAUSE, count + 1);
            }
            end -= GAPS[0] * scale;
            if end > width {
                return refuse(format!("`{word}` is wider than the paper; lower the scale"));
            } else if left + end > width {
                (left, lines) = (0.0, lines + 1.0);
            }
            let corner = Point::new(left, height - lines * BOX * scale, 0.0, 0.0);
            strokes.extend(letters.iter().flat_map(|letter| letter.map(|point| point + corner).0));
            left += end + GAPS[1] * scale;
        }
    }
    match strokes.is_empty() {
        true => refuse("the text holds no letter".into()),
        false if lines * BOX * scale > height => refuse(format!(
            "the text needs {lines} lines, and the paper holds {}; lower the scale",
            (height / BOX / scale).floor()
        )),
        false => Ok(Writing(strokes).at_rate(RATE)),
    }
}
