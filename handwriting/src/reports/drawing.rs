//! Writing as SVG, with the force as the line's width.

use maud::{Markup, PreEscaped, html};

use crate::templates::BOX;
use crate::{FORCE, Point, Pressing, TIME, Writing};

/// Points in one piece of line, which has one width and appears at once.
const PIECE: usize = 3;
const INK: &str = "#14213d";
/// A piece is hidden for as long as its own animation lasts, so a viewer that does not animate shows the finished text.
const ANIMATION: &str = "@keyframes wait{from,to{opacity:0}}.ink polyline{animation-name:wait}";

fn places<'a>(points: impl Iterator<Item = &'a Point>) -> String {
    Vec::from_iter(points.map(|point| format!("{:.2},{:.2}", point.x, -point.y))).join(" ")
}

fn ink(writing: &Writing, pressing: Pressing) -> Markup {
    let pieces = writing.0.iter().flat_map(|stroke| {
        (0..stroke.len()).step_by(PIECE).map(|at| &stroke[at..stroke.len().min(at + PIECE + 1)])
    });
    html! {
        g.ink stroke=(INK) {
            @for piece in pieces {
                polyline points=(places(piece[..1].iter().chain(piece)))
                    stroke-width=(format!("{:.2}", 0.15 + 0.6 * pressing.as_newtons(piece[0][FORCE])))
                    style=(format!("animation-duration:{:.2}s", piece[0][TIME])) {}
            }
        }
    }
}

fn file([low, high]: [[f64; 2]; 2], pixels: f64, content: Markup) -> String {
    let [width, height] = [0, 1].map(|axis| high[axis] - low[axis]);
    let drawing = html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox=(format!("{:.2} {:.2} {width:.2} {height:.2}", low[0], -high[1]))
            width=((width * pixels).round()) height=((height * pixels).round())
            fill="none" stroke-linecap="round" stroke-linejoin="round" style="background:#fff" { (content) }
    };
    drawing.into_string()
}

/// Ink that appears at the speed at which it was written, under a title and over a note.
pub fn animated(writing: &Writing, title: &str, note: &str) -> String {
    let [low, high] = writing.bounds();
    let content = html! {
        title { (title) }
        style { (PreEscaped(ANIMATION)) }
        (ink(writing, Pressing::Newtons))
        text x=(format!("{:.2}", low.x)) y=(format!("{:.2}", 8.0 - low.y)) fill="#666" font-size="2.6" font-family="sans-serif" { (note) }
    };
    file(
        [
            [low.x - 5.0, low.y - 11.0],
            [(high.x + 5.0).max(low.x + 1.35 * note.len() as f64), high.y + 5.0],
        ],
        4.0,
        content,
    )
}

/// One letter among its demonstrations, in the box that it was written in.
pub fn letter(written: &Writing, demonstrations: &[Writing], pressing: Pressing) -> String {
    let [low, high] = written.bounds();
    let lines = |count: usize, opacity: f64| {
        html! {
            g stroke="#e69f00" stroke-width="0.15" opacity=(opacity) {
                @for stroke in demonstrations.iter().take(count).flat_map(|it| &it.0) {
                    polyline points=(places(stroke.iter().step_by(2).chain(stroke.last()))) {}
                }
            }
        }
    };
    // A few demonstrations may lie wholly under the ink, so the first ones are drawn over it as well.
    let content = html! { (lines(100, 0.6)) (ink(written, pressing)) (lines(3, 1.0)) };
    file([[low.x.min(0.0), low.y.min(0.0)], [high.x.max(BOX), high.y.max(BOX)]], 4.0, content)
}
