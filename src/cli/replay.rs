//! `showhow replay`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use showhow::dataset::Dataset;
use showhow::scenarios::ReplayMethod;
use showhow::teach::replay::Replay;
use showhow::teach::{Collection, replay_dataset};

use super::collect::CameraFlags;
use super::robot::RobotFlags;
use super::{Output, choice, count, stored_scenario};

#[derive(clap::Args)]
pub struct Arguments {
    /// A kinesthetic or mouse dataset
    dataset: PathBuf,
    /// How the recordings become actions
    #[arg(long, value_parser = choice::<ReplayMethod>(), default_value_t)]
    method: ReplayMethod,
    /// The new dataset's folder. It gets the replays that succeed
    #[arg(long)]
    out: PathBuf,
    #[command(flatten)]
    robot: RobotFlags,
    /// For `compensated`: the share of the first pass's error that is added
    #[arg(long, default_value_t = Replay::from(ReplayMethod::Compensated).lambda)]
    lambda: f64,
    /// For `iterative`: the most passes
    #[arg(long, value_parser = count(50), default_value_t = Replay::from(ReplayMethod::Iterative).max_passes)]
    max_passes: usize,
    /// For `iterative`: the force that bounds its correction, in newtons
    #[arg(long, default_value_t = Replay::from(ReplayMethod::Iterative).force_limit)]
    force_limit: f64,
    #[command(flatten)]
    cameras: CameraFlags,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        ensure!((0.0..=5.0).contains(&self.lambda), "--lambda must be from 0 to 5");
        ensure!((1.0..=70.0).contains(&self.force_limit), "--force-limit must be from 1 to 70");
        let inner = self.dataset.join(Collection::RECORDINGS);
        let recordings = Dataset::open(if inner.exists() { &inner } else { &self.dataset })?;
        let backend = self.robot.connect(stored_scenario(&recordings)?, false)?;
        let replay = Replay {
            method: self.method,
            lambda: self.lambda,
            max_passes: self.max_passes,
            force_limit: self.force_limit,
        };
        let summary = replay_dataset(
            &*backend,
            &recordings,
            &replay,
            self.cameras.filming(&self.robot)?,
            &self.out,
            &self.robot.bar("replay", recordings.episode_count()),
        )?;
        Ok(super::collect::describe(&summary, &self.out))
    }
}
