//! What the names of columns say about their content.

use std::collections::BTreeMap;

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
/// Words that make an x, a y and a z Euler angles.
const EULER_WORDS: [&str; 2] = ["euler", "rpy"];
/// Words that make an x, a y and a z a rotation vector.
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
pub(super) const QUATERNION: &str = "quaternion-xyzw";
pub(super) const EULER: &str = "roll-pitch-yaw";
const ROTATION_VECTOR: &str = "rotation-vector";

/// Tells whether a column is the gripper's.
pub(super) fn is_gripper(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("gripper") || name.contains("finger")
}

/// Tells whether a column may be part of a posture, as a force or a speed is not.
pub(super) fn is_posture(name: &str) -> bool {
    !words(name).iter().any(|word| OTHER_QUANTITIES.contains(&word.as_str()))
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The columns of one rotation.
pub(super) struct RotationColumns {
    /// Its form, as a mapping file names it.
    pub form: &'static str,
    pub columns: Vec<usize>,
}

/// The points and the rotations that names spell out.
#[derive(Default)]
pub(super) struct NamedParts {
    /// The two or three columns of each point.
    pub points: Vec<Vec<usize>>,
    pub rotations: Vec<RotationColumns>,
}

impl NamedParts {
    /// Searches the columns whose indices are in `candidates`.
    pub fn find(names: &[String], candidates: &[usize]) -> Self {
        let mut parts = Self::default();
        for (first_words, mut group) in group_by_first_words(names, candidates) {
            // Rotations go first, so that a quaternion's x, y and z are not taken for a point.
            for (form, last_words) in ROTATIONS {
                while let Some(columns) = group.take(last_words) {
                    parts.rotations.push(RotationColumns { form, columns });
                }
            }

            // An x, a y and a z are a point, unless the rest of their name says otherwise.
            let mentions =
                |words: &[&str]| first_words.iter().any(|word| words.contains(&word.as_str()));
            while let Some(columns) = group.take(&["x", "y", "z"]) {
                if mentions(&EULER_WORDS) {
                    parts.rotations.push(RotationColumns { form: EULER, columns });
                } else if mentions(&ROTATION_WORDS) {
                    parts.rotations.push(RotationColumns { form: ROTATION_VECTOR, columns });
                } else {
                    parts.points.push(columns);
                }
            }

            // An x and a y that are left are a point in the plane.
            while let Some(columns) = group.take(&["x", "y"]) {
                parts.points.push(columns);
            }
        }
        parts
    }
}

/// Columns whose names differ only in their last word.
#[derive(Default)]
struct NameGroup {
    by_last_word: BTreeMap<String, Vec<usize>>,
}

impl NameGroup {
    /// Takes out one column for each of these last words, if it has them all.
    fn take(&mut self, last_words: &[&str]) -> Option<Vec<usize>> {
        let has = |word: &&str| self.by_last_word.get(*word).is_some_and(|it| !it.is_empty());
        if !last_words.iter().all(has) {
            return None;
        }
        let mut columns = Vec::new();
        for &word in last_words {
            columns.push(self.by_last_word.get_mut(word).expect("it has them").remove(0));
        }
        Some(columns)
    }
}

/// Groups columns by all words of their names but the last.
fn group_by_first_words(names: &[String], columns: &[usize]) -> BTreeMap<Vec<String>, NameGroup> {
    let mut groups = BTreeMap::<_, NameGroup>::new();
    for &column in columns {
        let mut words = words(&names[column]);
        let last_word = words.pop().unwrap_or_default();
        groups.entry(words).or_default().by_last_word.entry(last_word).or_default().push(column);
    }
    groups
}
