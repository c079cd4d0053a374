//! A trained policy, ready to act.

use std::path::Path;

use showhow_dataset::{DatasetError, Episode, Image};
use showhow_teach::{Chunk, ObservationWindow, Policy, PolicySpec, TeachError};

use crate::checkpoint::{self, Config, WEIGHTS};
use crate::examples::fingerprint;
use crate::networks::{Network, Observed};
use crate::picture_cache::Crop;
use crate::{Device, PolicyError, Weights};

/// A policy with its averaged weights.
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
        let (network, kept) = (config.network(), config.settings.checkpoint_steps());
        if let Some(step) = step.filter(|step| !kept.contains(step)) {
            let cause = format!("keeps no checkpoint at step {step}, only at {kept:?}");
            return Err(DatasetError::unsuitable(folder, cause).into());
        }
        let file = step
            .filter(|&step| step < config.settings.steps())
            .map_or(WEIGHTS.into(), checkpoint::earlier_weights);
        let ([weights], progress) =
            checkpoint::read(&folder.join(file), &network.layout, [""], &device.open()?)?;
        if let Some(step) = step.filter(|&step| step != progress.step) {
            let cause = format!(
                "its training is unfinished: it has come to step {}, and not to {step}",
                progress.step
            );
            return Err(DatasetError::unsuitable(folder, cause).into());
        }
        Ok(Self { config, network, weights, steps: progress.step })
    }

    /// Gradient steps taken, and planned.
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

    /// For each camera, the middle of the queries' pictures.
    fn crops(&self, queries: &[ObservationWindow]) -> Result<Vec<Vec<f32>>, TeachError> {
        let (PolicySpec { cameras, picture_steps, .. }, crop) =
            (self.spec(), Crop::of(&self.config.settings));
        let is_whole =
            |it: &Image| !it.pixels.is_empty() && it.pixels.len() == it.size[0] * it.size[1];
        let is_sound = |pictures: &Vec<Image>| {
            pictures.len() == *picture_steps && pictures.iter().all(is_whole)
        };
        if !queries.iter().all(|query| {
            query.pictures.len() == cameras.len() && query.pictures.iter().all(is_sound)
        }) {
            let cause = format!(
                "the policy needs {picture_steps} pictures from each of {} cameras",
                cameras.len()
            );
            return Err(TeachError::Refused(cause));
        }
        let of_camera = |camera: usize| {
            let (pictures, mut values) =
                (queries.iter().flat_map(|query| &query.pictures[camera]), Vec::new());
            pictures
                .for_each(|picture| crop.append(&picture.clone().resized(crop.whole), &mut values));
            self.config.pixels.get(camera).into_iter().for_each(|it| it.standardise(&mut values));
            values
        };
        Ok((0..cameras.len()).map(of_camera).collect())
    }
}

impl Policy for TrainedPolicy {
    fn spec(&self) -> &PolicySpec {
        &self.config.interface
    }

    fn predict(&self, queries: &[ObservationWindow]) -> Result<Vec<Chunk>, TeachError> {
        let Config { settings, inputs, chunks, bounds, .. } = &self.config;
        let (steps, width) = (settings.observation_steps(), inputs.mean.len());
        if queries.is_empty()
            || queries.iter().any(|query| {
                query.inputs.len() != steps * width || !query.inputs.iter().all(|it| it.is_finite())
            })
        {
            return Err(TeachError::Refused(format!(
                "the policy needs queries of {steps} observations, each of {width} finite numbers"
            )));
        }
        let mut states: Vec<f32> =
            queries.iter().flat_map(|query| &query.inputs).copied().collect();
        inputs.standardise(&mut states);
        let mut randoms: Vec<_> = queries.iter().map(|query| query.seed.random()).collect();
        let mut learned = self.network.sample(
            &self.weights,
            settings,
            Observed { states, pictures: self.crops(queries)? },
            bounds,
            &mut randoms,
        );
        chunks.restore(&mut learned);
        let decode = |(query, learned): (&ObservationWindow, &[f32])| {
            let (actions, anchor) = self.config.codec().decode(
                learned[settings.lead() * self.config.action_width()..].to_vec(),
                self.config.action_width(),
                &query.inputs[(steps - 1) * width..],
            );
            Chunk { step: query.step, actions, anchor }
        };
        Ok(queries.iter().zip(learned.chunks_exact(bounds.len())).map(decode).collect())
    }
}
