//! The metrics that set each frame against the others. Each gives its sum over every episode.

use std::ops::Range;

use super::neighbours::Tree;
use super::scale::{Scale, rows};
use super::{Motion, Parts, information};

/// Neighbours in state and action together. They are few, since the figure is about what these two leave open.
const TRANSITION_NEIGHBOURS: usize = 10;

/// For each episode, a figure's sum and the number of frames in it.
pub(super) type Sums = Vec<(f64, usize)>;

/// Of the position, and of the rotation if there is one.
pub(super) type PoseSums = (Sums, Option<Sums>);

/// Episodes in an order of their own, so that ties and random batches do not depend on the order in which they came.
pub(super) struct Frames<'a> {
    episodes: Vec<&'a Motion>,
    /// The caller's number for each of them.
    numbers: Vec<usize>,
    scales: &'a [Scale; 2],
}

/// The indices of `episodes` in an order that depends only on their content.
pub(super) fn own_order(episodes: &[&Motion]) -> Vec<usize> {
    let keys: Vec<_> =
        episodes.iter().map(|it| (it.states.frames(), it.speed.iter().sum::<f64>())).collect();
    let key = |at: usize| (keys[at], episodes[at].states.position.as_slice());
    let mut numbers = Vec::from_iter(0..episodes.len());
    numbers.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).expect("motions are finite"));
    numbers
}

fn pose_ranges(parts: Option<&Parts>, start: usize) -> [Range<usize>; 2] {
    let [position, rotation, _] = parts.map_or([0; 3], |parts| parts.each().map(|it| it.nrows()));
    [start..start + position, start + position..start + position + rotation]
}

impl<'a> Frames<'a> {
    /// `None` for episodes without a position.
    pub fn new(episodes: &'a [Motion], scales: &'a [Scale; 2]) -> Option<Self> {
        let numbers = own_order(&Vec::from_iter(episodes));
        let frames =
            Self { episodes: numbers.iter().map(|&at| &episodes[at]).collect(), numbers, scales };
        (episodes.first()?.states.position.nrows() > 0).then_some(frames)
    }

    fn sums(&self, spare: usize, mut values: impl Iterator<Item = f64>) -> Sums {
        let mut sums = vec![(0.0, 0); self.numbers.len()];
        for (episode, &number) in self.episodes.iter().zip(&self.numbers) {
            let count = episode.states.frames() - spare;
            sums[number] = (values.by_ref().take(count).sum(), count);
        }
        sums
    }

    fn pose_sums<const N: usize>(
        &self,
        spare: usize,
        values: &[[f32; N]],
        ranges: &[Range<usize>; N],
        at: usize,
    ) -> Option<PoseSums> {
        let part = |at: usize| {
            (!ranges[at].is_empty())
                .then(|| self.sums(spare, values.iter().map(|it| it[at].into())))
        };
        Some((part(at)?, part(at + 1)))
    }

    /// State diversity and action variance: the squared distance from each frame's state, or action, to the mean over
    /// the `count` nearest states.
    pub fn spreads(&self, count: usize, across_episodes: bool) -> [Option<PoseSums>; 2] {
        if across_episodes && self.episodes.len() < 2 {
            return [None, None];
        }
        let ([states, actions], first) = (self.scales, self.episodes[0]);
        let tree = Tree::new(&rows(&self.episodes, 0, |it, frame, row| {
            states.push(&it.states, frame, row)
        }));
        let values = rows(&self.episodes, 0, |it, frame, row| {
            states.push_pose(&it.states, frame, row);
            it.actions.iter().for_each(|parts| actions.push_pose(parts, frame, row));
        });
        let [position, rotation] = pose_ranges(Some(&first.states), 0);
        let [shift, turn] = pose_ranges(first.actions.as_ref(), rotation.end);
        let ranges = [position, rotation, shift, turn];
        let owners = self
            .episodes
            .iter()
            .zip(0..)
            .flat_map(|(it, owner)| std::iter::repeat_n(owner, it.states.frames()));
        let owners: Option<Vec<u32>> = across_episodes.then(|| owners.collect());
        let deviations =
            tree.deviations(&values, &ranges, count.min(values.height()), owners.as_deref());
        [0, 2].map(|at| self.pose_sums(0, &deviations, &ranges, at))
    }

    /// Transition diversity: the same for the step to the next state, over the nearest pairs of state and action.
    pub fn transitions(&self) -> Option<PoseSums> {
        self.episodes[0]
            .actions
            .as_ref()
            .filter(|_| self.episodes.iter().any(|it| it.states.frames() > 1))?;
        let tree = Tree::new(&rows(&self.episodes, 1, |it, frame, row| {
            self.scales[0].push(&it.states, frame, row);
            it.actions.iter().for_each(|parts| self.scales[1].push(parts, frame, row));
        }));
        let steps = rows(&self.episodes, 1, |it, frame, row| {
            for signal in [&it.states.position, &it.states.rotation] {
                row.extend(
                    (0..signal.nrows())
                        .map(|at| (signal[(at, frame + 1)] - signal[(at, frame)]) as f32),
                );
            }
        });
        let ranges = pose_ranges(Some(&self.episodes[0].states), 0);
        self.pose_sums(
            1,
            &tree.deviations(&steps, &ranges, TRANSITION_NEIGHBOURS, None),
            &ranges,
            0,
        )
    }

    /// The mutual information between state and action.
    pub fn information(&self) -> Option<Sums> {
        self.episodes[0].actions.as_ref()?;
        let states =
            rows(&self.episodes, 0, |it, frame, row| self.scales[0].push(&it.states, frame, row));
        let actions = rows(&self.episodes, 0, |it, frame, row| {
            it.actions.iter().for_each(|it| self.scales[1].push(it, frame, row))
        });
        Some(self.sums(0, information::shares(&states, &actions)?.into_iter()))
    }
}
