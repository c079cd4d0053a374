//! Each episode's own scores, and what they say about which episodes are worst.

use std::collections::BTreeMap;

use nalgebra::DMatrix;
use serde::Serialize;
use showhow_base::statistics::median;
use showhow_robot::trajectory;
use strum::IntoEnumIterator;

use super::Motion;
use super::smoothness::{
    dimensionless_jerk, envelope_distance, ldlj, peak, sparc, speed_peaks, without_noise,
};
use crate::metrics::Score;
use crate::statistics::deviation;
use crate::words::number;

/// The scores of one episode. One that does not exist for it is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EpisodeMetrics {
    /// Its number, or its label in a CSV file.
    pub episode: serde_json::Value,
    /// Its instruction.
    pub task: String,
    /// After any resampling.
    pub frames: usize,
    /// Frames over their rate, s.
    pub duration: f64,
    /// An episode that never moves has no smoothness.
    pub moves: bool,
    /// Whether its timestamps were irregular.
    pub resampled: bool,
    /// Spectral arc length.
    pub sparc: Option<f64>,
    /// Dimensionless jerk.
    pub dlj: Option<f64>,
    /// Its logarithm.
    pub ldlj: Option<f64>,
    /// How many peaks its speed has.
    pub speed_peaks: Option<usize>,
    /// From its smooth envelope, as a share of its path's radius.
    pub envelope_distance: Option<f64>,
    /// Of its frames.
    pub idle_share: f64,
    /// The mean second difference of its actions' position.
    pub jerkiness: Option<f64>,
    /// Its frames' mean share, in nats.
    pub mutual_information: Option<f64>,
    /// Of its actions' position, against the nearest states of other episodes.
    pub action_variance: Option<f64>,
}

/// The speed without a fast sensor's noise, which would count as peaks. `None` at a rate too low to hold any.
fn quiet_speed(motion: &Motion) -> Option<Vec<f64>> {
    match motion.states.position.nrows() {
        0 => without_noise(
            &DMatrix::from_row_slice(1, motion.speed.len(), &motion.speed),
            motion.rate,
        )
        .map(|it| it.data.into()),
        _ => without_noise(&motion.states.position, motion.rate)
            .map(|path| super::motion::steps(&path)),
    }
}

/// The scores that say something of an episode.
pub fn telling_scores() -> impl Iterator<Item = Score> {
    Score::iter().filter(|&score| score != Score::Random)
}

impl EpisodeMetrics {
    /// Those that need no other episode.
    pub(super) fn of(motion: &Motion) -> Self {
        let (speed, frames) = (&motion.speed, motion.states.frames());
        let jerks = motion
            .actions
            .as_ref()
            .map(|it| trajectory::jerkiness(&it.position))
            .filter(|it| !it.is_empty());
        Self {
            episode: motion.label.clone(),
            task: motion.task.clone(),
            frames,
            duration: frames as f64 / motion.rate,
            moves: peak(speed).is_some(),
            resampled: motion.resampled_from.is_some(),
            sparc: sparc(speed, motion.rate),
            dlj: dimensionless_jerk(speed),
            ldlj: ldlj(speed),
            speed_peaks: peak(speed)
                .and_then(|_| speed_peaks(quiet_speed(motion).as_ref().unwrap_or(speed))),
            envelope_distance: envelope_distance(&motion.states.position, &motion.grasps()),
            idle_share: motion.idle_frames().into_iter().filter(|&idle| idle).count() as f64
                / frames as f64,
            jerkiness: jerks.map(|it| showhow_base::statistics::mean(&it)),
            mutual_information: None,
            action_variance: None,
        }
    }

    /// Its number or label as text.
    pub fn label(&self) -> String {
        self.episode.as_str().map_or_else(|| self.episode.to_string(), Into::into)
    }

    /// One score, by name.
    pub fn score(&self, score: Score) -> Option<f64> {
        match score {
            Score::Sparc => self.sparc,
            Score::Ldlj => self.ldlj,
            Score::SpeedPeaks => self.speed_peaks.map(|peaks| peaks as f64),
            Score::EnvelopeDistance => self.envelope_distance,
            Score::MutualInformation => self.mutual_information,
            Score::ActionVariance => self.action_variance,
            Score::Jerkiness => self.jerkiness,
            Score::IdleShare => Some(self.idle_share),
            Score::Duration => Some(self.duration),
            Score::Random => None,
        }
    }
}

/// 1 where a higher score is worse, and -1 where it is better.
pub(super) fn worse(score: Score) -> f64 {
    if matches!(score, Score::Sparc | Score::Ldlj | Score::MutualInformation) { -1.0 } else { 1.0 }
}

/// The places of each task's episodes.
pub(super) fn by_task(episodes: &[EpisodeMetrics]) -> impl Iterator<Item = Vec<usize>> {
    let mut tasks = BTreeMap::<_, Vec<_>>::new();
    episodes
        .iter()
        .enumerate()
        .for_each(|(at, episode)| tasks.entry(&episode.task).or_default().push(at));
    tasks.into_values()
}

/// An episode that stands out for the worse.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outlier {
    /// Its number or label.
    pub episode: String,
    /// Its instruction.
    pub task: String,
    /// The score in which it stands out most, against its task's median.
    pub reason: String,
}

fn reason(score: Score, value: f64, usual: f64) -> String {
    match score {
        // These two are in the dataset's own unit, which a ratio does not need.
        Score::Jerkiness | Score::ActionVariance if usual > 0.0 => {
            format!("{score} {:.1} times the median", value / usual)
        }
        Score::Duration => {
            format!("{score} {} s, against a median of {} s", number(value), number(usual))
        }
        _ => format!("{score} {}, against a median of {}", number(value), number(usual)),
    }
}

/// Up to `count` episodes, by how many robust deviations their worst score lies from the median of their task.
pub(super) fn worst(episodes: &[EpisodeMetrics], count: usize) -> Vec<Outlier> {
    let mut faults: Vec<(f64, String)> =
        episodes
            .iter()
            .map(|it| {
                if it.moves {
                    (0.0, String::new())
                } else {
                    (f64::INFINITY, "it never moves".into())
                }
            })
            .collect();
    for (task, score) in
        by_task(episodes).flat_map(|task| telling_scores().map(move |score| (task.clone(), score)))
    {
        let (places, values): (Vec<_>, Vec<_>) =
            task.iter().filter_map(|&at| Some((at, episodes[at].score(score)?))).unzip();
        if values.len() < 2 {
            continue;
        }
        let usual = median(values.clone());
        // The median deviation is zero where most episodes agree exactly.
        let spread = (1.4826 * median(values.iter().map(|it| (it - usual).abs())))
            .max(deviation(&values) / 2.0);
        for (at, value) in places.into_iter().zip(values) {
            let excess = worse(score) * (value - usual) / spread;
            if excess > faults[at].0 {
                faults[at] = (excess, reason(score, value, usual));
            }
        }
    }
    let mut faults: Vec<_> =
        faults.into_iter().zip(episodes).filter(|((excess, _), _)| *excess > 0.0).collect();
    faults.sort_by(|((a, _), _), ((b, _), _)| b.total_cmp(a));
    faults
        .into_iter()
        .take(count)
        .map(|((_, reason), episode)| Outlier {
            episode: episode.label(),
            task: episode.task.clone(),
            reason,
        })
        .collect()
}
