//! Gathers rows into the strokes of one demonstration, and tells where the next one begins.

use crate::writing::{Point, Stroke, TIME};

/// A time that falls back by this much, to where its demonstration began, begins another, in s.
const RESTART: f64 = 0.25;

/// One demonstration, as far as it has been read.
#[derive(Default)]
pub struct Take<'a> {
    pub strokes: Vec<Stroke>,
    /// The label of the first stroke.
    first_label: &'a str,
    /// The label of the stroke in progress, or `None` in a lift.
    current_label: Option<&'a str>,
}

impl<'a> Take<'a> {
    /// Gives the time of the first point, if there is one.
    pub fn start_time(&self) -> Option<f64> {
        self.strokes.first().map(|stroke| stroke[0][TIME])
    }

    /// Tells whether this point begins the letter anew: it is in the first stroke again, after
    /// another or at the first time.
    pub fn ends_at(&self, point: &Point, label: Option<&str>) -> bool {
        let Some((start, last)) = self.start_time().zip(self.strokes.last()) else {
            return false;
        };
        let end = last[last.len() - 1][TIME];
        let is_restart = end - point[TIME] > RESTART && point[TIME] - start < (end - start) / 10.0;
        let is_return = !self.first_label.is_empty()
            && self.strokes.len() > 1
            && self.current_label.is_some_and(|current| current != self.first_label);
        label == Some(self.first_label) && (is_restart || is_return)
    }

    /// Adds a point with its stroke's `label`, which is `None` in a lift.
    pub fn add(&mut self, point: Point, label: Option<&'a str>) {
        let continues = self.current_label == label;
        self.current_label = label;
        let Some(label) = label else { return };
        if self.strokes.is_empty() {
            self.first_label = label;
        }
        match self.strokes.last_mut() {
            Some(stroke) if continues => stroke.push(point),
            _ => self.strokes.push(vec![point]),
        }
    }

    /// Makes time stand still wherever it runs backward.
    pub fn make_time_monotonic(&mut self) {
        let Some(mut latest) = self.start_time() else { return };
        for point in self.strokes.iter_mut().flatten() {
            latest = latest.max(point[TIME]);
            point[TIME] = latest;
        }
    }
}
