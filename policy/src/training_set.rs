//! From datasets to normalised examples, some of them held out.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use sha2::{Digest, Sha256};
use showhow_base::hash::hexadecimal;
use showhow_base::{Monitor, Seed};
use showhow_dataset::{
    ACTION, ActionMeaning, Columns, Dataset, DatasetError, ENVIRONMENT_STATE, Episode, Matrix,
    STATE, check_alike, ready_mapping,
};
use showhow_teach::PolicySpec;

use crate::checkpoint::{Config, FORMAT_VERSION};
use crate::crop::Crop;
use crate::error::{PolicyError, Result};
use crate::examples::Examples;
use crate::fingerprint::fingerprint;
use crate::networks::Batch;
use crate::normaliser::{Normaliser, min_deviation};
use crate::options::TrainOptions;
use crate::resolve::resolve;

/// The normalised examples of a training, and the checkpoint's config that they imply.
pub struct TrainingSet {
    pub config: Config,
    pub training: Examples,
    pub held_out: Examples,
    /// The seed from which each example's frame and crops are drawn.
    draw_seed: Seed,
}

impl TrainingSet {
    /// Reads the datasets. Pictures go to the disk that holds `out`.
    pub fn prepare(
        datasets: &[Dataset],
        settings: &TrainOptions,
        seed: Seed,
        out: &Path,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (settings, spec) = resolve(datasets, settings)?;
        check_datasets(datasets, &spec, &settings)?;
        let RawExamples { mut training, mut held_out, hash, trained_on, simulated_operator } =
            read_examples(datasets, &spec, &settings, seed, out, monitor)?;

        // Normalise all examples by the statistics of those that are trained on.
        let inputs = Normaliser::fit(&training.inputs.values, &input_floors(&datasets[0], &spec));
        let chunks = chunk_normaliser(&training.chunks, &settings);
        for examples in [&mut training, &mut held_out] {
            inputs.standardise(&mut examples.inputs.values);
            chunks.standardise(&mut examples.chunks.values);
        }
        let bounds = chunk_bounds(&training.chunks, &settings);

        let config = Config {
            format_version: FORMAT_VERSION,
            settings,
            seed,
            data: hash,
            trained_on,
            simulated_operator,
            spec,
            inputs,
            pixels: Vec::new(),
            chunks,
            bounds,
        };
        Ok(Self { config, training, held_out, draw_seed: seed.named("examples") })
    }

    /// Draws the examples with these numbers. Each number has its own random stream, which picks
    /// the frame and then the crops.
    pub fn draw_batch(&self, numbers: Range<usize>) -> Result<Batch> {
        let settings = &self.config.settings;
        let mut randoms = Vec::from_iter(numbers.map(|number| self.draw_seed.at(number).random()));
        let mut frames = Vec::with_capacity(randoms.len());
        for random in &mut randoms {
            frames.push(self.training.draw(&settings.dataset_weights, random));
        }
        self.training.batch(&frames, settings, |index, crop| crop.moved(&mut randoms[index]))
    }
}

/// The examples before they are normalised, and where they came from.
struct RawExamples {
    training: Examples,
    held_out: Examples,
    /// A hash of all pictures and numbers.
    hash: String,
    /// The sorted fingerprints of the episodes that are trained on.
    trained_on: Vec<String>,
    simulated_operator: bool,
}

fn read_examples(
    datasets: &[Dataset],
    spec: &PolicySpec,
    settings: &TrainOptions,
    seed: Seed,
    out: &Path,
    monitor: &dyn Monitor,
) -> Result<RawExamples> {
    let held_out_episodes = choose_held_out(datasets, spec, settings.held_out, seed)?;
    let picture_size = Crop::of(settings).whole;
    let mut training = Examples::new(spec.cameras.len(), out)?;
    let mut held_out = Examples::new(spec.cameras.len(), out)?;
    let mut digest = Sha256::new();
    let mut trained_on = Vec::new();
    let mut simulated_operator = false;

    for dataset in datasets {
        // Add each episode to the one set or the other.
        let start = training.count();
        for episode in dataset.episodes(|feature| spec.uses(feature)) {
            monitor.check()?;
            let episode = episode?;
            let fingerprint = fingerprint(&episode);
            check_no_angle_wraps(dataset, &episode, spec)?;
            simulated_operator |=
                episode.provenance.as_ref().is_some_and(|it| it.simulated_operator);
            let examples = if held_out_episodes.contains(&fingerprint) {
                &mut held_out
            } else {
                trained_on.push(fingerprint);
                &mut training
            };
            examples.add(&episode, spec, settings);
            let picture_hashes = examples.add_pictures(dataset, &episode, spec, picture_size)?;
            digest.update(picture_hashes.as_flattened());
        }

        // A dataset that is drawn by its weight needs a frame to draw.
        let frames = start..training.count();
        if frames.is_empty() && !settings.dataset_weights.is_empty() {
            let cause = "is held out whole; lower the held-out share";
            return Err(DatasetError::unsuitable(dataset.root(), cause).into());
        }
        training.by_dataset.push(frames);
    }

    trained_on.sort();
    for matrix in [&training.inputs, &training.chunks, &held_out.inputs, &held_out.chunks] {
        digest.update(pulp::bytemuck::cast_slice(&matrix.values));
    }
    let hash = hexadecimal(&digest.finalize());
    Ok(RawExamples { training, held_out, hash, trained_on, simulated_operator })
}

/// Fails unless the datasets can be learned together.
fn check_datasets(datasets: &[Dataset], spec: &PolicySpec, settings: &TrainOptions) -> Result<()> {
    // Pictures may differ in size and form, since all are decoded and stretched.
    let is_camera = |feature: &str| spec.cameras.iter().any(|(name, _)| name == feature);
    check_alike(datasets, |feature| spec.uses(feature) && !is_camera(feature))?;
    for dataset in datasets {
        spec.check_dataset(dataset)?;
    }
    if let Some(empty) = datasets.iter().find(|dataset| dataset.episode_count() == 0) {
        return Err(DatasetError::unsuitable(empty.root(), "has no episodes").into());
    }
    if ![0, datasets.len()].contains(&settings.dataset_weights.len()) {
        return Err(PolicyError::Refused("give a weight for every dataset, or for none".into()));
    }
    Ok(())
}

/// Gives the fingerprints of this share of the distinct episodes, so that no copy is both trained
/// on and held out.
fn choose_held_out(
    datasets: &[Dataset],
    spec: &PolicySpec,
    share: f64,
    seed: Seed,
) -> Result<HashSet<String>> {
    if share <= 0.0 {
        return Ok(HashSet::new());
    }

    // List the distinct episodes, in the order of their first appearance.
    let is_state =
        |feature: &str| [STATE, ENVIRONMENT_STATE].contains(&feature) && spec.uses(feature);
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for episode in datasets.iter().flat_map(|dataset| dataset.episodes(is_state)) {
        let fingerprint = fingerprint(&episode?);
        if seen.insert(fingerprint.clone()) {
            distinct.push(fingerprint);
        }
    }

    // Rank them at random, and hold out the first.
    let ranks = seed.named("held out").random().permutation(distinct.len());
    let count = (distinct.len() as f64 * share) as usize;
    let chosen = distinct.into_iter().zip(ranks).filter(|(_, rank)| *rank < count);
    Ok(chosen.map(|(fingerprint, _)| fingerprint).collect())
}

/// Fails on targets whose Euler angles wrap round, since they would be learned as leaps of a whole
/// turn.
fn check_no_angle_wraps(dataset: &Dataset, episode: &Episode, spec: &PolicySpec) -> Result<()> {
    let ActionMeaning::StateTarget { .. } = spec.action else { return Ok(()) };
    let Some(states) = episode.matrix(STATE) else { return Ok(()) };
    let Some(actions) = episode.matrix(ACTION) else { return Ok(()) };
    let action = Columns::find(&spec.action_names, &[&actions]);
    let Some(angle) = action.wrapping_angle(&actions) else { return Ok(()) };

    // Suggest a mapping that would convert the dataset.
    let state = Columns::find(&spec.inputs[0].1, &[&states]);
    let state_name = dataset.description().stored_name(STATE);
    let action_name = dataset.description().stored_name(ACTION);
    let remedy = ready_mapping((state_name, &state), Some((action_name, &action)));
    let cause = format!("its angle `{}` wraps round; {remedy}", spec.action_names[angle]);
    Err(DatasetError::unsuitable(dataset.root(), cause).into())
}

/// Gives the least standard deviation of each input column, by the unit that `dataset` declares.
fn input_floors(dataset: &Dataset, spec: &PolicySpec) -> Vec<f32> {
    let sidecar = dataset.description().sidecar.as_ref();
    let mut floors = Vec::new();
    for (feature, columns) in &spec.inputs {
        let units = sidecar.and_then(|sidecar| sidecar.units.get(feature));
        for column in 0..columns.len() {
            let unit = units.and_then(|units| units.get(column));
            floors.push(unit.map_or(0.0, |unit| min_deviation(unit)));
        }
    }
    floors
}

/// Fits the normaliser of chunks. The classic U-Net has each action's range, and all other
/// policies have the mean and deviation at each place of a chunk.
fn chunk_normaliser(chunks: &Matrix, settings: &TrainOptions) -> Normaliser {
    if settings.is_classic() {
        let horizon = settings.horizon();
        Normaliser::spanning(&chunks.values, chunks.width / horizon).repeated(horizon)
    } else {
        Normaliser::fit(&chunks.values, &vec![0.0; chunks.width])
    }
}

/// Gives the range that sampling keeps to, at each place of these normalised chunks.
fn chunk_bounds(chunks: &Matrix, settings: &TrainOptions) -> Vec<[f32; 2]> {
    if settings.is_classic() {
        vec![[-1.0, 1.0]; chunks.width]
    } else {
        Normaliser::bounds(&chunks.values, chunks.width)
    }
}
