//! Strokes on paper, and their resampling.

use nalgebra::Vector4;

/// x and y in mm, then [`FORCE`] and [`TIME`].
pub type Point = Vector4<f64>;
/// The place in a [`Point`] of the force, N, or of a pressure that is not calibrated.
pub const FORCE: usize = 2;
/// The place of the time, s.
pub const TIME: usize = 3;
/// Samples of generated writing, each second.
pub const RATE: f64 = 100.0;

/// At least one point, from pen down to pen up. Its times never fall.
pub type Stroke = Vec<Point>;

/// At least one stroke, on one clock. Between two, the pen is lifted.
#[derive(Clone, Debug, PartialEq)]
pub struct Writing(pub Vec<Stroke>);

pub(crate) fn step(pair: &[Point]) -> f64 {
    (pair[1].xy() - pair[0].xy()).norm()
}

pub(crate) fn length(points: &[Point]) -> f64 {
    points.windows(2).map(step).sum()
}

pub(crate) fn duration(points: &[Point]) -> f64 {
    points[points.len() - 1][TIME] - points[0][TIME]
}

/// `count` points from end to end, evenly spaced by a `measure` of each step.
pub(crate) fn resample(
    points: &[Point],
    count: usize,
    measure: impl Fn(&[Point]) -> f64,
) -> Stroke {
    let mut marks = vec![0.0];
    points.windows(2).for_each(|pair| marks.push(marks[marks.len() - 1] + measure(pair)));
    let point = |at: usize| {
        let mark = marks[marks.len() - 1] * at as f64 / (count - 1).max(1) as f64;
        match marks.partition_point(|&passed| passed < mark) {
            0 => points[0],
            next if next == marks.len() => points[next - 1],
            next => points[next - 1]
                .lerp(&points[next], (mark - marks[next - 1]) / (marks[next] - marks[next - 1])),
        }
    };
    (0..count).map(point).collect()
}

impl Writing {
    /// Those of all strokes.
    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.0.iter().flatten()
    }

    /// The path's length with its lifts, mm.
    pub fn path(&self) -> f64 {
        length(&self.0.concat())
    }

    /// The mean over its points, which are all in contact.
    pub fn force(&self) -> f64 {
        showhow_base::statistics::mean(self.points().map(|point| point[FORCE]))
    }

    /// From the first touch to the last, s.
    pub fn duration(&self) -> f64 {
        duration(&self.0.concat())
    }

    /// The time in the air before each stroke but the first.
    pub fn pauses(&self) -> impl Iterator<Item = f64> {
        self.0.windows(2).map(|pair| pair[1][0][TIME] - pair[0][pair[0].len() - 1][TIME])
    }

    /// Its lowest and its highest numbers.
    pub fn bounds(&self) -> [Point; 2] {
        self.points()
            .fold([self.0[0][0]; 2], |[low, high], point| [low.inf(point), high.sup(point)])
    }

    /// With each point changed.
    pub fn map(&self, change: impl Fn(Point) -> Point) -> Self {
        Self(
            self.0
                .iter()
                .map(|stroke| stroke.iter().map(|&point| change(point)).collect())
                .collect(),
        )
    }

    /// From time zero, with a point at each tick of `rate`. Strokes and pauses are rounded to whole ticks.
    pub fn at_rate(&self, rate: f64) -> Self {
        let (mut tick, mut pauses) = (0, self.pauses());
        let on_ticks = |stroke: &Stroke| {
            let mut points =
                resample(stroke, (duration(stroke) * rate).round() as usize + 1, duration);
            (tick..).zip(&mut points).for_each(|(tick, point)| point[TIME] = tick as f64 / rate);
            tick +=
                points.len() - 1 + ((pauses.next().unwrap_or(0.0) * rate).round() as usize).max(2);
            points
        };
        Self(self.0.iter().map(on_ticks).collect())
    }

    /// Writing at [`RATE`] with its lifts filled in as straight lines without force: each point, and whether it touches.
    pub fn with_lifts(&self) -> Vec<(Point, bool)> {
        let mut rows: Vec<(Point, bool)> = Vec::new();
        for stroke in &self.0 {
            if let Some(&(last, _)) = rows.last() {
                let ticks = ((stroke[0][TIME] - last[TIME]) * RATE).round() as usize;
                let line = (1..ticks).map(|tick| last.lerp(&stroke[0], tick as f64 / ticks as f64));
                rows.extend(
                    line.map(|point| (Point::new(point.x, point.y, 0.0, point[TIME]), false)),
                );
            }
            rows.extend(stroke.iter().map(|&point| (point, true)));
        }
        rows
    }
}
