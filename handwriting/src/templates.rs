//! Our own shapes for the letters, the digits and a few marks, with their order of strokes.
//!
//! In `templates.txt`, a line is a character and its strokes, which `|` parts. A stroke goes
//! through points `x,y` and along arcs `(centre x, centre y, radius x, radius y, from degrees, to
//! degrees)`.

use nalgebra::Vector2;

/// The side of the square that a letter is written in, in mm, as in the data of Kenan et al.
pub const BOX: f64 = 37.59;
/// The heights of the descenders, the baseline, the small letters and the capitals, in mm.
pub const LINES: [f64; 4] = [2.0, 9.0, 26.0, 33.0];

/// The corners of each stroke.
pub type Template = Vec<Vec<Vector2<f64>>>;

/// Gives every character with its template, the capitals first and the small letters next.
pub fn all() -> impl Iterator<Item = (char, Template)> {
    include_str!("templates.txt").lines().map(|line| {
        let character = char::from(line.as_bytes()[0]);
        let template = line[1..].split('|').map(parse_stroke).collect();
        (character, template)
    })
}

fn parse_stroke(stroke: &str) -> Vec<Vector2<f64>> {
    stroke.split_whitespace().flat_map(parse_corners).collect()
}

/// Gives the one corner of a point, or those along an arc, at most 6 degrees apart.
fn parse_corners(part: &str) -> Vec<Vector2<f64>> {
    let words = part.trim_matches(['(', ')']).split(',');
    let numbers: Vec<f64> =
        words.map(|word| word.parse().expect("the templates are sound")).collect();
    let [x, y, radius_x, radius_y, from, to] = numbers[..] else {
        return vec![Vector2::from_column_slice(&numbers)];
    };
    let steps = ((to - from).abs() / 6.0).ceil();
    let corner = |step: usize| {
        let angle = (from + (to - from) * step as f64 / steps).to_radians();
        Vector2::new(x + radius_x * angle.cos(), y + radius_y * angle.sin())
    };
    (0..=steps as usize).map(corner).collect()
}
