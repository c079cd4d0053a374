//! What hand guiding leaves behind.

use nalgebra::SVector;
use serde::Deserialize;
use showhow_dataset::{ACTION, Episode, Matrix, STATE};
use showhow_robot::{Command, Delta, Gripper, GripperModel, Joints, Pose, Setup, Wrench, pose};

use crate::Trajectory;
use crate::features::{JOINTS, WRIST_WRENCH};

/// The last pose is held this long, so that the lagging arm arrives, s.
const SETTLING_TIME: f64 = 0.4;

/// A recording is still replayed if the hand took a joint this far past its range, rad.
const JOINT_LEEWAY: f64 = 0.01;
/// It is also replayed if the hand took the tool this far out of the workspace, m.
const WORKSPACE_LEEWAY: f64 = 0.04;

/// Two tools are the same if their centre points are this close, m.
const SAME_TOOL: f64 = 1e-3;
/// Two loads are the same if their masses are this close, kg, and their moments about the flange
/// this close, kg m.
const SAME_MASS: f64 = 0.05;
const SAME_MOMENT: f64 = 0.005;

/// Fails unless a recording that was made with the stored setup `recorded` had this arm's tool. A
/// physical arm must also carry the same payload, since what it carries takes up room that the
/// demonstration may not have left.
pub(crate) fn check_same_tool(
    recorded: &serde_json::Value,
    setup: &Setup,
    is_physical: bool,
) -> Result<(), String> {
    let then = GripperModel::deserialize(&recorded["model"]["hand"])
        .map_err(|_| "it does not say which tool it had")?;
    let now = setup.model.hand;
    if (then.tool_offset - now.tool_offset).abs() > SAME_TOOL {
        return Err(format!(
            "it had a `tool_offset` of {} m, and this arm has {} m, so it is not replayed",
            then.tool_offset, now.tool_offset
        ));
    }
    let moment = |hand: GripperModel| hand.inertia.centre * hand.inertia.mass;
    let is_same_load = (then.inertia.mass - now.inertia.mass).abs() <= SAME_MASS
        && (moment(then) - moment(now)).norm() <= SAME_MOMENT;
    if is_physical && !is_same_load {
        return Err(format!(
            "it had another `payload` than this arm ({:.2} kg with the hand, and now {:.2} kg), \
             so it is not replayed",
            then.inertia.mass, now.inertia.mass
        ));
    }
    Ok(())
}

/// A guided demonstration. Each list has one entry for each frame, of which there is at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// The tool's poses.
    pub poses: Vec<Pose>,
    /// The arm's joint angles.
    pub joints: Vec<Joints>,
    /// The operator's gripper commands.
    pub grippers: Vec<Gripper>,
    /// The wrenches from a wrist sensor, if there was one.
    pub wrist_wrenches: Option<Vec<Wrench>>,
}

fn vectors<const N: usize>(matrix: Matrix) -> Option<Vec<SVector<f64, N>>> {
    (matrix.width == N)
        .then(|| matrix.rows().map(|row| SVector::<f32, N>::from_row_slice(row).cast()).collect())
}

impl Recording {
    /// Reads a stored episode, if that has the columns.
    pub fn from_stored(episode: &Episode) -> Option<Self> {
        Some(Self {
            poses: episode
                .matrix(STATE)
                .filter(|state| state.width >= 9)?
                .rows()
                .map(pose::from_position_and_6d)
                .collect(),
            joints: vectors(episode.matrix(JOINTS)?)?,
            grippers: vectors::<7>(episode.matrix(ACTION)?)?
                .iter()
                .map(|action| Gripper::from_value(action[6] as f32))
                .collect(),
            wrist_wrenches: episode.matrix(WRIST_WRENCH).and_then(vectors),
        })
    }

    /// Fails, naming the first frame, if it goes where this arm may not.
    pub fn check_within(&self, Setup { model, limits, .. }: &Setup) -> Result<(), String> {
        for (frame, (joints, pose)) in self.joints.iter().zip(&self.poses).enumerate() {
            let outside = if model.joint_margin(joints) < -JOINT_LEEWAY {
                format!("the joint limits of this arm ({})", model.name)
            } else if limits.excursion(pose).norm() > WORKSPACE_LEEWAY {
                "the workspace".into()
            } else {
                continue;
            };
            return Err(format!("its frame {frame} is outside {outside}, so it is not replayed"));
        }
        Ok(())
    }

    /// Gives a copy with the last frame repeated for the settling time.
    pub(super) fn padded(&self, period: f64) -> Self {
        fn pad<T: Copy>(values: &[T], count: usize) -> Vec<T> {
            values.iter().chain(values.last().into_iter().cycle().take(count)).copied().collect()
        }
        let count = (SETTLING_TIME / period).ceil() as usize;
        Self {
            poses: pad(&self.poses, count),
            joints: pad(&self.joints, count),
            grippers: pad(&self.grippers, count),
            wrist_wrenches: self.wrist_wrenches.as_ref().map(|wrenches| pad(wrenches, count)),
        }
    }

    /// Gives the commands `target[t] = demo[t + 1] + correction[t]`.
    pub(super) fn commands(&self, corrections: &[Delta]) -> Vec<Command> {
        let command = |(step, correction)| {
            Command::target(pose::displace(&self.poses[step + 1], correction), self.grippers[step])
        };
        corrections.iter().enumerate().map(command).collect()
    }

    /// Gives the errors `demo[t + 1] - p[t + 1]` for each step `t` that the pass made.
    pub(super) fn errors(&self, pass: &Trajectory) -> Vec<Delta> {
        self.poses
            .iter()
            .zip(pass.observations())
            .skip(1)
            .map(|(demo, seen)| pose::difference(demo, &seen.robot.pose))
            .collect()
    }

    /// Gives the root mean square of a pass's position errors, m.
    pub(super) fn tracking_error(&self, pass: &Trajectory) -> f64 {
        let errors = self.errors(pass);
        (errors.iter().map(|error| pose::linear(error).norm_squared()).sum::<f64>()
            / errors.len().max(1) as f64)
            .sqrt()
    }
}
