//! Which columns of somebody else's state or action are its position, its rotation and its gripper.
//! Every verb decides that here: from the names, checked against the numbers.

use std::f32::consts::PI;

use super::names::{EULER, NamedParts, QUATERNION, RotationColumns, is_gripper, is_posture};
use crate::matrix::Matrix;

/// Angles beyond a full turn in radians are taken to be degrees.
const MOST_RADIANS: f32 = 6.4;
/// An arm has at least this many joints.
const FEWEST_JOINTS: usize = 5;
/// Four columns without telling names are a quaternion if their length is always this near to 1.
const UNIT_TOLERANCE: f32 = 2e-3;

/// The indices of each part's columns. A column that is in none of them is not scored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    /// The tool's position, or those of several tools, or else the joints.
    pub position: Vec<usize>,
    /// The rotation's columns. It is empty unless there is exactly one rotation.
    pub rotation: Vec<usize>,
    /// That rotation's form, as a mapping file names it.
    pub form: Option<&'static str>,
    /// Whether its angles are degrees.
    pub in_degrees: bool,
    /// The columns whose name holds `gripper` or `finger`.
    pub gripper: Vec<usize>,
}

impl Columns {
    /// Finds the parts among columns of these names, whose numbers are in `episodes`.
    pub fn find(names: &[String], episodes: &[&Matrix]) -> Self {
        // Set the gripper apart, and then forces and speeds, unless there is nothing else.
        let (gripper, others): (Vec<_>, Vec<_>) =
            (0..names.len()).partition(|&at| is_gripper(&names[at]));
        if others.is_empty() {
            return Self { position: gripper, ..Self::default() };
        }
        let mut posture = others.clone();
        posture.retain(|&at| is_posture(&names[at]));
        if posture.is_empty() {
            posture.clone_from(&others);
        }

        // Find the rotations and the points that the names spell out.
        let NamedParts { mut points, mut rotations } = NamedParts::find(names, &posture);

        // An x and a y among an arm's joints are its mobile base's. Without a point, roll, pitch
        // and yaw are joints.
        points.retain(|point| point.len() == 3 || posture.len() < point.len() + FEWEST_JOINTS);
        rotations.retain(|rotation| rotation.form != EULER || !points.is_empty());
        let point_columns = points.concat();

        // Where the names say nothing, the numbers still give a quaternion away.
        if rotations.is_empty() && rows(episodes).next().is_some() {
            let unnamed = posture.iter().copied().filter(|at| !point_columns.contains(at));
            rotations = unit_quaternions(unnamed.collect(), episodes);
        }

        // Without a named point, the position is all that is left, which suits joints.
        posture.retain(|at| rotations.iter().all(|rotation| !rotation.columns.contains(at)));
        let candidates = [point_columns, posture, others];
        let position = candidates.into_iter().find(|it| !it.is_empty()).unwrap_or_default();
        let mut found = Self { position, gripper, ..Self::default() };

        // A rotation counts only if it is the only one, and does not serve as the position.
        if let [only] = &rotations[..]
            && !found.position.contains(&only.columns[0])
        {
            let is_large =
                |row: &[f32]| only.columns.iter().any(|&at| row[at].abs() > MOST_RADIANS);
            found.in_degrees = only.columns.len() == 3 && rows(episodes).any(is_large);
            found.form = Some(only.form);
            found.rotation.clone_from(&only.columns);
        }
        found
    }

    /// Finds the first angle that jumps by most of a turn from one frame to the next, as one that
    /// wraps at 180 degrees does.
    pub fn wrapping_angle(&self, episode: &Matrix) -> Option<usize> {
        if self.rotation.len() != 3 {
            return None;
        }
        let jump = 1.5 * if self.in_degrees { 180.0 } else { PI };
        let wraps = |&at: &usize| {
            let mut neighbours = episode.rows().zip(episode.rows().skip(1));
            neighbours.any(|(row, next)| (row[at] - next[at]).abs() > jump)
        };
        self.rotation.iter().copied().find(wraps)
    }
}

fn rows<'a>(episodes: &'a [&Matrix]) -> impl Iterator<Item = &'a [f32]> {
    episodes.iter().flat_map(|episode| episode.rows())
}

/// Finds each run of four columns among `candidates` whose length is 1 in every frame.
fn unit_quaternions(mut candidates: Vec<usize>, episodes: &[&Matrix]) -> Vec<RotationColumns> {
    let is_always_unit = |columns: &[usize]| {
        rows(episodes).all(|row| {
            let length = columns.iter().map(|&at| row[at].powi(2)).sum::<f32>().sqrt();
            (length - 1.0).abs() < UNIT_TOLERANCE
        })
    };
    let mut quaternions = Vec::new();
    while let Some(start) = candidates.windows(4).position(is_always_unit) {
        let columns = candidates.drain(start..start + 4).collect();
        quaternions.push(RotationColumns { form: QUATERNION, columns });
    }
    quaternions
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the position's and the rotation's columns.
    fn parts(names: &str, row: &[f32]) -> [Vec<usize>; 2] {
        let names = Vec::from_iter(names.split(' ').map(String::from));
        let values = row.iter().copied().chain(std::iter::repeat(0.3)).take(names.len()).collect();
        let found = Columns::find(&names, &[&Matrix { width: names.len(), values }]);
        [found.position, found.rotation]
    }

    #[test]
    fn forces_speeds_and_parts_of_rotations_are_no_position() {
        assert_eq!(parts("joint_1 joint_2 force_x force_y force_z", &[]), [vec![0, 1], vec![]]);
        assert_eq!(parts("hip.pos knee.pos hip.vel knee.vel fx fy fz", &[]), [vec![0, 1], vec![]]);
        assert_eq!(parts("j1 j2 quat.w quat.x quat.y quat.z", &[]), [vec![0, 1], vec![3, 4, 5, 2]]);
        assert_eq!(
            parts("Pos_X Pos_Y Pos_Z Euler_X Euler_Y Euler_Z", &[]),
            [vec![0, 1, 2], vec![3, 4, 5]]
        );
        assert_eq!(
            parts("l.x l.y l.z l.qx l.qy l.qz l.qw r.x r.y r.z r.qx r.qy r.qz r.qw", &[]),
            [vec![0, 1, 2, 7, 8, 9], vec![]]
        );
        assert_eq!(parts("vx vy vz gripper", &[]), [vec![0, 1, 2], vec![]]);
    }

    #[test]
    fn a_mobile_base_and_a_humanoids_shoulders_do_not_hide_the_joints() {
        assert_eq!(
            parts("base_linear_x base_linear_y base_angular_z pan lift", &[]),
            [vec![3, 4], vec![]]
        );
        assert_eq!(parts("x y a b c d e", &[]), [Vec::from_iter(0..7), vec![]]);
        assert_eq!(
            parts("shoulder_pitch shoulder_roll shoulder_yaw elbow", &[]),
            [vec![0, 1, 2, 3], vec![]]
        );
    }

    #[test]
    fn a_quaternion_without_a_name_is_told_by_its_length() {
        assert_eq!(
            parts("0 1 2 3 4 5 6", &[0.4, 0.1, 0.3, 0.5, 0.5, 0.5, 0.5]),
            [vec![0, 1, 2], vec![3, 4, 5, 6]]
        );
    }
}
