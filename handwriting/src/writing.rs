//! Strokes on paper, and their resampling.

use nalgebra::Vector4;
use showhow_base::statistics::mean;

/// A sample of the pen, with x and y in mm, then [`FORCE`] and [`TIME`].
pub type Point = Vector4<f64>;
/// The index in a [`Point`] of the force, in N, or of a pressure that is not calibrated.
pub const FORCE: usize = 2;
/// The index in a [`Point`] of the time, in s.
pub const TIME: usize = 3;
/// The sampling rate of generated writing, in Hz.
pub const RATE: f64 = 100.0;

/// At least one point, from pen down to pen up. Its times never fall.
pub type Stroke = Vec<Point>;

/// At least one stroke, on one clock. Between two, the pen is lifted.
#[derive(Clone, Debug, PartialEq)]
pub struct Writing(pub Vec<Stroke>);

/// Gives the distance on the paper between a pair of points, in mm.
pub(crate) fn step(pair: &[Point]) -> f64 {
    (pair[1].xy() - pair[0].xy()).norm()
}

/// Gives the length of the path through the points, in mm.
pub(crate) fn length(points: &[Point]) -> f64 {
    points.windows(2).map(step).sum()
}

/// Gives the time from the first point to the last.
pub(crate) fn duration(points: &[Point]) -> f64 {
    points[points.len() - 1][TIME] - points[0][TIME]
}

/// Gives `count` points from end to end, evenly spaced by a `measure` of each step.
pub(crate) fn resample(
    points: &[Point],
    count: usize,
    measure: impl Fn(&[Point]) -> f64,
) -> Stroke {
    // Mark each point with the measure up to it.
    let mut marks = vec![0.0];
    let mut total = 0.0;
    for pair in points.windows(2) {
        total += measure(pair);
        marks.push(total);
    }

    // Interpolate at even marks.
    let point = |index: usize| {
        let mark = total * index as f64 / (count - 1).max(1) as f64;
        match marks.partition_point(|&passed| passed < mark) {
            0 => points[0],
            next if next == marks.len() => points[next - 1],
            next => {
                let share = (mark - marks[next - 1]) / (marks[next] - marks[next - 1]);
                points[next - 1].lerp(&points[next], share)
            }
        }
    };
    (0..count).map(point).collect()
}

impl Writing {
    /// Gives the points of all strokes.
    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.0.iter().flatten()
    }

    /// Gives the path's length with its lifts, in mm.
    pub fn path(&self) -> f64 {
        length(&self.0.concat())
    }

    /// Gives the mean force over its points, which are all in contact.
    pub fn force(&self) -> f64 {
        mean(self.points().map(|point| point[FORCE]))
    }

    /// Gives the time from the first touch to the last, in s.
    pub fn duration(&self) -> f64 {
        duration(&self.0.concat())
    }

    /// Gives the time in the air before each stroke but the first.
    pub fn pauses(&self) -> impl Iterator<Item = f64> {
        self.0.windows(2).map(|pair| pair[1][0][TIME] - pair[0][pair[0].len() - 1][TIME])
    }

    /// Gives the lowest and the highest value of each of the points' numbers.
    pub fn bounds(&self) -> [Point; 2] {
        let first = self.0[0][0];
        self.points().fold([first; 2], |[low, high], point| [low.inf(point), high.sup(point)])
    }

    /// Gives a copy with each point changed.
    pub fn map(&self, change: impl Fn(Point) -> Point) -> Self {
        let changed = |stroke: &Stroke| stroke.iter().map(|&point| change(point)).collect();
        Self(self.0.iter().map(changed).collect())
    }

    /// Resamples from time zero, with a point at each tick of `rate`. Strokes and pauses are
    /// rounded to whole ticks.
    pub fn at_rate(&self, rate: f64) -> Self {
        let ticks_in = |seconds: f64| (seconds * rate).round() as usize;
        let mut pauses = self.pauses();
        let mut first_tick = 0;
        let mut strokes = Vec::with_capacity(self.0.len());
        for stroke in &self.0 {
            let mut points = resample(stroke, ticks_in(duration(stroke)) + 1, duration);
            for (tick, point) in (first_tick..).zip(&mut points) {
                point[TIME] = tick as f64 / rate;
            }

            // A pause of at least two ticks leaves one sample in the air.
            let pause = ticks_in(pauses.next().unwrap_or(0.0)).max(2);
            first_tick += points.len() - 1 + pause;
            strokes.push(points);
        }
        Self(strokes)
    }

    /// Gives each point of writing at [`RATE`], and whether it touches. The lifts are filled in as
    /// straight lines without force.
    pub fn with_lifts(&self) -> Vec<(Point, bool)> {
        let mut rows: Vec<(Point, bool)> = Vec::new();
        for stroke in &self.0 {
            if let Some(&(last, _)) = rows.last() {
                let ticks = ((stroke[0][TIME] - last[TIME]) * RATE).round() as usize;
                for tick in 1..ticks {
                    let mut point = last.lerp(&stroke[0], tick as f64 / ticks as f64);
                    point[FORCE] = 0.0;
                    rows.push((point, false));
                }
            }
            rows.extend(stroke.iter().map(|&point| (point, true)));
        }
        rows
    }
}
