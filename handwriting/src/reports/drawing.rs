//! Writing as SVG, with the force as the line's width.

use maud::{Markup, PreEscaped, html};

use crate::corpus::Pressing;
use crate::templates::BOX;
use crate::writing::{FORCE, Point, TIME, Writing};

/// The number of points in one piece of line, which has one width and appears at once.
const PIECE: usize = 3;
/// The size of a drawing on the screen.
const PIXELS_PER_MM: f64 = 4.0;
const INK: &str = "#14213d";
/// A piece is hidden for as long as its own animation lasts, so a viewer that does not animate
/// shows the finished text.
const ANIMATION: &str = "@keyframes wait{from,to{opacity:0}}.ink polyline{animation-name:wait}";

/// Gives the `points` attribute of a polyline. In SVG, y is down.
fn coordinates<'a>(points: impl Iterator<Item = &'a Point>) -> String {
    Vec::from_iter(points.map(|point| format!("{:.2},{:.2}", point.x, -point.y))).join(" ")
}

fn ink(writing: &Writing, pressing: Pressing) -> Markup {
    let mut pieces = Vec::new();
    for stroke in &writing.0 {
        for start in (0..stroke.len()).step_by(PIECE) {
            pieces.push(&stroke[start..stroke.len().min(start + PIECE + 1)]);
        }
    }
    html! {
        g.ink stroke=(INK) {
            @for piece in pieces {
                @let width = 0.15 + 0.6 * pressing.as_newtons(piece[0][FORCE]);
                polyline points=(coordinates(piece[..1].iter().chain(piece)))
                    stroke-width=(format!("{width:.2}"))
                    style=(format!("animation-duration:{:.2}s", piece[0][TIME])) {}
            }
        }
    }
}

/// Gives an SVG file that shows the paper between two corners, in mm.
fn svg_file([left, bottom]: [f64; 2], [right, top]: [f64; 2], content: Markup) -> String {
    let width = right - left;
    let height = top - bottom;
    let view_box = format!("{left:.2} {:.2} {width:.2} {height:.2}", -top);
    let drawing = html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox=(view_box)
            width=((width * PIXELS_PER_MM).round()) height=((height * PIXELS_PER_MM).round())
            fill="none" stroke-linecap="round" stroke-linejoin="round"
            style="background:#fff" { (content) }
    };
    drawing.into_string()
}

/// Draws ink that appears at the speed at which it was written, under a title and over a note.
pub fn animated(writing: &Writing, title: &str, note: &str) -> String {
    let [low, high] = writing.bounds();
    let content = html! {
        title { (title) }
        style { (PreEscaped(ANIMATION)) }
        (ink(writing, Pressing::Newtons))
        text x=(format!("{:.2}", low.x)) y=(format!("{:.2}", 8.0 - low.y))
            fill="#666" font-size="2.6" font-family="sans-serif" { (note) }
    };

    // Leave a margin, and room for the note.
    let right = (high.x + 5.0).max(low.x + 1.35 * note.len() as f64);
    svg_file([low.x - 5.0, low.y - 11.0], [right, high.y + 5.0], content)
}

/// Draws one letter among its demonstrations, in the box that it was written in.
pub fn letter(written: &Writing, demonstrations: &[Writing], pressing: Pressing) -> String {
    let [low, high] = written.bounds();
    // A few lines have to be wider than a crowd of them to be seen.
    let width = if demonstrations.len() <= 3 { 0.4 } else { 0.15 };
    let lines = |count: usize, opacity: f64| {
        html! {
            g stroke="#e69f00" stroke-width=(width) opacity=(opacity) {
                @for stroke in demonstrations.iter().take(count).flat_map(|writing| &writing.0) {
                    @let points = stroke.iter().step_by(2).chain(stroke.last());
                    polyline points=(coordinates(points)) {}
                }
            }
        }
    };
    // A few demonstrations may lie wholly under the ink, so the first ones are drawn over it as
    // well.
    let content = html! { (lines(100, 0.6)) (ink(written, pressing)) (lines(3, 1.0)) };
    svg_file([low.x.min(0.0), low.y.min(0.0)], [high.x.max(BOX), high.y.max(BOX)], content)
}
