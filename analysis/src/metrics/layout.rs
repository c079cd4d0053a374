//! Which columns of a state or an action are its position, its rotation and its gripper.

use nalgebra::DMatrix;
use serde::Serialize;
use showhow_dataset::{Columns, Matrix, RotationForm};

use super::motion::Parts;

/// The columns of each part, by name and by index.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Layout {
    /// The columns of the tool's position, or else of the joints.
    pub position: Vec<String>,
    /// The columns of the rotation. There are none where no rotation is recognised.
    pub rotation: Vec<String>,
    /// Whether that rotation's angles are read as degrees.
    pub in_degrees: bool,
    /// The columns whose name holds `gripper` or `finger`.
    pub gripper: Vec<String>,
    #[serde(skip)]
    indices: ColumnIndices,
    /// The form of the rotation. It is `None` for a rotation that is used as it is stored.
    #[serde(skip)]
    form: Option<RotationForm>,
}

/// The indices of each part's columns.
#[derive(Clone, Debug, Default, PartialEq)]
struct ColumnIndices {
    position: Vec<usize>,
    rotation: Vec<usize>,
    gripper: Vec<usize>,
}

impl Layout {
    fn new(names: &[String], indices: ColumnIndices, form: Option<RotationForm>) -> Self {
        let named = |indices: &[usize]| indices.iter().map(|&index| names[index].clone()).collect();
        Self {
            position: named(&indices.position),
            rotation: named(&indices.rotation),
            in_degrees: false,
            gripper: named(&indices.gripper),
            indices,
            form,
        }
    }

    /// Gives the layout of our own actions, which have 7 columns.
    pub(super) fn of_pose_delta(names: &[String]) -> Self {
        let indices =
            ColumnIndices { position: vec![0, 1, 2], rotation: vec![3, 4, 5], gripper: vec![6] };
        Self::new(names, indices, None)
    }

    /// Gives the layout that [`Columns::find`] has found.
    pub(super) fn of_columns(names: &[String], columns: Columns) -> Self {
        let Columns { position, rotation, form, in_degrees, gripper } = columns;
        let form = form.map(|form| form.parse().expect("a form that mappings have"));
        Self { in_degrees, ..Self::new(names, ColumnIndices { position, rotation, gripper }, form) }
    }

    /// Splits rows into their parts. An error gives the first frame whose rotation is none.
    pub(super) fn parts(&self, rows: &Matrix) -> Result<Parts, usize> {
        let select = |columns: &[usize]| {
            DMatrix::from_fn(columns.len(), rows.height(), |axis, frame| {
                f64::from(rows.row(frame)[columns[axis]])
            })
        };
        let mut rotation = select(&self.indices.rotation);
        if self.in_degrees {
            rotation.apply(|angle| *angle = angle.to_radians());
        }
        if let Some(form) = self.form {
            rotation = rotation_matrices(&rotation, form)?;
        }
        let position = select(&self.indices.position);
        let gripper = select(&self.indices.gripper);
        Ok(Parts { position, rotation, gripper })
    }
}

/// Turns each column into a rotation matrix over √2, so that the distance between two near ones is
/// their angle. An error gives the first column that is no rotation.
fn rotation_matrices(stored: &DMatrix<f64>, form: RotationForm) -> Result<DMatrix<f64>, usize> {
    let mut matrices = DMatrix::zeros(9, stored.ncols());
    for (frame, numbers) in stored.as_slice().chunks_exact(form.width()).enumerate() {
        let rotation = form.read(numbers).ok_or(frame)?;
        let matrix = rotation.to_rotation_matrix().into_inner() / 2f64.sqrt();
        matrices.column_mut(frame).copy_from_slice(matrix.as_slice());
    }
    Ok(matrices)
}

impl std::fmt::Display for Layout {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let rotation = if self.in_degrees { "rotation in degrees" } else { "rotation" };
        let parts =
            [("position", &self.position), (rotation, &self.rotation), ("gripper", &self.gripper)];
        let present = parts.iter().filter(|(_, names)| !names.is_empty());
        let listed = present.map(|(part, names)| format!("{part} [{}]", names.join(", ")));
        out.write_str(&Vec::from_iter(listed).join(", "))
    }
}
