//! Which frames of an episode are idle. A grasp in progress and a held press are not.

use nalgebra::DMatrix;
use showhow_base::statistics::median;

use super::motion::{Motion, steps};
use super::smoothness::{peak, radius};

/// Slower than this share of the episode's top speed is standing still.
const STILL: f64 = 0.05;
/// A target further away than this share of the episode's furthest is pressing. Friction holds a
/// smaller one.
const PRESSING: f64 = 0.25;
/// A gripper may take this long to answer a command, in seconds.
const GRIPPER_DELAY: f64 = 1.0;

/// Tells, for each step from a frame to the next, whether any row changes by more than its noise
/// and 1% of its range.
fn changes(gripper: &DMatrix<f64>) -> Vec<bool> {
    let mut changes = vec![false; gripper.ncols() - 1];
    for row in gripper.row_iter().filter(|row| row.len() > 1) {
        let pairs = row.iter().zip(row.iter().skip(1));
        let sizes = Vec::from_iter(pairs.map(|(before, after)| (after - before).abs()));
        let noise = 5.0 * median(sizes.iter().copied());
        let threshold = noise.max(0.01 * (row.max() - row.min()));
        for (change, size) in changes.iter_mut().zip(sizes) {
            *change |= size > threshold;
        }
    }
    changes
}

/// Marks `span` frames as busy, from each value on that exceeds this `share` of the largest.
fn mark_busy(idle: &mut [bool], values: &[f64], share: f64, span: usize) {
    let threshold = share * peak(values).unwrap_or(0.0);
    for (frame, value) in values.iter().enumerate() {
        if value.abs() > threshold {
            let end = frame.saturating_add(span).min(idle.len());
            idle[frame..end].fill(false);
        }
    }
}

/// Marks `span` frames as busy, from each change of the gripper on.
fn mark_gripping(idle: &mut [bool], gripper: &DMatrix<f64>, span: usize) {
    let changed = Vec::from_iter(changes(gripper).into_iter().map(f64::from));
    mark_busy(idle, &changed, 0.0, span);
}

impl Motion {
    /// Gives the frames at which the gripper starts to open or to close.
    pub(super) fn grasps(&self) -> Vec<usize> {
        let commanded = self.actions.as_ref().filter(|actions| actions.gripper.nrows() > 0);
        let changes = changes(&commanded.unwrap_or(&self.states).gripper);
        let starts = (1..changes.len()).filter(|&step| changes[step] && !changes[step - 1]);
        starts.map(|step| step + 1).collect()
    }

    /// Tells whether each frame is idle, for the frames as they are stored.
    pub(super) fn stored_idle_frames(&self) -> Vec<bool> {
        let idle = self.idle_frames();
        match &self.resampled_from {
            Some(frames) => frames.iter().map(|&frame| idle[frame]).collect(),
            None => idle,
        }
    }

    /// Tells whether each frame is idle.
    pub fn idle_frames(&self) -> Vec<bool> {
        let mut idle = vec![true; self.states.frames()];

        // A frame is busy while the tool moves.
        if !self.has_path() {
            mark_busy(&mut idle, &self.speed, STILL, 1);
        }
        mark_busy(&mut idle, &self.pose_steps(), STILL, 2);

        // It is busy while the target presses the tool against something.
        if let Some(distances) = self.target_distances() {
            mark_busy(&mut idle, &distances, PRESSING, 1);
        }

        // It is busy while the gripper moves, or may still be answering a command.
        mark_gripping(&mut idle, &self.states.gripper, 2);
        if let Some(actions) = &self.actions {
            let delay = (GRIPPER_DELAY * self.rate) as usize + 2;
            mark_gripping(&mut idle, &actions.gripper, delay);
        }
        idle
    }

    /// Gives the length of each step of the pose. A turn of one radian counts as much as a move
    /// across the path's radius.
    fn pose_steps(&self) -> Vec<f64> {
        let radius = radius(&self.states.position);
        let lever = if radius > 0.0 { radius } else { 1.0 };
        let steps = steps(&self.states.position).into_iter().zip(steps(&self.states.rotation));
        steps.map(|(shift, turn)| shift.hypot(lever * turn)).collect()
    }

    /// Gives each frame's distance to its target. Where the actions' meaning is unknown, the
    /// distance from the first action stands in for it.
    fn target_distances(&self) -> Option<Vec<f64>> {
        let position = &self.offsets.as_ref().or(self.actions.as_ref())?.position;
        let rest = position.column(0) * f64::from(self.offsets.is_none());
        Some(position.column_iter().map(|column| column.metric_distance(&rest)).collect())
    }
}
