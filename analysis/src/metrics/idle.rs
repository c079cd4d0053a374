//! Which frames of an episode are idle. A grasp in progress and a held press are not.

use nalgebra::DMatrix;

use super::motion::steps;
use super::smoothness::{peak, radius};
use super::{Motion, Parts};

/// Slower than this share of the episode's top speed is standing still.
const STILL: f64 = 0.05;
/// A target further away than this share of the episode's furthest is pressing. Friction holds a smaller one.
const PRESSING: f64 = 0.25;
/// A gripper may take this long to answer a command, s.
const GRIPPER_DELAY: f64 = 1.0;

/// For each step from a frame to the next, whether any row changes by more than its noise and 1% of its range.
fn changes(gripper: &DMatrix<f64>) -> Vec<bool> {
    let mut changes = vec![false; gripper.ncols() - 1];
    for row in gripper.row_iter().filter(|row| row.len() > 1) {
        let sizes: Vec<f64> =
            row.iter().zip(row.iter().skip(1)).map(|(a, b)| (b - a).abs()).collect();
        let least = (5.0 * showhow_base::statistics::median(sizes.clone()))
            .max(0.01 * (row.max() - row.min()));
        changes.iter_mut().zip(sizes).for_each(|(change, size)| *change |= size > least);
    }
    changes
}

impl Motion {
    /// The frames at which the gripper starts to open or to close.
    pub(super) fn grasps(&self) -> Vec<usize> {
        let commanded = self.actions.as_ref().filter(|it| it.gripper.nrows() > 0);
        let changes = changes(&commanded.unwrap_or(&self.states).gripper);
        (1..changes.len())
            .filter(|&step| changes[step] && !changes[step - 1])
            .map(|step| step + 1)
            .collect()
    }

    /// One entry for each frame as it is stored.
    pub(super) fn stored_idle_frames(&self) -> Vec<bool> {
        let idle = self.idle_frames();
        self.resampled_from
            .as_ref()
            .map_or(idle.clone(), |frames| frames.iter().map(|&frame| idle[frame]).collect())
    }

    /// One entry for each frame.
    pub fn idle_frames(&self) -> Vec<bool> {
        let mut idle = vec![true; self.states.frames()];
        // Each value that stands out makes `span` frames busy, from its own on.
        let mut mark = |values: &[f64], share: f64, span: usize| {
            let least = share * peak(values).unwrap_or(0.0);
            for frame in (0..values.len()).filter(|&frame| values[frame].abs() > least) {
                idle[frame..].iter_mut().take(span).for_each(|idle| *idle = false);
            }
        };
        // A turn of one radian counts as much as a move across the path's radius.
        let lever = Some(radius(&self.states.position)).filter(|&it| it > 0.0).unwrap_or(1.0);
        if self.states.position.nrows() == 0 {
            mark(&self.speed, STILL, 1);
        }
        let moved = steps(&self.states.position).into_iter().zip(steps(&self.states.rotation));
        mark(&moved.map(|(shift, turn)| shift.hypot(lever * turn)).collect::<Vec<_>>(), STILL, 2);

        // Where the actions' meaning is unknown, any that differs from the first may be pressing.
        if let Some(Parts { position, .. }) = self.offsets.as_ref().or(self.actions.as_ref()) {
            let rest = position.column(0) * f64::from(self.offsets.is_none());
            mark(
                &position.column_iter().map(|it| it.metric_distance(&rest)).collect::<Vec<_>>(),
                PRESSING,
                1,
            );
        }
        let delay = (GRIPPER_DELAY * self.rate) as usize + 2;
        for (parts, span) in
            [(&self.states, 2)].into_iter().chain(self.actions.iter().map(|it| (it, delay)))
        {
            mark(
                &changes(&parts.gripper).into_iter().map(f64::from).collect::<Vec<_>>(),
                0.0,
                span,
            );
        }
        idle
    }
}
