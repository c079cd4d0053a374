//! The folder into which a training is saved, and from which it resumes.

use std::path::Path;

use burn::tensor::Device;
use showhow_base::durable::{self, FolderLock};
use showhow_dataset::DatasetError;

use super::config::{CONFIG_FILE, Config};
use super::progress::{Measurement, Progress};
use super::weights_file;
use crate::error::Result;
use crate::optimiser::OptimiserState;
use crate::trainer::Trainer;

/// The file of the latest EMA weights.
pub const WEIGHTS_FILE: &str = "weights.safetensors";
/// The file of the optimiser's state.
const TRAINING_FILE: &str = "training.safetensors";
/// The prefix of each set of weights in that file.
const PREFIXES: OptimiserState<&str> = OptimiserState {
    weights: "weights.",
    ema: "average.",
    first_moment: "first_moment.",
    second_moment: "second_moment.",
};

/// Gives the name of the file of a checkpoint that is kept from before the end.
pub fn earlier_weights_file(step: usize) -> String {
    format!("weights-{step}.safetensors")
}

/// Tells whether `folder` holds the weights of a training's last step.
pub fn is_finished(folder: &Path) -> bool {
    let Ok(config) = Config::read(folder) else { return false };
    weights_file::read_step(&folder.join(WEIGHTS_FILE)) == Some(config.settings.steps())
}

/// A checkpoint folder that this process has locked for one training.
pub struct CheckpointFolder<'a> {
    path: &'a Path,
    _lock: FolderLock,
}

impl<'a> CheckpointFolder<'a> {
    /// Takes the folder, which must be new or hold the same training.
    pub fn claim(path: &'a Path, config: &Config) -> Result<Self> {
        let lock = FolderLock::claim(path, CONFIG_FILE)?;
        if !path.join(CONFIG_FILE).exists() {
            durable::write_json(&path.join(CONFIG_FILE), config)?;
        } else if let Some(difference) = Config::read(path)?.difference(config) {
            let cause = format!(
                "holds a checkpoint trained with {difference}, which stays as it is; choose \
                 another folder"
            );
            return Err(DatasetError::unsuitable(path, cause).into());
        }
        Ok(Self { path, _lock: lock })
    }

    /// Brings `trainer` to the saved step, and gives the measurements so far. Gives `None` if no
    /// training is saved here.
    pub fn resume(
        &self,
        trainer: &mut Trainer,
        device: &Device,
    ) -> Result<Option<Vec<Measurement>>> {
        let path = self.path.join(TRAINING_FILE);
        if !path.exists() {
            return Ok(None);
        }
        let layout = &trainer.network().layout;
        let (sets, progress) = weights_file::read(&path, layout, PREFIXES.into_array(), device)?;
        trainer.restore(OptimiserState::from_array(sets), progress.step);
        Ok(Some(progress.history))
    }

    /// Tells whether the folder has weights that a policy can load.
    pub fn has_weights(&self) -> bool {
        self.path.join(WEIGHTS_FILE).exists()
    }

    /// Saves the EMA weights, and the state from which training resumes.
    pub fn save(&self, trainer: &Trainer, history: &[Measurement]) -> Result<()> {
        // The weights go first, so that a finished training state always has them beside it.
        self.write_ema(WEIGHTS_FILE, trainer, history)?;

        let path = self.path.join(TRAINING_FILE);
        let sets = trainer.state().as_ref().into_array();
        let sets = Vec::from_iter(PREFIXES.into_array().into_iter().zip(sets));
        let layout = &trainer.network().layout;
        Ok(weights_file::write(&path, layout, &sets, &progress(trainer, history))?)
    }

    /// Keeps the EMA weights of this step in a file of their own.
    pub fn keep_step(&self, trainer: &Trainer, history: &[Measurement]) -> Result<()> {
        self.write_ema(&earlier_weights_file(trainer.steps_taken()), trainer, history)
    }

    fn write_ema(&self, file: &str, trainer: &Trainer, history: &[Measurement]) -> Result<()> {
        let path = self.path.join(file);
        let layout = &trainer.network().layout;
        Ok(weights_file::write(&path, layout, &[("", trainer.ema())], &progress(trainer, history))?)
    }
}

fn progress(trainer: &Trainer, history: &[Measurement]) -> Progress {
    Progress { step: trainer.steps_taken(), history: history.to_vec() }
}
