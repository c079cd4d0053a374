//! A trained policy, ready to act.

use std::path::Path;

use showhow_dataset::{DatasetError, Episode, Image};
use showhow_teach::{Chunk, ObservationWindow, Policy, PolicySpec, TeachError};

use crate::checkpoint::{Config, WEIGHTS_FILE, earlier_weights_file, weights_file};
use crate::crop::Crop;
use crate::device::Device;
use crate::error::PolicyError;
use crate::fingerprint::fingerprint;
use crate::networks::{Network, Observed};
use crate::weights::Weights;

/// A policy with its EMA weights.
pub struct TrainedPolicy {
    pub(crate) config: Config,
    pub(crate) network: Network,
    pub(crate) weights: Weights,
    steps: usize,
}

impl TrainedPolicy {
    /// Reads the latest checkpoint in `folder`.
    pub fn load(folder: &Path, device: Device) -> Result<Self, PolicyError> {
        Self::load_step(folder, None, device)
    }

    /// Reads the checkpoint that was kept at `step`, or the latest.
    pub fn load_step(
        folder: &Path,
        step: Option<usize>,
        device: Device,
    ) -> Result<Self, PolicyError> {
        let config = Config::read(folder)?;
        let network = config.network();

        // Find the file of that step.
        let kept = config.settings.checkpoint_steps();
        if let Some(step) = step
            && !kept.contains(&step)
        {
            let cause = format!("keeps no checkpoint at step {step}, only at {kept:?}");
            return Err(DatasetError::unsuitable(folder, cause).into());
        }
        let path = match step {
            Some(step) if step < config.settings.steps() => folder.join(earlier_weights_file(step)),
            _ => folder.join(WEIGHTS_FILE),
        };

        // Read it, and check that training has come that far.
        let ([weights], progress) =
            weights_file::read(&path, &network.layout, [""], &device.open()?)?;
        if let Some(step) = step
            && step != progress.step
        {
            let cause = format!(
                "its training is unfinished: it has come to step {}, and not to {step}",
                progress.step
            );
            return Err(DatasetError::unsuitable(folder, cause).into());
        }
        Ok(Self { config, network, weights, steps: progress.step })
    }

    /// Gives the number of gradient steps that were taken, and the number planned.
    pub fn steps(&self) -> [usize; 2] {
        [self.steps, self.config.settings.steps()]
    }

    /// Whether it was trained elsewhere, for a number of steps that is not known.
    pub fn is_imported(&self) -> bool {
        self.config.data.is_empty()
    }

    /// Whether it learned from this episode, or from a trimmed copy of it.
    pub fn was_trained_on(&self, episode: &Episode) -> bool {
        // A checkpoint that lists none may have seen any.
        self.config.trained_on.is_empty()
            || self.config.trained_on.binary_search(&fingerprint(episode)).is_ok()
    }

    /// Whether any of its demonstrations came from a simulated operator.
    pub fn simulated_operator(&self) -> bool {
        self.config.simulated_operator
    }

    /// Gives the windows' numeric inputs, normalised.
    fn states(&self, windows: &[ObservationWindow]) -> Result<Vec<f32>, TeachError> {
        let steps = self.config.settings.observation_steps();
        let width = self.config.inputs.mean.len();
        let is_sound = |ObservationWindow { inputs, .. }: &ObservationWindow| {
            inputs.len() == steps * width && inputs.iter().all(|value| value.is_finite())
        };
        if windows.is_empty() || !windows.iter().all(is_sound) {
            return Err(TeachError::Refused(format!(
                "the policy needs queries of {steps} observations, each of {width} finite numbers"
            )));
        }

        let mut states = Vec::from_iter(windows.iter().flat_map(|window| &window.inputs).copied());
        self.config.inputs.standardise(&mut states);
        Ok(states)
    }

    /// Fails unless each window has all the pictures that the policy needs.
    fn check_pictures(&self, windows: &[ObservationWindow]) -> Result<(), TeachError> {
        let cameras = self.spec().cameras.len();
        let steps = self.spec().picture_steps;
        let is_whole = |Image { size, pixels }: &Image| {
            !pixels.is_empty() && pixels.len() == size[0] * size[1]
        };
        let is_sound = |ObservationWindow { pictures, .. }: &ObservationWindow| {
            pictures.len() == cameras
                && pictures.iter().all(|of_camera| of_camera.len() == steps)
                && pictures.iter().flatten().all(is_whole)
        };
        if !windows.iter().all(is_sound) {
            let cause = format!("the policy needs {steps} pictures from each of {cameras} cameras");
            return Err(TeachError::Refused(cause));
        }
        Ok(())
    }

    /// Gives the central crops of the windows' pictures from one camera, normalised.
    fn crops(&self, windows: &[ObservationWindow], camera: usize) -> Vec<f32> {
        let crop = Crop::of(&self.config.settings);
        let mut values = Vec::new();
        for picture in windows.iter().flat_map(|window| &window.pictures[camera]) {
            crop.append(&picture.clone().resized(crop.whole), &mut values);
        }
        if let Some(normaliser) = self.config.pixels.get(camera) {
            normaliser.standardise(&mut values);
        }
        values
    }

    /// Turns a learned chunk into the dataset's actions from the window's own step on.
    fn decode(&self, window: &ObservationWindow, learned: &[f32]) -> Chunk {
        let Config { settings, inputs, .. } = &self.config;
        let action_width = self.config.action_width();
        let future = learned[settings.lead() * action_width..].to_vec();
        let state = &window.inputs[(settings.observation_steps() - 1) * inputs.mean.len()..];
        let (actions, anchor) = self.config.codec().decode(future, action_width, state);
        Chunk { step: window.step, actions, anchor }
    }
}

impl Policy for TrainedPolicy {
    fn spec(&self) -> &PolicySpec {
        &self.config.spec
    }

    fn predict(&self, windows: &[ObservationWindow]) -> Result<Vec<Chunk>, TeachError> {
        let Config { settings, spec, bounds, .. } = &self.config;

        // Normalise the observations.
        let states = self.states(windows)?;
        self.check_pictures(windows)?;
        let pictures = (0..spec.cameras.len()).map(|camera| self.crops(windows, camera)).collect();
        let observed = Observed { states, pictures };

        // Sample a chunk for each window, from that window's own seed.
        let mut randoms = Vec::from_iter(windows.iter().map(|window| window.seed.random()));
        let mut learned =
            self.network.sample(&self.weights, settings, observed, bounds, &mut randoms);

        // Bring the chunks back to the dataset's units and meaning.
        self.config.chunks.restore(&mut learned);
        let pairs = windows.iter().zip(learned.chunks_exact(bounds.len()));
        Ok(pairs.map(|(window, chunk)| self.decode(window, chunk)).collect())
    }
}
