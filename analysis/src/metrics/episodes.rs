//! Each episode's own scores.

use std::collections::BTreeMap;

use nalgebra::DMatrix;
use serde::Serialize;
use showhow_base::statistics::mean;
use showhow_robot::trajectory;

use super::motion::{Motion, steps};
use super::smoothness::{
    dimensionless_jerk, envelope_distance, ldlj, peak, sparc, speed_peaks, without_noise,
};
use super::table::Score;

/// The scores of one episode. One that does not exist for it is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EpisodeMetrics {
    /// The episode's number, or its label in a CSV file.
    pub episode: serde_json::Value,
    /// The episode's instruction.
    pub task: String,
    /// The number of frames, after any resampling.
    pub frames: usize,
    /// The number of frames over their rate, in seconds.
    pub duration: f64,
    /// Whether it moves at all. An episode that never moves has no smoothness.
    pub moves: bool,
    /// Whether its timestamps were irregular.
    pub resampled: bool,
    /// The spectral arc length.
    pub sparc: Option<f64>,
    /// The dimensionless jerk.
    pub dlj: Option<f64>,
    /// The log dimensionless jerk.
    pub ldlj: Option<f64>,
    /// The number of peaks in its speed.
    pub speed_peaks: Option<usize>,
    /// The distance from its smooth envelope, as a share of its path's radius.
    pub envelope_distance: Option<f64>,
    /// The share of its frames that are idle.
    pub idle_share: f64,
    /// The mean second difference of its actions' position.
    pub jerkiness: Option<f64>,
    /// Its frames' mean share of the mutual information between state and action, in nats.
    pub mutual_information: Option<f64>,
    /// The variance of its actions' position, against the nearest states of other episodes.
    pub action_variance: Option<f64>,
}

impl EpisodeMetrics {
    /// Computes the scores that need no other episode.
    pub(super) fn of(motion: &Motion) -> Self {
        let speed = &motion.speed;
        let frames = motion.states.frames();
        let idle_frames = motion.idle_frames().into_iter().filter(|&idle| idle).count();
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
            speed_peaks: denoised_speed_peaks(motion),
            envelope_distance: envelope_distance(&motion.states.position, &motion.grasps()),
            idle_share: idle_frames as f64 / frames as f64,
            jerkiness: mean_jerkiness(motion),
            mutual_information: None,
            action_variance: None,
        }
    }

    /// Gives the episode's number or label as text.
    pub fn label(&self) -> String {
        self.episode.as_str().map_or_else(|| self.episode.to_string(), Into::into)
    }

    /// Gives one score, by name.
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

fn mean_jerkiness(motion: &Motion) -> Option<f64> {
    let jerks = trajectory::jerkiness(&motion.actions.as_ref()?.position);
    (!jerks.is_empty()).then(|| mean(&jerks))
}

/// Counts the peaks of speed, apart from those that a fast sensor's noise makes.
fn denoised_speed_peaks(motion: &Motion) -> Option<usize> {
    peak(&motion.speed)?;
    let denoised = denoised_speed(motion);
    speed_peaks(denoised.as_ref().unwrap_or(&motion.speed))
}

/// Gives the speed without sensor noise, or `None` at a rate too low to hold any.
fn denoised_speed(motion: &Motion) -> Option<Vec<f64>> {
    if motion.has_path() {
        let path = without_noise(&motion.states.position, motion.rate)?;
        Some(steps(&path))
    } else {
        let speed = DMatrix::from_row_slice(1, motion.speed.len(), &motion.speed);
        Some(without_noise(&speed, motion.rate)?.data.into())
    }
}

/// Gives the indices of each task's episodes.
pub(super) fn by_task(episodes: &[EpisodeMetrics]) -> impl Iterator<Item = Vec<usize>> {
    let mut tasks = BTreeMap::<_, Vec<_>>::new();
    for (index, episode) in episodes.iter().enumerate() {
        tasks.entry(&episode.task).or_default().push(index);
    }
    tasks.into_values()
}
