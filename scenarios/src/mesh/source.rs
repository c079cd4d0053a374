//! How a scenario names a mesh file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};

use super::formats::read_mesh;
use super::triangles::Mesh;

/// The length that 1 stands for in a mesh file. Files do not say, so it must be given.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LengthUnit {
    /// Lengths are in metres.
    M,
    /// Lengths are in centimetres.
    Cm,
    /// Lengths are in millimetres.
    Mm,
    /// Lengths are in inches.
    In,
}

impl LengthUnit {
    fn in_metres(self) -> f32 {
        match self {
            Self::M => 1.0,
            Self::Cm => 0.01,
            Self::Mm => 0.001,
            Self::In => 0.0254,
        }
    }
}

/// A mesh file, and once loaded its triangles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeshSource {
    /// The file's path, relative to the scenario file.
    pub file: PathBuf,
    /// The file's unit of length.
    pub unit: LengthUnit,
    /// Whether the mesh collides as its convex hull, which is faster. Otherwise it is split into
    /// convex pieces.
    #[serde(default)]
    pub convex: bool,
    /// The triangles. They are stored with datasets, so that those do not depend on the file.
    #[serde(default)]
    pub mesh: Arc<Mesh>,
}

impl MeshSource {
    /// Reads the file from `folder`, unless the triangles are there already.
    pub(crate) fn load(&mut self, folder: &Path) -> Result<(), String> {
        if self.mesh.triangles.is_empty() {
            let scale = Vector3::repeat(self.unit.in_metres());
            self.mesh = read_mesh(&folder.join(&self.file), scale, |mesh| mesh)?.into();
        }
        Ok(())
    }
}
