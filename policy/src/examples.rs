//! Training examples from datasets: for each frame, the latest observations and the chunk that follows.

use std::ops::Range;

use sha2::{Digest, Sha256};
use showhow_dataset::{
    ACTION, ActionMeaning, Dataset, DatasetError, Description, ENVIRONMENT_STATE, Episode, Matrix, STATE,
};
use showhow_scenarios::{ActionSpace, Training};
use showhow_teach::{Interface, Random, Seed};

use crate::actions::Codec;
use crate::checkpoint::{Config, FORMAT_VERSION};
use crate::error::Result;
use crate::networks::Observed;
use crate::scaling::{Scaling, least_spread};
use crate::{Batch, PolicyError};

fn is_used(feature: &str) -> bool {
    [STATE, ENVIRONMENT_STATE, ACTION].contains(&feature)
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Tells episodes apart by the two states around their largest step, which trimming idle frames never removes.
pub fn fingerprint(episode: &Episode) -> String {
    let states = episode.matrix(STATE).or_else(|| episode.matrix(ENVIRONMENT_STATE)).unwrap_or_default();
    let size = |pair: &[f32]| pair.iter().zip(&pair[states.width..]).take(3).map(|(a, b)| (b - a).abs()).sum::<f32>();
    let pairs = (1..states.height()).map(|frame| &states.values[(frame - 1) * states.width..][..2 * states.width]);
    let largest = pairs.max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(&states.values);
    hexadecimal(&Sha256::digest(pulp::bytemuck::cast_slice(largest))[..8])
}

/// One example for each frame of some episodes.
#[derive(Default)]
pub struct Examples {
    /// One row for each frame.
    inputs: Matrix,
    /// One whole chunk for each frame.
    pub chunks: Matrix,
    /// The first frame of each frame's episode.
    starts: Vec<usize>,
    /// The frames of each dataset.
    by_dataset: Vec<Range<usize>>,
}

impl Examples {
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// A frame at random: of any dataset, or of one that is first drawn by `weights`.
    pub fn draw(&self, weights: &[f64], random: &mut Random) -> usize {
        if weights.is_empty() {
            return random.below(self.count());
        }
        let mut left = (random.symmetric() + 1.0) / 2.0 * weights.iter().sum::<f64>();
        let drawn = weights.iter().position(|weight| {
            left -= weight;
            left < 0.0
        });
        let frames = &self.by_dataset[drawn.unwrap_or(weights.len() - 1)];
        frames.start + random.below(frames.len())
    }

    fn add(&mut self, episode: &Episode, interface: &Interface, settings: &Training) {
        let matrix = |feature: &str| episode.matrix(feature).expect("reading checks the wanted features");
        let (inputs, actions): (Vec<_>, _) =
            (interface.inputs.iter().map(|(feature, _)| matrix(feature)).collect(), matrix(ACTION));
        let (codec, states) = (Codec { meaning: &interface.action, space: settings.action_space() }, &inputs[0]);
        self.inputs.width = inputs.iter().map(|input| input.width).sum();
        self.chunks.width = settings.horizon * codec.width(actions.width);
        let (start, frames) = (self.count(), episode.frame_count());
        for frame in 0..frames {
            self.starts.push(start);
            self.inputs.values.extend(inputs.iter().flat_map(|input| input.row(frame)));
            // Past the end, the last action is held.
            for later in (frame..frame + settings.horizon).map(|later| later.min(frames - 1)) {
                codec.encode(actions.row(later), states.row(later), states.row(frame), &mut self.chunks.values);
            }
        }
    }

    /// The examples at these frames. Before an episode's start, its first observation stands in.
    pub fn batch(&self, frames: &[usize], steps: usize) -> Batch {
        let (mut states, mut chunks) = (Vec::new(), Vec::new());
        for &frame in frames {
            for age in (0..steps).rev() {
                states.extend_from_slice(self.inputs.row(frame.saturating_sub(age).max(self.starts[frame])));
            }
            chunks.extend_from_slice(self.chunks.row(frame));
        }
        Batch { observed: Observed { states, pictures: Vec::new() }, chunks }
    }
}

/// The standardised training and held-out examples, and the configuration that they imply.
pub fn prepare(datasets: &[Dataset], settings: &Training, seed: Seed) -> Result<(Config, [Examples; 2])> {
    let first = datasets.first().ok_or_else(|| PolicyError::Refused("training needs at least one dataset".into()))?;
    let has_targets = matches!(first.description().action_meaning(), ActionMeaning::StateTarget { .. });
    let usual = if has_targets { ActionSpace::Relative } else { settings.action_space() };
    let settings = &Training { actions: settings.actions.or(Some(usual)), ..settings.clone() };
    let interface =
        interface(first.description(), settings).map_err(|cause| DatasetError::unsuitable(first.root(), cause))?;
    showhow_dataset::check_alike(datasets, is_used)?;
    if let Some(empty) = datasets.iter().find(|dataset| dataset.episode_count() == 0) {
        return Err(DatasetError::unsuitable(empty.root(), "has no episodes").into());
    } else if ![0, datasets.len()].contains(&settings.dataset_weights.len()) {
        return Err(PolicyError::Refused("give a weight for every dataset, or for none".into()));
    }

    let episodes: usize = datasets.iter().map(Dataset::episode_count).sum();
    let (ranks, held_out) =
        (seed.named("held out").random().permutation(episodes), (episodes as f64 * settings.held_out) as usize);
    let (mut sets, mut digest) = (<[Examples; 2]>::default(), Sha256::new());
    let (mut simulated_operator, mut trained_on, mut ranks) = (false, Vec::new(), ranks.into_iter());
    for dataset in datasets {
        let start = sets[0].count();
        for (episode, rank) in dataset.episodes(is_used).zip(&mut ranks) {
            let episode = episode?;
            simulated_operator |= episode.provenance.as_ref().is_some_and(|it| it.simulated_operator);
            sets[usize::from(rank < held_out)].add(&episode, &interface, settings);
            trained_on.extend((rank >= held_out).then(|| fingerprint(&episode)));
        }
        let end = sets[0].count();
        if start == end && !settings.dataset_weights.is_empty() {
            return Err(DatasetError::unsuitable(dataset.root(), "is held out whole; lower the held-out share").into());
        }
        sets[0].by_dataset.push(start..end);
    }
    trained_on.sort();
    for matrix in sets.iter().flat_map(|set| [&set.inputs, &set.chunks]) {
        digest.update(pulp::bytemuck::cast_slice(&matrix.values));
    }

    let floors = |feature: &str, width: usize| {
        let units = first.description().sidecar.as_ref().and_then(|sidecar| sidecar.units.get(feature));
        (0..width).map(move |column| units.and_then(|units| units.get(column)).map_or(0.0, |unit| least_spread(unit)))
    };
    let input_floors: Vec<f32> =
        interface.inputs.iter().flat_map(|(feature, columns)| floors(feature, columns.len())).collect();
    let inputs = Scaling::fit(&sets[0].inputs.values, &input_floors);
    let chunks = Scaling::fit(&sets[0].chunks.values, &vec![0.0; sets[0].chunks.width]);
    for set in &mut sets {
        inputs.standardise(&mut set.inputs.values);
        chunks.standardise(&mut set.chunks.values);
    }
    let mut bounds = vec![[f32::INFINITY, f32::NEG_INFINITY]; sets[0].chunks.width];
    for chunk in sets[0].chunks.rows() {
        bounds
            .iter_mut()
            .zip(chunk)
            .for_each(|([low, high], &value)| (*low, *high) = (low.min(value), high.max(value)));
    }
    let data = hexadecimal(&digest.finalize());
    Ok((
        Config {
            format_version: FORMAT_VERSION,
            settings: settings.clone(),
            seed,
            data,
            trained_on,
            simulated_operator,
            interface,
            inputs,
            chunks,
            bounds,
        },
        sets,
    ))
}

fn interface(description: &Description, settings: &Training) -> std::result::Result<Interface, String> {
    let inputs: Vec<_> = [STATE, ENVIRONMENT_STATE]
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), description.columns(name)?)))
        .collect();
    let action_names = description.columns(ACTION).ok_or("has no numeric feature `action`")?;
    if inputs.is_empty() {
        return Err(format!("has neither `{STATE}` nor `{ENVIRONMENT_STATE}`"));
    }
    let interface = Interface {
        rate_hz: description.fps,
        inputs,
        action_names,
        action: description.action_meaning(),
        observation_steps: settings.observation_steps,
        action_steps: settings.action_steps,
    };
    match interface.action {
        ActionMeaning::Guided => {
            Err("holds raw recordings, which have no actions; turn them into episodes with `showhow replay`".into())
        }
        ActionMeaning::StateTarget { .. } if settings.action_space() == ActionSpace::Delta => {
            Err("its actions are absolute targets; learn them as `relative` or `absolute`".into())
        }
        _ if !crate::checkpoint::is_consistent(&interface) => {
            Err("the declared meaning of its actions does not fit its columns".into())
        }
        _ => Ok(interface),
    }
}
