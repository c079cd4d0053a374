//! The metrics that set each frame against the others. Each gives its sum over every episode.

use std::iter::repeat_n;
use std::ops::Range;

use showhow_base::Seed;
use showhow_dataset::Matrix;

use super::information;
use super::motion::{Motion, Parts, canonical_order};
use super::neighbours::Tree;
use super::normaliser::Normalisers;
use super::split::{PoseSums, Sums};

/// The number of neighbours in state and action together. They are few, since transition diversity
/// is about what these two leave open.
const TRANSITION_NEIGHBOURS: usize = 10;

/// In a state of more numbers than this, a tree no longer speeds up the search, so each frame that is
/// measured costs a pass over most others.
const WIDE_STATE: usize = 16;
/// With a wide state, about this many frames are measured.
const SAMPLED_FRAMES: usize = 4096;
/// Each episode has at least this many of them, so that it gets a figure of its own.
const LEAST_PER_EPISODE: usize = 4;

/// Where a frame's neighbours may come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Neighbourhood {
    AllEpisodes,
    OtherEpisodes,
}

/// The sums behind state diversity and action variance.
#[derive(Default)]
pub(super) struct SpreadSums {
    pub states: Option<PoseSums>,
    pub actions: Option<PoseSums>,
}

/// Episodes in their canonical order, so that ties and random batches do not depend on the order
/// in which they came.
pub(super) struct Frames<'a> {
    episodes: Vec<&'a Motion>,
    /// The caller's index for each episode.
    indices: Vec<usize>,
    normalisers: &'a Normalisers,
}

impl<'a> Frames<'a> {
    /// Orders the episodes. It gives `None` for episodes without a position.
    pub fn new(episodes: &'a [Motion], normalisers: &'a Normalisers) -> Option<Self> {
        let indices = canonical_order(&Vec::from_iter(episodes));
        let ordered = indices.iter().map(|&index| &episodes[index]).collect();
        episodes.first()?.has_path().then_some(Self { episodes: ordered, indices, normalisers })
    }

    /// Computes state diversity and action variance: the squared distance from each frame's state,
    /// or action, to the mean over the `count` nearest states.
    pub fn spreads(&self, count: usize, neighbourhood: Neighbourhood) -> SpreadSums {
        let across_episodes = neighbourhood == Neighbourhood::OtherEpisodes;
        if across_episodes && self.episodes.len() < 2 {
            return SpreadSums::default();
        }

        // Neighbours are found among the normalised states.
        let tree = Tree::new(&self.normalised_states());
        let owners = across_episodes.then(|| self.episode_of_each_frame());

        // Each frame's state and action share a row, so that one search serves both.
        let poses = self.rows(0, |episode, frame, row| {
            self.normalisers.states.push_pose(&episode.states, frame, row);
            if let Some(actions) = &episode.actions {
                self.normalisers.actions.push_pose(actions, frame, row);
            }
        });
        let first = self.episodes[0];
        let [position, rotation] = pose_ranges(Some(&first.states), 0);
        let [action_position, action_rotation] = pose_ranges(first.actions.as_ref(), rotation.end);
        let ranges = [position, rotation, action_position, action_rotation];

        let count = count.min(poses.height());
        let deviations =
            tree.deviations(&poses, &ranges, count, owners.as_deref(), &self.measured(0));
        SpreadSums {
            states: self.pose_sums(0, &deviations, &ranges, 0),
            actions: self.pose_sums(0, &deviations, &ranges, 2),
        }
    }

    /// Computes transition diversity: the squared distance from each step between states to the
    /// mean step over the nearest pairs of state and action.
    pub fn transitions(&self) -> Option<PoseSums> {
        let has_steps = self.episodes.iter().any(|episode| episode.states.frames() > 1);
        if !self.has_actions() || !has_steps {
            return None;
        }

        // An episode's last frame has no next one, and is left out.
        let tree = Tree::new(&self.rows(1, |episode, frame, row| {
            self.normalisers.states.push(&episode.states, frame, row);
            self.push_action(episode, frame, row);
        }));
        let steps = self.rows(1, |episode, frame, row| {
            for signal in [&episode.states.position, &episode.states.rotation] {
                let step = |axis| (signal[(axis, frame + 1)] - signal[(axis, frame)]) as f32;
                row.extend((0..signal.nrows()).map(step));
            }
        });

        let ranges = pose_ranges(Some(&self.episodes[0].states), 0);
        let deviations =
            tree.deviations(&steps, &ranges, TRANSITION_NEIGHBOURS, None, &self.measured(1));
        self.pose_sums(1, &deviations, &ranges, 0)
    }

    /// Computes the mutual information between state and action.
    pub fn information(&self) -> Option<Sums> {
        if !self.has_actions() {
            return None;
        }
        let states = self.normalised_states();
        let actions = self.rows(0, |episode, frame, row| self.push_action(episode, frame, row));
        let shares = information::shares(&states, &actions)?;
        Some(self.sums(0, shares.into_iter().map(Some)))
    }

    /// Marks those of [`Self::rows`] at which the neighbour metrics are measured: all of them, or
    /// with a wide state the same share of each episode, drawn at random.
    fn measured(&self, skipped: usize) -> Vec<bool> {
        let lengths = self.episodes.iter().map(|episode| episode.states.frames() - skipped);
        let total: usize = lengths.clone().sum();
        let Parts { position, rotation, gripper } = &self.episodes[0].states;
        let width = position.nrows() + rotation.nrows() + gripper.nrows();
        if width <= WIDE_STATE || total <= SAMPLED_FRAMES {
            return vec![true; total];
        }
        let mut random = Seed(0).named("measured frames").random();
        let marks = |length: usize| {
            let count = (length * SAMPLED_FRAMES).div_ceil(total).max(LEAST_PER_EPISODE);
            random.permutation(length).into_iter().map(move |rank| rank < count)
        };
        lengths.flat_map(marks).collect()
    }

    fn has_actions(&self) -> bool {
        self.episodes[0].actions.is_some()
    }

    fn episode_of_each_frame(&self) -> Vec<u32> {
        let numbered = self.episodes.iter().zip(0..);
        numbered.flat_map(|(episode, number)| repeat_n(number, episode.states.frames())).collect()
    }

    fn normalised_states(&self) -> Matrix {
        let normaliser = &self.normalisers.states;
        self.rows(0, |episode, frame, row| normaliser.push(&episode.states, frame, row))
    }

    /// Appends one frame's normalised action, if the episode has actions.
    fn push_action(&self, episode: &Motion, frame: usize, row: &mut Vec<f32>) {
        if let Some(actions) = &episode.actions {
            self.normalisers.actions.push(actions, frame, row);
        }
    }

    /// Has `push` fill a row for each frame of each episode, apart from its last `skipped` frames.
    fn rows(&self, skipped: usize, push: impl Fn(&Motion, usize, &mut Vec<f32>)) -> Matrix {
        let mut values = Vec::new();
        let mut count = 0;
        for episode in &self.episodes {
            let frames = episode.states.frames() - skipped;
            for frame in 0..frames {
                push(episode, frame, &mut values);
            }
            count += frames;
        }
        Matrix { width: values.len() / count.max(1), values }
    }

    /// Sums one value for each of [`Self::rows`] by episode, in the caller's order of episodes.
    /// A row without a value counts as its episode's mean.
    fn sums(&self, skipped: usize, mut values: impl Iterator<Item = Option<f64>>) -> Sums {
        let mut sums = vec![(0.0, 0); self.indices.len()];
        for (episode, &index) in self.episodes.iter().zip(&self.indices) {
            let count = episode.states.frames() - skipped;
            let measured = Vec::from_iter(values.by_ref().take(count).flatten());
            let weight = count as f64 / measured.len().max(1) as f64;
            sums[index] = (measured.iter().sum::<f64>() * weight, count);
        }
        sums
    }

    /// Sums the position's deviations, which are in the column `first`, and the rotation's, which
    /// are in the next. A part whose range is empty is absent.
    fn pose_sums<const N: usize>(
        &self,
        skipped: usize,
        deviations: &[Option<[f32; N]>],
        ranges: &[Range<usize>; N],
        first: usize,
    ) -> Option<PoseSums> {
        let column_sums = |column: usize| {
            let values = deviations.iter().map(|row| row.map(|row| row[column].into()));
            (!ranges[column].is_empty()).then(|| self.sums(skipped, values))
        };
        Some(PoseSums { position: column_sums(first)?, rotation: column_sums(first + 1) })
    }
}

/// Gives the columns that a position and then a rotation take in a row, from `start` on.
fn pose_ranges(parts: Option<&Parts>, start: usize) -> [Range<usize>; 2] {
    let middle = start + parts.map_or(0, |parts| parts.position.nrows());
    let end = middle + parts.map_or(0, |parts| parts.rotation.nrows());
    [start..middle, middle..end]
}
