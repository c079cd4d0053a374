//! Reads the columns that a mapping names, in SI units.

use nalgebra::{DVector, UnitQuaternion};
use serde_json::json;

use crate::description::Description;
use crate::episode::Episode;
use crate::mapping::{Column, Columns, Side};

/// A state or an action at each frame. A part that the mapping leaves out is empty.
pub(super) struct Trajectory {
    /// The tool's positions, or the joints'.
    pub positions: Vec<DVector<f64>>,
    pub rotations: Vec<UnitQuaternion<f64>>,
    /// How far the gripper is closed, from 0 for open to 1 for shut.
    pub closures: Vec<f64>,
}

/// Reads either the state or the action of episodes.
pub(super) struct TrajectoryReader<'a> {
    side: &'a Side,
    /// The columns of the tool's position, or of the joints.
    position: Option<ColumnPicker>,
    rotation: Option<ColumnPicker>,
    gripper: Option<ColumnPicker>,
}

impl<'a> TrajectoryReader<'a> {
    /// Finds the columns of `side`. A part that names no feature is in `default_feature`.
    pub fn new(
        description: &Description,
        side: &'a Side,
        default_feature: &str,
    ) -> Result<Self, String> {
        let picker = |feature: &Option<String>, columns: &[Column], factor: f64| {
            let feature = feature.as_deref().unwrap_or(default_feature);
            ColumnPicker::new(description, feature, columns, factor)
        };
        let part_picker = |part: &Columns| picker(&part.feature, &part.columns, part.factor());
        let position = side.position.as_ref().or(side.joints.as_ref());
        let position = position.map(part_picker).transpose()?;
        let rotation = side.rotation.as_ref().map(part_picker).transpose()?;
        let gripper = match &side.gripper {
            Some(gripper) => {
                Some(picker(&gripper.feature, std::slice::from_ref(&gripper.column), 1.0)?)
            }
            None => None,
        };
        Ok(Self { side, position, rotation, gripper })
    }

    /// Gives the dataset's names for the columns of the position or the joints.
    pub fn position_names(&self) -> &[String] {
        self.position.as_ref().map_or(&[], |picker| &picker.names)
    }

    /// Reads one episode. Positions and angles are multiplied by `period`, which turns a velocity
    /// into a delta.
    pub fn read(&self, episode: &Episode, period: f64) -> Result<Trajectory, String> {
        let rows = |picker: &Option<ColumnPicker>| {
            picker.as_ref().map_or(Vec::new(), |picker| picker.rows(episode))
        };
        let positions = rows(&self.position).into_iter().map(|row| row * period).collect();
        let closures = rows(&self.gripper).iter().map(|row| self.closure(row[0])).collect();
        let mut rotations = Vec::new();
        for (frame, numbers) in rows(&self.rotation).into_iter().enumerate() {
            let Some(rotation) = self.rotation(numbers, period) else {
                return Err(format!(
                    "frame {frame}: the `rotation` columns hold no rotation of that form"
                ));
            };
            rotations.push(rotation);
        }
        Ok(Trajectory { positions, rotations, closures })
    }

    fn rotation(&self, numbers: DVector<f64>, period: f64) -> Option<UnitQuaternion<f64>> {
        // Three angles can be scaled as they are. Any other form must become a rotation first.
        let form = self.side.rotation.as_ref()?.form?;
        if form.width() == 3 {
            form.read((numbers * period).as_slice())
        } else {
            Some(form.read(numbers.as_slice())?.powf(period))
        }
    }

    fn closure(&self, stored: f64) -> f64 {
        let Some(gripper) = &self.side.gripper else { return 0.0 };
        ((stored - gripper.open) / (gripper.closed - gripper.open)).clamp(0.0, 1.0)
    }
}

/// Picks some columns out of one feature, and scales them.
struct ColumnPicker {
    feature: String,
    indices: Vec<usize>,
    names: Vec<String>,
    factor: f64,
}

impl ColumnPicker {
    /// Finds the columns. An error lists those that the dataset has.
    fn new(
        description: &Description,
        feature: &str,
        columns: &[Column],
        factor: f64,
    ) -> Result<Self, String> {
        let Some(known) = description.columns(feature) else {
            let numeric = description.features.iter().filter(|(_, other)| other.is_numeric());
            let choices = Vec::from_iter(numeric.map(|(name, _)| name.as_str())).join(", ");
            return Err(format!("it has no numeric feature `{feature}`, only {choices}"));
        };
        let mut indices = Vec::new();
        for column in columns {
            let Some(index) = column.index_among(&known) else {
                let choices = known.join(", ");
                return Err(format!("`{feature}` has no column {}, only {choices}", json!(column)));
            };
            indices.push(index);
        }
        let names = indices.iter().map(|&index| known[index].clone()).collect();
        Ok(Self { feature: feature.into(), indices, names, factor })
    }

    /// Gives the picked numbers at each frame.
    fn rows(&self, episode: &Episode) -> Vec<DVector<f64>> {
        let pick = |row: &[f32]| {
            let scaled = self.indices.iter().map(|&index| f64::from(row[index]) * self.factor);
            DVector::from_iterator(self.indices.len(), scaled)
        };
        episode.matrix(&self.feature).unwrap_or_default().rows().map(pick).collect()
    }
}
