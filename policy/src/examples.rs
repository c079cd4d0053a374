//! Training examples: for each frame, the latest observations and the chunk that follows.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use showhow_base::Random;
use showhow_dataset::{ACTION, Dataset, Episode, Image, Matrix};
use showhow_teach::PolicySpec;

use crate::actions::ActionCodec;
use crate::crop::Crop;
use crate::error::Result;
use crate::networks::{Batch, Observed};
use crate::options::TrainOptions;
use crate::picture_cache::PictureCache;

/// One example for each frame of some episodes.
#[derive(Default)]
pub struct Examples {
    /// The numeric inputs, one row for each frame.
    pub inputs: Matrix,
    /// The chunks, one whole chunk in each frame's row.
    pub chunks: Matrix,
    /// The frames of each dataset.
    pub by_dataset: Vec<Range<usize>>,
    /// The first frame of each frame's episode.
    episode_starts: Vec<usize>,
    /// For each camera, one picture for each frame.
    picture_caches: Vec<PictureCache>,
}

impl Examples {
    /// Starts with no examples. The pictures of so many `cameras` go to the disk that holds `out`.
    pub fn new(cameras: usize, out: &Path) -> Result<Self> {
        let mut examples = Self::default();
        for _ in 0..cameras {
            examples.picture_caches.push(PictureCache::beside(out)?);
        }
        Ok(examples)
    }

    pub fn count(&self) -> usize {
        self.episode_starts.len()
    }

    /// Draws a frame: of any dataset, or of one that is first drawn by `weights`.
    pub fn draw(&self, weights: &[f64], random: &mut Random) -> usize {
        if weights.is_empty() {
            return random.below(self.count());
        }
        let frames = &self.by_dataset[random.weighted(weights)];
        frames.start + random.below(frames.len())
    }

    /// Adds the numeric inputs and the chunk of each of an episode's frames.
    pub fn add(&mut self, episode: &Episode, spec: &PolicySpec, settings: &TrainOptions) {
        let matrix =
            |feature: &str| episode.matrix(feature).expect("reading checks the wanted features");
        let inputs = Vec::from_iter(spec.inputs.iter().map(|(feature, _)| matrix(feature)));
        let states = &inputs[0];
        let actions = matrix(ACTION);
        let codec = ActionCodec { meaning: &spec.action, space: settings.action_space() };
        let horizon = settings.horizon();
        let lead = settings.lead();
        self.inputs.width = inputs.iter().map(|input| input.width).sum();
        self.chunks.width = horizon * codec.width(actions.width);

        let start = self.count();
        let frames = episode.frame_count();
        for frame in 0..frames {
            self.episode_starts.push(start);
            self.inputs.values.extend(inputs.iter().flat_map(|input| input.row(frame)));
            for offset in 0..horizon {
                // Past either end of the episode, the nearest action is held.
                let step = (frame + offset).saturating_sub(lead).min(frames - 1);
                let learned = &mut self.chunks.values;
                codec.encode(actions.row(step), states.row(step), states.row(frame), learned);
            }
        }
    }

    /// Adds an episode's pictures at this `size`, and gives a hash of them for each camera.
    pub fn add_pictures(
        &mut self,
        dataset: &Dataset,
        episode: &Episode,
        spec: &PolicySpec,
        size: [usize; 2],
    ) -> Result<Vec<[u8; 32]>> {
        let add = |(cache, (feature, _)): (&mut PictureCache, &(String, _))| {
            let mut digest = Sha256::new();
            for picture in dataset.pictures(episode, feature, size)? {
                cache.add(&picture)?;
                digest.update(picture.pixels.as_flattened());
            }
            Ok(digest.finalize().into())
        };
        self.picture_caches.par_iter_mut().zip(&spec.cameras).map(add).collect()
    }

    /// Gives the examples at these frames. `place` moves the crop for one example, by its position
    /// in `frames`, and one camera.
    pub fn batch(
        &self,
        frames: &[usize],
        settings: &TrainOptions,
        mut place: impl FnMut(usize, Crop) -> Crop,
    ) -> Result<Batch> {
        // Gather the states and the chunks.
        let mut states = Vec::new();
        let mut chunks = Vec::new();
        let observation_steps = settings.observation_steps();
        for &frame in frames {
            for seen in self.window(frame, observation_steps) {
                states.extend_from_slice(self.inputs.row(seen));
            }
            chunks.extend_from_slice(self.chunks.row(frame));
        }

        // Crop each camera's pictures. Those of one example share their crop.
        let central = Crop::of(settings);
        let pixels = frames.len() * settings.picture_steps * central.size[0] * central.size[1];
        let mut pictures = Vec::new();
        for cache in &self.picture_caches {
            let mut values = Vec::with_capacity(pixels * 3);
            let mut picture = Image::filled(central.whole, [0; 3]);
            for (index, &frame) in frames.iter().enumerate() {
                let crop = place(index, central);
                for seen in self.window(frame, settings.picture_steps) {
                    cache.read(seen, &mut picture)?;
                    crop.append(&picture, &mut values);
                }
            }
            pictures.push(values);
        }
        Ok(Batch { observed: Observed { states, pictures }, chunks })
    }

    /// Gives the `steps` frames up to `frame`, the oldest first. Before an episode's start, its
    /// first frame stands in.
    fn window(&self, frame: usize, steps: usize) -> impl Iterator<Item = usize> {
        let start = self.episode_starts[frame];
        (0..steps).rev().map(move |age| frame.saturating_sub(age).max(start))
    }
}
