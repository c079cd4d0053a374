//! An episode as the metrics see it, whatever file it came from.

use nalgebra::DMatrix;

/// Timestamps within this share of a period of an even grid count as regular.
const TIMING_TOLERANCE: f64 = 0.02;
/// Resampling makes an episode at most this many times longer.
const MOST_GROWTH: f64 = 20.0;

/// A state or an action. Each part has a column for each frame, and no rows if it is absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Parts {
    /// Of the tool, or the joints of a joint-space dataset.
    pub position: DMatrix<f64>,
    /// A rotation vector, or a rotation matrix over √2: near each other, the distance of two is their angle.
    pub rotation: DMatrix<f64>,
    /// The gripper's.
    pub gripper: DMatrix<f64>,
}

impl Parts {
    /// A path alone.
    pub fn of_path(position: DMatrix<f64>) -> Self {
        let absent = DMatrix::zeros(0, position.ncols());
        Self { position, rotation: absent.clone(), gripper: absent }
    }

    pub(super) fn each(&self) -> [&DMatrix<f64>; 3] {
        [&self.position, &self.rotation, &self.gripper]
    }

    pub(super) fn frames(&self) -> usize {
        self.position.ncols()
    }

    /// At other times. The gripper holds its value between samples.
    pub(super) fn resampled(&self, times: &[f64], new_times: &[f64]) -> Self {
        let held = new_times.iter().map(|time| times.partition_point(|it| it <= time).max(1) - 1);
        Self {
            position: resample(&self.position, times, new_times),
            rotation: resample(&self.rotation, times, new_times),
            gripper: self.gripper.select_columns(&held.collect::<Vec<_>>()),
        }
    }
}

/// One episode, evenly sampled.
#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    /// Its number in its dataset, or its label in a CSV file.
    pub label: serde_json::Value,
    /// Episodes are ranked among those of their own task.
    pub task: String,
    /// Frames each second.
    pub rate: f64,
    /// Of the position.
    pub speed: Vec<f64>,
    /// With no rows where only a speed is known.
    pub states: Parts,
    /// As they are stored.
    pub actions: Option<Parts>,
    /// From each state to its target, where the actions' meaning is known.
    pub offsets: Option<Parts>,
    /// If its timestamps were irregular, the frame that is now nearest to each stored one.
    pub resampled_from: Option<Vec<usize>>,
}

/// The length of each step from a column to the next.
pub(super) fn steps(signal: &DMatrix<f64>) -> Vec<f64> {
    (1..signal.ncols())
        .map(|frame| signal.column(frame).metric_distance(&signal.column(frame - 1)))
        .collect()
}

impl Motion {
    /// From states that are sampled at `rate`, and nothing else.
    pub fn new(label: impl Into<serde_json::Value>, rate: f64, states: Parts) -> Self {
        let speed = steps(&states.position).into_iter().map(|step| step * rate).collect();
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

    /// The same, given that its frames were at these times. Irregular ones are resampled at their median interval.
    /// An error gives the frame at fault.
    pub fn timed(self, times: &[f64]) -> Result<Self, (usize, String)> {
        let mut intervals: Vec<f64> = times.windows(2).map(|it| it[1] - it[0]).collect();
        if let Some(frame) = intervals.iter().position(|&interval| interval < 1e-9) {
            return Err((
                frame + 1,
                format!("the time does not rise from {} to {}", times[frame], times[frame + 1]),
            ));
        } else if intervals.is_empty() {
            return Ok(self);
        }
        let (count, start, span) = (intervals.len(), times[0], times[intervals.len()] - times[0]);
        let period = span / count as f64;
        let is_even = |(frame, time): (usize, &f64)| {
            (time - start - frame as f64 * period).abs() <= TIMING_TOLERANCE * period
        };
        if times.iter().enumerate().all(is_even) {
            // Rounded timestamps would otherwise move the edge of SPARC's band by a bin.
            let rate = [self.rate, period.recip().round()]
                .into_iter()
                .find(|rate| (rate * period - 1.0).abs() < 1e-5);
            return Ok(self.at_rate(rate.unwrap_or(period.recip())));
        }
        let longest =
            (0..count).max_by(|&a, &b| intervals[a].total_cmp(&intervals[b])).unwrap_or(0);
        let new_count = (span / *intervals.select_nth_unstable_by(count / 2, f64::total_cmp).1)
            .round()
            .max(1.0);
        if new_count > MOST_GROWTH * count as f64 {
            return Err((
                longest + 1,
                "the gap in time before it dwarfs the rest; split the episode there".into(),
            ));
        }
        let new_times = evenly(start, span, new_count as usize + 1);
        let [actions, offsets] = [&self.actions, &self.offsets]
            .map(|it| it.as_ref().map(|it| it.resampled(times, &new_times)));
        let speed = match self.states.position.nrows() {
            0 => resample(&DMatrix::from_row_slice(1, times.len(), &self.speed), times, &new_times)
                .data
                .into(),
            _ => Vec::new(),
        };
        let states = self.states.resampled(times, &new_times);
        let resampled_from = Some(
            times.iter().map(|time| ((time - start) / span * new_count).round() as usize).collect(),
        );
        Ok(Self { speed, states, actions, offsets, resampled_from, ..self }
            .at_rate(new_count / span))
    }

    fn at_rate(self, rate: f64) -> Self {
        let from_path =
            || steps(&self.states.position).into_iter().map(|step| step * rate).collect();
        Self {
            speed: if self.states.position.nrows() > 0 { from_path() } else { self.speed.clone() },
            rate,
            ..self
        }
    }

    /// As if it had taken `frames` frames: its states, and in place of its actions the offsets that this pace needs.
    pub(super) fn retimed(&self, frames: usize) -> Self {
        let own = self.states.frames();
        let (times, new_times) = (evenly(0.0, 1.0, own), evenly(0.0, 1.0, frames));
        let actions = self.offsets.as_ref().map(|offsets| {
            let (offsets, pace) =
                (offsets.resampled(&times, &new_times), (own - 1) as f64 / (frames - 1) as f64);
            Parts {
                position: offsets.position * pace,
                rotation: offsets.rotation * pace,
                ..offsets
            }
        });
        Self {
            actions,
            ..Self::new(self.label.clone(), self.rate, self.states.resampled(&times, &new_times))
        }
    }
}

fn evenly(start: f64, span: f64, count: usize) -> Vec<f64> {
    (0..count).map(|at| start + span * at as f64 / (count - 1).max(1) as f64).collect()
}

/// Cubic Hermite interpolation, with each slope from the parabola through three samples. Straight lines would put
/// corners into the speed, which the smoothness metrics would count.
fn resample(signal: &DMatrix<f64>, times: &[f64], new_times: &[f64]) -> DMatrix<f64> {
    let last = times.len() - 1;
    let secant = |row: usize, at: usize| {
        (signal[(row, at + 1)] - signal[(row, at)]) / (times[at + 1] - times[at])
    };
    let slope = |row: usize, at: usize| {
        if at == 0 || at == last {
            return secant(row, at.min(last - 1));
        }
        let (before, after) = (times[at] - times[at - 1], times[at + 1] - times[at]);
        (secant(row, at - 1) * after + secant(row, at) * before) / (before + after)
    };
    DMatrix::from_fn(signal.nrows(), new_times.len(), |row, column| {
        if last == 0 {
            return signal[(row, 0)];
        }
        let at = times.partition_point(|&time| time <= new_times[column]).clamp(1, last) - 1;
        let (elapsed, chord) = (new_times[column] - times[at], secant(row, at));
        let share = elapsed / (times[at + 1] - times[at]);
        let bend = (1.0 - share)
            * ((slope(row, at) - chord) * (1.0 - share) - (slope(row, at + 1) - chord) * share);
        signal[(row, at)] + elapsed * (chord + bend)
    })
}
