//! Training examples from datasets: for each frame, the latest observations and the chunk that follows.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use showhow_base::hash::hexadecimal;
use showhow_base::{Monitor, Random, Seed};
use showhow_dataset::{
    ACTION, ActionMeaning, Columns, Dataset, DatasetError, ENVIRONMENT_STATE, Episode, Image,
    Matrix, STATE, ready_mapping,
};
use showhow_teach::PolicySpec;

use crate::actions::Codec;
use crate::checkpoint::{Config, FORMAT_VERSION};
use crate::error::Result;
use crate::networks::Observed;
use crate::normaliser::{Normaliser, least_spread};
use crate::picture_cache::{Crop, PictureCache};
use crate::{Batch, PolicyError, TrainOptions};

/// Tells episodes apart by the two states around their largest step, which trimming idle frames never removes.
pub fn fingerprint(episode: &Episode) -> String {
    let states =
        episode.matrix(STATE).or_else(|| episode.matrix(ENVIRONMENT_STATE)).unwrap_or_default();
    let size = |pair: &[f32]| {
        pair.iter().zip(&pair[states.width..]).take(3).map(|(a, b)| (b - a).abs()).sum::<f32>()
    };
    let pairs = (1..states.height())
        .map(|frame| &states.values[(frame - 1) * states.width..][..2 * states.width]);
    let largest = pairs.max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(&states.values);
    hexadecimal(&Sha256::digest(pulp::bytemuck::cast_slice(largest))[..8])
}

/// The fingerprints of this share of the distinct episodes, so that no copy is both trained on and held out.
fn held_out(
    datasets: &[Dataset],
    interface: &PolicySpec,
    share: f64,
    seed: Seed,
) -> Result<HashSet<String>> {
    let (mut seen, mut distinct) = (HashSet::new(), Vec::new());
    let is_state =
        |feature: &str| [STATE, ENVIRONMENT_STATE].contains(&feature) && interface.uses(feature);
    for episode in
        datasets.iter().filter(|_| share > 0.0).flat_map(|dataset| dataset.episodes(is_state))
    {
        let own = fingerprint(&episode?);
        distinct.extend(seen.insert(own.clone()).then_some(own));
    }
    let ranks = seed.named("held out").random().permutation(distinct.len());
    let count = (distinct.len() as f64 * share) as usize;
    Ok(distinct
        .into_iter()
        .zip(ranks)
        .filter(|(_, rank)| *rank < count)
        .map(|(own, _)| own)
        .collect())
}

/// Fails on targets whose Euler angles wrap round, since they would be learned as leaps of a whole turn.
fn check_no_angle_wraps(
    dataset: &Dataset,
    episode: &Episode,
    interface: &PolicySpec,
) -> Result<()> {
    let (ActionMeaning::StateTarget { .. }, Some(states), Some(actions)) =
        (&interface.action, episode.matrix(STATE), episode.matrix(ACTION))
    else {
        return Ok(());
    };
    let action = Columns::find(&interface.action_names, &[&actions]);
    let Some(angle) = action.wrapping_angle(&actions) else { return Ok(()) };
    let [state_name, action_name] =
        [STATE, ACTION].map(|feature| dataset.description().stored_name(feature));
    let state = Columns::find(&interface.inputs[0].1, &[&states]);
    let remedy = ready_mapping((state_name, &state), Some((action_name, &action)));
    Err(DatasetError::unsuitable(
        dataset.root(),
        format!("its angle `{}` wraps round; {remedy}", interface.action_names[angle]),
    )
    .into())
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
    /// For each camera, one picture for each frame.
    albums: Vec<PictureCache>,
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
        let frames = &self.by_dataset[random.weighted(weights)];
        frames.start + random.below(frames.len())
    }

    fn add(&mut self, episode: &Episode, interface: &PolicySpec, settings: &TrainOptions) {
        let matrix =
            |feature: &str| episode.matrix(feature).expect("reading checks the wanted features");
        let (inputs, actions): (Vec<_>, _) =
            (interface.inputs.iter().map(|(feature, _)| matrix(feature)).collect(), matrix(ACTION));
        let (codec, states) =
            (Codec { meaning: &interface.action, space: settings.action_space() }, &inputs[0]);
        self.inputs.width = inputs.iter().map(|input| input.width).sum();
        self.chunks.width = settings.horizon() * codec.width(actions.width);
        let (start, frames) = (self.count(), episode.frame_count());
        for frame in 0..frames {
            self.starts.push(start);
            self.inputs.values.extend(inputs.iter().flat_map(|input| input.row(frame)));
            // Past either end, the nearest action is held.
            for later in (frame..frame + settings.horizon())
                .map(|later| later.saturating_sub(settings.lead()).min(frames - 1))
            {
                codec.encode(
                    actions.row(later),
                    states.row(later),
                    states.row(frame),
                    &mut self.chunks.values,
                );
            }
        }
    }

    /// The examples at these frames. Before an episode's start, its first observation stands in.
    /// `place` moves the crop for one example, by its position in `frames`, and one camera.
    pub fn batch(
        &self,
        frames: &[usize],
        settings: &TrainOptions,
        mut place: impl FnMut(usize, Crop) -> Crop,
    ) -> Result<Batch> {
        let history = |frame: usize, steps| {
            (0..steps).rev().map(move |age| frame.saturating_sub(age).max(self.starts[frame]))
        };
        let (mut states, mut chunks) = (Vec::new(), Vec::new());
        for &frame in frames {
            history(frame, settings.observation_steps())
                .for_each(|seen| states.extend_from_slice(self.inputs.row(seen)));
            chunks.extend_from_slice(self.chunks.row(frame));
        }
        let (central, mut pictures) = (Crop::of(settings), Vec::new());
        for album in &self.albums {
            let mut values = Vec::with_capacity(
                frames.len() * settings.picture_steps * central.size[0] * central.size[1] * 3,
            );
            let mut picture = Image::filled(central.whole, [0; 3]);
            for (at, &frame) in frames.iter().enumerate() {
                let crop = place(at, central);
                for seen in history(frame, settings.picture_steps) {
                    album.read(seen, &mut picture)?;
                    crop.append(&picture, &mut values);
                }
            }
            pictures.push(values);
        }
        Ok(Batch { observed: Observed { states, pictures }, chunks })
    }

    /// Adds an episode's pictures to the albums, and returns a hash for each camera.
    fn add_pictures(
        &mut self,
        dataset: &Dataset,
        episode: &Episode,
        interface: &PolicySpec,
        size: [usize; 2],
    ) -> Result<Vec<[u8; 32]>> {
        let add = |(album, (feature, _)): (&mut PictureCache, &(String, _))| {
            let mut digest = Sha256::new();
            for picture in dataset.pictures(episode, feature, size)? {
                album.add(&picture)?;
                digest.update(picture.pixels.as_flattened());
            }
            Ok(digest.finalize().into())
        };
        self.albums.par_iter_mut().zip(&interface.cameras).map(add).collect()
    }
}

/// The standardised training and held-out examples, and the configuration that they imply. Pictures go to the disk
/// that holds `out`.
pub fn prepare(
    datasets: &[Dataset],
    settings: &TrainOptions,
    seed: Seed,
    out: &Path,
    monitor: &dyn Monitor,
) -> Result<(Config, [Examples; 2])> {
    let (settings, interface) = &crate::resolve(datasets, settings)?;
    // Pictures may differ in size and form, since all are decoded and stretched.
    let is_camera = |feature: &str| interface.cameras.iter().any(|(name, _)| name == feature);
    showhow_dataset::check_alike(datasets, |feature| {
        interface.uses(feature) && !is_camera(feature)
    })?;
    datasets.iter().try_for_each(|dataset| interface.check_dataset(dataset))?;
    if let Some(empty) = datasets.iter().find(|dataset| dataset.episode_count() == 0) {
        return Err(DatasetError::unsuitable(empty.root(), "has no episodes").into());
    } else if ![0, datasets.len()].contains(&settings.dataset_weights.len()) {
        return Err(PolicyError::Refused("give a weight for every dataset, or for none".into()));
    }

    let held_out = held_out(datasets, interface, settings.held_out, seed)?;
    let (mut sets, mut digest) = (<[Examples; 2]>::default(), Sha256::new());
    let (mut simulated_operator, mut trained_on) = (false, Vec::new());
    for set in &mut sets {
        set.albums = interface
            .cameras
            .iter()
            .map(|_| PictureCache::beside(out))
            .collect::<std::result::Result<_, _>>()?;
    }
    for dataset in datasets {
        let start = sets[0].count();
        for episode in dataset.episodes(|feature| interface.uses(feature)) {
            monitor.check()?;
            let episode = episode?;
            let is_held_out = held_out.contains(&fingerprint(&episode));
            check_no_angle_wraps(dataset, &episode, interface)?;
            simulated_operator |=
                episode.provenance.as_ref().is_some_and(|it| it.simulated_operator);
            let set = &mut sets[usize::from(is_held_out)];
            set.add(&episode, interface, settings);
            digest.update(
                set.add_pictures(dataset, &episode, interface, Crop::of(settings).whole)?
                    .as_flattened(),
            );
            trained_on.extend((!is_held_out).then(|| fingerprint(&episode)));
        }
        let end = sets[0].count();
        if start == end && !settings.dataset_weights.is_empty() {
            return Err(DatasetError::unsuitable(
                dataset.root(),
                "is held out whole; lower the held-out share",
            )
            .into());
        }
        sets[0].by_dataset.push(start..end);
    }
    trained_on.sort();
    for matrix in sets.iter().flat_map(|set| [&set.inputs, &set.chunks]) {
        digest.update(pulp::bytemuck::cast_slice(&matrix.values));
    }

    let floors = |feature: &str, width: usize| {
        let units = datasets[0]
            .description()
            .sidecar
            .as_ref()
            .and_then(|sidecar| sidecar.units.get(feature));
        (0..width).map(move |column| {
            units.and_then(|units| units.get(column)).map_or(0.0, |unit| least_spread(unit))
        })
    };
    let input_floors: Vec<f32> = interface
        .inputs
        .iter()
        .flat_map(|(feature, columns)| floors(feature, columns.len()))
        .collect();
    let inputs = Normaliser::fit(&sets[0].inputs.values, &input_floors);
    let chunks = match (&sets[0].chunks, settings.is_classic()) {
        (all, true) => Normaliser::spanning(&all.values, all.width / settings.horizon())
            .repeated(settings.horizon()),
        (all, false) => Normaliser::fit(&all.values, &vec![0.0; all.width]),
    };
    for set in &mut sets {
        inputs.standardise(&mut set.inputs.values);
        chunks.standardise(&mut set.chunks.values);
    }
    let Matrix { values, width } = &sets[0].chunks;
    let bounds = if settings.is_classic() {
        vec![[-1.0, 1.0]; *width]
    } else {
        Normaliser::bounds(values, *width)
    };
    let data = hexadecimal(&digest.finalize());
    Ok((
        Config {
            format_version: FORMAT_VERSION,
            settings: settings.clone(),
            seed,
            data,
            trained_on,
            simulated_operator,
            interface: interface.clone(),
            inputs,
            pixels: Vec::new(),
            chunks,
            bounds,
        },
        sets,
    ))
}
