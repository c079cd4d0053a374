//! Which columns of a state or an action are its position, its rotation and its gripper.

use nalgebra::DMatrix;
use serde::Serialize;
use showhow_dataset::{Columns, Matrix, RotationForm};

use super::Parts;

/// The columns of each part, by name and by place.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Layout {
    /// The tool's position, or else the joints.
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

    /// As [`Columns::find`] has found it.
    pub(super) fn of_columns(names: &[String], columns: Columns) -> Self {
        let Columns { position, rotation, form, in_degrees, gripper } = columns;
        let form = form.map(|form| form.parse().expect("a form that mappings have"));
        Self { in_degrees, ..Self::new(names, [position, rotation, gripper], form) }
    }

    /// The parts of these rows. An error gives the first frame whose rotation is none.
    pub(super) fn parts(&self, rows: &Matrix) -> Result<Parts, usize> {
        let [position, mut rotation, gripper] = self.places.each_ref().map(|places| {
            DMatrix::from_fn(places.len(), rows.height(), |at, frame| {
                f64::from(rows.row(frame)[places[at]])
            })
        });
        if self.in_degrees {
            rotation.apply(|angle| *angle = angle.to_radians());
        }
        if let Some(form) = self.form {
            let mut matrices = DMatrix::zeros(9, rows.height());
            for (frame, numbers) in rotation.as_slice().chunks_exact(form.width()).enumerate() {
                let matrix = form.read(numbers).ok_or(frame)?.to_rotation_matrix().into_inner()
                    / 2f64.sqrt();
                matrices.column_mut(frame).copy_from_slice(matrix.as_slice());
            }
            rotation = matrices;
        }
        Ok(Parts { position, rotation, gripper })
    }
}
