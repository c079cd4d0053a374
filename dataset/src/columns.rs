//! Which columns of somebody else's state or action are its position, its rotation and its gripper. Every verb decides
//! that here: from the names, checked against the numbers.

use std::collections::BTreeMap;
use std::f32::consts::PI;

use crate::Matrix;

/// Words in the name of what is no part of a posture.
const OTHER_QUANTITIES: [&str; 29] = [
    "force",
    "forces",
    "torque",
    "torques",
    "wrench",
    "effort",
    "current",
    "load",
    "vel",
    "velocity",
    "velocities",
    "qvel",
    "speed",
    "twist",
    "linear",
    "angular",
    "acc",
    "accel",
    "acceleration",
    "gyro",
    "fx",
    "fy",
    "fz",
    "tx",
    "ty",
    "tz",
    "vx",
    "vy",
    "vz",
];
/// Words that make an x, a y and a z Euler angles, or a rotation vector.
const EULER_WORDS: [&str; 2] = ["euler", "rpy"];
const ROTATION_WORDS: [&str; 7] =
    ["rot", "rotation", "rotvec", "ori", "orientation", "angle", "axis"];
/// The last words of names that spell out a rotation, with its form as a mapping file names it.
const ROTATIONS: [(&str, &[&str]); 6] = [
    ("two-columns", &["r11", "r21", "r31", "r12", "r22", "r32"]),
    (QUATERNION, &["qx", "qy", "qz", "qw"]),
    (QUATERNION, &["rx", "ry", "rz", "rw"]),
    (QUATERNION, &["x", "y", "z", "w"]),
    (EULER, &["roll", "pitch", "yaw"]),
    (ROTATION_VECTOR, &["rx", "ry", "rz"]),
];
const QUATERNION: &str = "quaternion-xyzw";
const EULER: &str = "roll-pitch-yaw";
const ROTATION_VECTOR: &str = "rotation-vector";
/// Angles beyond a full turn in radians are taken to be degrees.
const MOST_RADIANS: f32 = 6.4;
/// Of an arm.
const FEWEST_JOINTS: usize = 5;
/// Four columns without telling names are a quaternion if their length is always this near to 1.
const UNIT_TOLERANCE: f32 = 2e-3;

/// The places of each part's columns. A column that is in none of them is not scored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    /// The tool's position, or those of several tools, or else the joints.
    pub position: Vec<usize>,
    /// Empty unless there is exactly one rotation.
    pub rotation: Vec<usize>,
    /// That rotation's form, as a mapping file names it.
    pub form: Option<&'static str>,
    /// Whether its angles are degrees.
    pub in_degrees: bool,
    /// Those whose name holds `gripper` or `finger`.
    pub gripper: Vec<usize>,
}

/// Columns whose names differ only in their last word.
struct Group {
    words: Vec<String>,
    places: BTreeMap<String, Vec<usize>>,
}

impl Group {
    /// Takes out one column for each of these last words, if it has them all.
    fn take(&mut self, endings: &[&str]) -> Option<Vec<usize>> {
        let has = |ending: &&str| self.places.get(*ending).is_some_and(|places| !places.is_empty());
        endings.iter().all(has).then(|| {
            endings
                .iter()
                .map(|ending| self.places.get_mut(*ending).expect("it has them").remove(0))
                .collect()
        })
    }

    fn names(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }
}

fn words(name: &str) -> Vec<String> {
    name.split(|it: char| !it.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn groups(names: &[String], places: &[usize]) -> Vec<Group> {
    let mut groups = BTreeMap::<Vec<String>, BTreeMap<String, Vec<usize>>>::new();
    for &place in places {
        let mut words = words(&names[place]);
        let last = words.pop().unwrap_or_default();
        groups.entry(words).or_default().entry(last).or_default().push(place);
    }
    groups.into_iter().map(|(words, places)| Group { words, places }).collect()
}

impl Columns {
    /// For columns of these names, whose numbers are in `episodes`.
    pub fn find(names: &[String], episodes: &[&Matrix]) -> Self {
        let rows = || episodes.iter().flat_map(|episode| episode.rows());

        // Set the gripper apart, and then forces and speeds, unless there is nothing else.
        let is_gripper = |at: &usize| {
            ["gripper", "finger"].iter().any(|word| names[*at].to_lowercase().contains(word))
        };
        let (gripper, others): (Vec<_>, Vec<_>) = (0..names.len()).partition(is_gripper);
        if others.is_empty() {
            return Self { position: gripper, ..Self::default() };
        }
        let is_posture = |at: &usize| {
            !words(&names[*at]).iter().any(|word| OTHER_QUANTITIES.contains(&word.as_str()))
        };
        let mut posture = Vec::from_iter(others.iter().copied().filter(is_posture));
        if posture.is_empty() {
            posture.clone_from(&others);
        }

        // Find the rotations and the points that the names spell out.
        let (mut rotations, mut points) = (Vec::new(), Vec::new());
        for mut group in groups(names, &posture) {
            for (form, endings) in ROTATIONS {
                rotations.extend(
                    std::iter::from_fn(|| group.take(endings)).map(|places| (form, places)),
                );
            }
            while let Some(places) =
                group.take(&["x", "y", "z"]).or_else(|| group.take(&["x", "y"]))
            {
                match places.len() {
                    3 if group.names(&EULER_WORDS) => rotations.push((EULER, places)),
                    3 if group.names(&ROTATION_WORDS) => rotations.push((ROTATION_VECTOR, places)),
                    _ => points.push(places),
                }
            }
        }

        // An x and a y among an arm's joints are its mobile base's. Without a point, roll, pitch and yaw are joints.
        points.retain(|places| places.len() == 3 || posture.len() < places.len() + FEWEST_JOINTS);
        rotations.retain(|(form, _)| *form != EULER || !points.is_empty());

        // Where the names say nothing, the numbers still give a quaternion away.
        if rotations.is_empty() && rows().next().is_some() {
            let mut unnamed = Vec::from_iter(
                posture.iter().copied().filter(|at| points.iter().all(|it| !it.contains(at))),
            );
            let is_unit = |row: &[f32], places: &[usize]| {
                (places.iter().map(|&at| row[at].powi(2)).sum::<f32>().sqrt() - 1.0).abs()
                    < UNIT_TOLERANCE
            };
            while let Some(start) =
                unnamed.windows(4).position(|places| rows().all(|row| is_unit(row, places)))
            {
                rotations.push((QUATERNION, unnamed.drain(start..start + 4).collect()));
            }
        }

        // Without a named point, the position is all that is left, which suits joints.
        let is_free = |at: &usize| rotations.iter().all(|(_, places)| !places.contains(at));
        let candidates = [points.concat(), posture.into_iter().filter(is_free).collect(), others];
        let position = candidates.into_iter().find(|places| !places.is_empty()).unwrap_or_default();
        let only = (rotations.len() == 1)
            .then(|| rotations.remove(0))
            .filter(|(_, it)| !position.contains(&it[0]));
        let (form, rotation) = only.unzip();
        let rotation: Vec<usize> = rotation.unwrap_or_default();
        let is_large = |row: &[f32]| rotation.iter().any(|&at| row[at].abs() > MOST_RADIANS);
        Self {
            in_degrees: rotation.len() == 3 && rows().any(is_large),
            position,
            rotation,
            form,
            gripper,
        }
    }

    /// The first angle that jumps by most of a turn from one frame to the next, as one that wraps at 180 degrees does.
    pub fn wrapping_angle(&self, episode: &Matrix) -> Option<usize> {
        let jump = 1.5 * if self.in_degrees { 180.0 } else { PI };
        let wraps = |&at: &usize| {
            episode.rows().zip(episode.rows().skip(1)).any(|(a, b)| (a[at] - b[at]).abs() > jump)
        };
        self.rotation.iter().copied().filter(|_| self.rotation.len() == 3).find(wraps)
    }

    /// These columns as one table of a mapping file.
    fn as_mapping(&self, title: &str, feature: &str) -> String {
        let part =
            |key: &str, rest: String| format!("{key} = {{ feature = {feature:?}, {rest} }}\n");
        let mut table = format!("[{title}]\n");
        if self.position.len() == 3 {
            table += &part("position", format!("columns = {:?}, unit = \"m\"", self.position));
        } else {
            table += &part("joints", format!("columns = {:?}, unit = \"rad\"", self.position));
        }
        if let Some(form) = self.form {
            let unit = if self.in_degrees { ", unit = \"deg\"" } else { ", unit = \"rad\"" };
            let unit = if self.rotation.len() == 3 { unit } else { "" };
            table +=
                &part("rotation", format!("columns = {:?}, form = {form:?}{unit}", self.rotation));
        }
        table.extend(
            self.gripper
                .first()
                .map(|at| part("gripper", format!("column = {at}, open = 1, closed = 0"))),
        );
        table
    }
}

/// The remedy for a layout that is unclear: a mapping file with our best guesses, for a person to correct. Each side is
/// a feature's name with its columns.
pub fn ready_mapping(state: (&str, &Columns), absolute_action: Option<(&str, &Columns)>) -> String {
    let action = match absolute_action {
        Some((feature, columns)) => columns.as_mapping("action", feature) + "kind = \"absolute\"\n",
        None => "[action]\nkind = \"next-state\"\n".into(),
    };
    let state = state.1.as_mapping("state", state.0);
    format!(
        "correct these guesses, and give them to `showhow convert --mapping FILE`:\n\n{state}\n{action}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The position's and the rotation's places.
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
