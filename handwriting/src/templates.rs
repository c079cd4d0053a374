//! Our own shapes for the letters, the digits and a few marks, with their order of strokes.
//!
//! In `templates.txt`, a line is a character and its strokes, which `|` parts. A stroke goes through points `x,y` and
//! along arcs `(centre x, centre y, radius x, radius y, from degrees, to degrees)`.

use nalgebra::Vector2;

/// The side of the square that a letter is written in, mm, as in the data of Kenan et al.
pub const BOX: f64 = 37.59;
/// The heights of the descenders, the baseline, the small letters and the capitals, mm.
pub const LINES: [f64; 4] = [2.0, 9.0, 26.0, 33.0];

/// The corners of each stroke.
pub type Template = Vec<Vec<Vector2<f64>>>;

fn corners(part: &str) -> Vec<Vector2<f64>> {
    let numbers = part
        .trim_matches(['(', ')'])
        .split(',')
        .map(|it| it.parse().expect("the templates are sound"));
    match numbers.collect::<Vec<f64>>()[..] {
        [x, y, across, up, from, to] => {
            let steps = ((to - from).abs() / 6.0).ceil();
            let angles = (0..=steps as usize)
                .map(|at| (from + (to - from) * at as f64 / steps).to_radians());
            angles
                .map(|angle| Vector2::new(x + across * angle.cos(), y + up * angle.sin()))
                .collect()
        }
        ref point => vec![Vector2::from_column_slice(point)],
    }
}

/// Every character with its template, the capitals first and the small letters next.
pub fn all() -> impl Iterator<Item = (char, Template)> {
    include_str!("templates.txt").lines().map(|line| {
        let strokes = line[1..]
            .split('|')
            .map(|stroke| stroke.split_whitespace().flat_map(corners).collect());
        (line.as_bytes()[0].into(), strokes.collect())
    })
}
