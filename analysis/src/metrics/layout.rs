//! Which columns of a state or an action are its position, its rotation and its gripper.

use nalgebra::DMatrix;
use serde::Serialize;
use showhow_dataset::Matrix;
use showhow_scenarios::RotationForm;

use super::Parts;

/// The endings of column names that spell out a rotation.
const ROTATIONS: [(RotationForm, &[&str]); 5] = [
    (RotationForm::TwoColumns, &["r11", "r21", "r31", "r12", "r22", "r32"]),
    (RotationForm::QuaternionXyzw, &["qx", "qy", "qz", "qw"]),
    (RotationForm::QuaternionXyzw, &["rx", "ry", "rz", "rw"]),
    (RotationForm::RollPitchYaw, &["roll", "pitch", "yaw"]),
    (RotationForm::RotationVector, &["rx", "ry", "rz"]),
];
/// Angles beyond a full turn in radians are taken to be degrees.
const MOST_RADIANS: f32 = 6.4;

/// The columns of each part, by name and by place.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Layout {
    /// The tool's position, or else every column but the gripper's.
    pub position: Vec<String>,
    /// Empty where no rotation is recognised.
    pub rotation: Vec<String>,
    /// Whether that rotation's angles are read as degrees.
    pub in_degrees: bool,
    /// Those whose name holds `gripper` or `finger`.
    pub gripper: Vec<String>,
    #[serde(skip)]
    places: [Vec<usize>; 3],
    /// `None` for a rotation that is used as it is stored.
    #[serde(skip)]
    form: Option<RotationForm>,
}

impl Layout {
    fn new(names: &[String], places: [Vec<usize>; 3], form: Option<RotationForm>) -> Self {
        let [position, rotation, gripper] =
            places.each_ref().map(|it| it.iter().map(|&at| names[at].clone()).collect());
        Self { position, rotation, in_degrees: false, gripper, places, form }
    }

    /// Of our own actions, which have 7 columns.
    pub(super) fn of_pose_delta(names: &[String]) -> Self {
        Self::new(names, [vec![0, 1, 2], vec![3, 4, 5], vec![6]], None)
    }

    /// From the last word of each name. `values` tell degrees from radians.
    pub(super) fn from_names<'a>(names: &[String], values: impl Iterator<Item = &'a Matrix>) -> Self {
        let lower: Vec<String> = names.iter().map(|name| name.to_lowercase()).collect();
        let is_gripper = |at: &usize| ["gripper", "finger"].iter().any(|word| lower[*at].contains(word));
        let (gripper, others): (Vec<_>, Vec<_>) = (0..names.len()).partition(is_gripper);
        let find = |endings: &[&str]| -> Option<Vec<usize>> {
            let only = |ending: &&str| {
                let mut found = others.iter().filter(|&&at| lower[at].rsplit(['.', '_', '/']).next() == Some(ending));
                found.next().copied().filter(|_| found.next().is_none())
            };
            endings.iter().map(only).collect()
        };
        let Some(position) = find(&["x", "y", "z"]).or_else(|| find(&["x", "y"])) else {
            let places = if others.is_empty() { [gripper, others, Vec::new()] } else { [others, Vec::new(), gripper] };
            return Self::new(names, places, None);
        };
        let (form, rotation) = ROTATIONS.iter().find_map(|(form, endings)| Some((*form, find(endings)?))).unzip();
        let rotation = rotation.unwrap_or_default();
        let is_large = |row: &[f32]| rotation.iter().any(|&at| row[at].abs() > MOST_RADIANS);
        let in_degrees = rotation.len() == 3 && values.flat_map(Matrix::rows).any(is_large);
        Self { in_degrees, ..Self::new(names, [position, rotation, gripper], form) }
    }

    /// The parts of these rows. An error gives the first frame whose rotation is none.
    pub(super) fn parts(&self, rows: &Matrix) -> Result<Parts, usize> {
        let [position, mut rotation, gripper] = self.places.each_ref().map(|places| {
            DMatrix::from_fn(places.len(), rows.height(), |at, frame| f64::from(rows.row(frame)[places[at]]))
        });
        if self.in_degrees {
            rotation.apply(|angle| *angle = angle.to_radians());
        }
        if let Some(form) = self.form {
            let mut matrices = DMatrix::zeros(9, rows.height());
            for (frame, numbers) in rotation.as_slice().chunks_exact(form.width()).enumerate() {
                let matrix = form.read(numbers).ok_or(frame)?.to_rotation_matrix().into_inner() / 2f64.sqrt();
                matrices.column_mut(frame).copy_from_slice(matrix.as_slice());
            }
            rotation = matrices;
        }
        Ok(Parts { position, rotation, gripper })
    }
}
