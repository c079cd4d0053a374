//! An episode as the metrics see it, whatever file it came from.

use nalgebra::DMatrix;

/// Timestamps within this share of a period of an even grid count as regular.
const TIMING_TOLERANCE: f64 = 0.02;
/// Resampling makes an episode at most this many times longer.
const MOST_GROWTH: f64 = 20.0;

/// A state or an action. Each part has a column for each frame, and no rows if it is absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Parts {
    /// The tool's position, or the joints of a joint-space dataset.
    pub position: DMatrix<f64>,
    /// A rotation vector, or a rotation matrix over √2: near each other, the distance of two is
    /// their angle.
    pub rotation: DMatrix<f64>,
    /// The gripper's opening, or its command.
    pub gripper: DMatrix<f64>,
}

impl Parts {
    /// Makes parts that hold a path alone.
    pub fn of_path(position: DMatrix<f64>) -> Self {
        let absent = DMatrix::zeros(0, position.ncols());
        Self { position, rotation: absent.clone(), gripper: absent }
    }

    pub(super) fn frames(&self) -> usize {
        self.position.ncols()
    }

    /// Resamples at other times. The gripper holds its value between samples.
    pub(super) fn resampled(&self, times: &[f64], new_times: &[f64]) -> Self {
        let latest_sample = |time: &f64| times.partition_point(|old| old <= time).max(1) - 1;
        let held = Vec::from_iter(new_times.iter().map(latest_sample));
        Self {
            position: resample(&self.position, times, new_times),
            rotation: resample(&self.rotation, times, new_times),
            gripper: self.gripper.select_columns(&held),
        }
    }
}

/// One episode, evenly sampled.
#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    /// The episode's number in its dataset, or its label in a CSV file.
    pub label: serde_json::Value,
    /// The episode's instruction. Episodes are ranked among those of their own task.
    pub task: String,
    /// The frame rate, in Hz.
    pub rate: f64,
    /// The speed of the position.
    pub speed: Vec<f64>,
    /// The states, which have no rows where only a speed is known.
    pub states: Parts,
    /// The actions as they are stored.
    pub actions: Option<Parts>,
    /// The offset from each state to its target, where the actions' meaning is known.
    pub offsets: Option<Parts>,
    /// If its timestamps were irregular, the frame that is now nearest to each stored one.
    pub resampled_from: Option<Vec<usize>>,
}

/// Gives the length of each step from a column to the next.
pub(super) fn steps(signal: &DMatrix<f64>) -> Vec<f64> {
    (1..signal.ncols())
        .map(|frame| signal.column(frame).metric_distance(&signal.column(frame - 1)))
        .collect()
}

/// Gives the speed along a path that is sampled at `rate`.
fn path_speed(path: &DMatrix<f64>, rate: f64) -> Vec<f64> {
    steps(path).into_iter().map(|step| step * rate).collect()
}

/// Gives the indices of `episodes` in an order that depends only on their content.
pub(super) fn canonical_order(episodes: &[&Motion]) -> Vec<usize> {
    let travel = Vec::from_iter(episodes.iter().map(|episode| episode.speed.iter().sum::<f64>()));
    let key = |index: usize| {
        let states = &episodes[index].states;
        (states.frames(), travel[index], states.position.as_slice())
    };
    let mut indices = Vec::from_iter(0..episodes.len());
    indices.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).expect("motions are finite"));
    indices
}

impl Motion {
    /// Makes an episode from states that are sampled at `rate`, and nothing else.
    pub fn new(label: impl Into<serde_json::Value>, rate: f64, states: Parts) -> Self {
        let speed = path_speed(&states.position, rate);
        Self {
            label: label.into(),
            task: String::new(),
            rate,
            speed,
            states,
            actions: None,
            offsets: None,
            resampled_from: None,
        }
    }

    /// Tells whether the episode has positions, and not only a speed.
    pub(super) fn has_path(&self) -> bool {
        self.states.position.nrows() > 0
    }

    /// Gives the episode as it is if its frames were at these times. Irregular ones are resampled
    /// at their median interval. An error gives the frame at fault, and the cause.
    pub fn timed(self, times: &[f64]) -> Result<Self, (usize, String)> {
        // The time has to rise.
        let mut intervals = Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0]));
        if let Some(frame) = intervals.iter().position(|&interval| interval < 1e-9) {
            let cause =
                format!("the time does not rise from {} to {}", times[frame], times[frame + 1]);
            return Err((frame + 1, cause));
        }
        if intervals.is_empty() {
            return Ok(self);
        }

        // Regular times only set the rate.
        let count = intervals.len();
        let start = times[0];
        let span = times[count] - start;
        let period = span / count as f64;
        let is_on_grid = |(frame, time): (usize, &f64)| {
            (time - start - frame as f64 * period).abs() <= TIMING_TOLERANCE * period
        };
        if times.iter().enumerate().all(is_on_grid) {
            // Snap to the nominal rate or a whole one, since rounded timestamps would otherwise
            // move the edge of SPARC's band by a bin.
            let candidates = [self.rate, period.recip().round()];
            let rate = candidates.into_iter().find(|rate| (rate * period - 1.0).abs() < 1e-5);
            return Ok(self.at_rate(rate.unwrap_or(period.recip())));
        }

        // Irregular times are resampled, unless one gap would make most of the frames.
        let longest =
            (0..count).max_by(|&a, &b| intervals[a].total_cmp(&intervals[b])).unwrap_or(0);
        let (_, median_interval, _) = intervals.select_nth_unstable_by(count / 2, f64::total_cmp);
        let new_count = (span / *median_interval).round().max(1.0);
        if new_count > MOST_GROWTH * count as f64 {
            let cause = "the gap in time before it dwarfs the rest; split the episode there";
            return Err((longest + 1, cause.into()));
        }
        Ok(self.resampled_evenly(times, new_count))
    }

    /// Resamples frames that were at `times`, so that their span has this many equal intervals.
    fn resampled_evenly(self, times: &[f64], intervals: f64) -> Self {
        let start = times[0];
        let span = times[times.len() - 1] - start;
        let new_times = evenly(start, span, intervals as usize + 1);
        let resampled = |parts: &Parts| parts.resampled(times, &new_times);

        // A path's speed follows from the new rate, but a speed alone has to be resampled.
        let speed = if self.has_path() {
            Vec::new()
        } else {
            let speed = DMatrix::from_row_slice(1, times.len(), &self.speed);
            resample(&speed, times, &new_times).data.into()
        };
        let nearest_frame = |time: &f64| ((time - start) / span * intervals).round() as usize;
        let motion = Self {
            speed,
            states: resampled(&self.states),
            actions: self.actions.as_ref().map(resampled),
            offsets: self.offsets.as_ref().map(resampled),
            resampled_from: Some(times.iter().map(nearest_frame).collect()),
            ..self
        };
        motion.at_rate(intervals / span)
    }

    fn at_rate(mut self, rate: f64) -> Self {
        self.rate = rate;
        if self.has_path() {
            self.speed = path_speed(&self.states.position, rate);
        }
        self
    }

    /// Gives the episode as if it had taken `frames` frames: its states, and in place of its
    /// actions the offsets that this pace needs.
    pub(super) fn retimed(&self, frames: usize) -> Self {
        let own_frames = self.states.frames();
        let times = evenly(0.0, 1.0, own_frames);
        let new_times = evenly(0.0, 1.0, frames);
        let actions = self.offsets.as_ref().map(|offsets| {
            let pace = (own_frames - 1) as f64 / (frames - 1) as f64;
            let mut offsets = offsets.resampled(&times, &new_times);
            offsets.position *= pace;
            offsets.rotation *= pace;
            offsets
        });
        let states = self.states.resampled(&times, &new_times);
        Self { actions, ..Self::new(self.label.clone(), self.rate, states) }
    }
}

/// Gives `count` evenly spaced times from `start` to `start + span`.
fn evenly(start: f64, span: f64, count: usize) -> Vec<f64> {
    (0..count).map(|at| start + span * at as f64 / (count - 1).max(1) as f64).collect()
}

/// Resamples by cubic Hermite interpolation, with each slope from the parabola through three
/// samples. Straight lines would put corners into the speed, which the smoothness metrics would
/// count.
fn resample(signal: &DMatrix<f64>, times: &[f64], new_times: &[f64]) -> DMatrix<f64> {
    let last = times.len() - 1;
    let secant = |row: usize, at: usize| {
        (signal[(row, at + 1)] - signal[(row, at)]) / (times[at + 1] - times[at])
    };
    let slope = |row: usize, at: usize| {
        if at == 0 || at == last {
            return secant(row, at.min(last - 1));
        }
        let before = times[at] - times[at - 1];
        let after = times[at + 1] - times[at];
        (secant(row, at - 1) * after + secant(row, at) * before) / (before + after)
    };
    DMatrix::from_fn(signal.nrows(), new_times.len(), |row, column| {
        if last == 0 {
            return signal[(row, 0)];
        }
        // Follow the chord between the two samples around the time, bent towards their slopes.
        let at = times.partition_point(|&time| time <= new_times[column]).clamp(1, last) - 1;
        let elapsed = new_times[column] - times[at];
        let chord = secant(row, at);
        let share = elapsed / (times[at + 1] - times[at]);
        let bend = (1.0 - share)
            * ((slope(row, at) - chord) * (1.0 - share) - (slope(row, at + 1) - chord) * share);
        signal[(row, at)] + elapsed * (chord + bend)
    })
}
