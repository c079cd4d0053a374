//! Training examples from datasets: for each frame, the latest observations and the chunk that follows.

use sha2::{Digest, Sha256};
use showhow_dataset::{
    ACTION, ActionMeaning, Dataset, DatasetError, Description, ENVIRONMENT_STATE, Episode, Matrix, STATE,
};
use showhow_scenarios::{ActionSpace, Training};
use showhow_teach::{Interface, Seed};

use crate::actions::Codec;
use crate::checkpoint::{Config, FORMAT_VERSION};
use crate::error::Result;
use crate::networks::Observed;
use crate::scaling::{Scaling, least_spread};
use crate::{Batch, PolicyError};

fn is_used(feature: &str) -> bool {
    [STATE, ENVIRONMENT_STATE, ACTION].contains(&feature)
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
}

impl Examples {
    pub fn count(&self) -> usize {
        self.starts.len()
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
    for dataset in datasets {
        if let Some(conflict) = dataset.description().conflict_with(first.description(), is_used) {
            return Err(DatasetError::unsuitable(
                dataset.root(),
                format!("cannot be trained on with {}: {conflict}", first.root().display()),
            )
            .into());
        } else if dataset.episode_count() == 0 {
            return Err(DatasetError::unsuitable(dataset.root(), "has no episodes").into());
        }
    }

    let episodes: usize = datasets.iter().map(Dataset::episode_count).sum();
    let (ranks, held_out) =
        (seed.named("held out").random().permutation(episodes), (episodes as f64 * settings.held_out) as usize);
    let (mut sets, mut digest) = (<[Examples; 2]>::default(), Sha256::new());
    let mut simulated_operator = false;
    for (episode, rank) in datasets.iter().flat_map(|dataset| dataset.episodes(is_used)).zip(ranks) {
        let episode = episode?;
        simulated_operator |= episode.provenance.as_ref().is_some_and(|it| it.simulated_operator);
        sets[usize::from(rank < held_out)].add(&episode, &interface, settings);
    }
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
    let data = digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    Ok((
        Config {
            format_version: FORMAT_VERSION,
            settings: settings.clone(),
            seed,
            data,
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
    let columns = |name: &str| {
        let feature =
            description.features.get(name).filter(|it| it.is_numeric() && (1..=4096).contains(&it.width()))?;
        Some(feature.column_names().unwrap_or_else(|| (0..feature.width()).map(|column| column.to_string()).collect()))
    };
    let inputs: Vec<_> =
        [STATE, ENVIRONMENT_STATE].into_iter().filter_map(|name| Some((name.to_owned(), columns(name)?))).collect();
    let action_names = columns(ACTION).ok_or("has no numeric feature `action`")?;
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
