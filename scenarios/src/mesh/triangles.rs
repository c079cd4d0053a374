//! A mesh of triangles, and its geometry.

use std::collections::HashMap;

use nalgebra::Point3;
use serde::{Deserialize, Serialize};
use showhow_base::checks::within;

pub(super) const MAX_TRIANGLES: usize = 200_000;
/// A mesh that is thinner than this is a sheet, in m.
const MIN_THICKNESS: f32 = 1e-4;

/// A surface of triangles, in metres.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    /// The corners of the triangles.
    pub vertices: Vec<Point3<f32>>,
    /// The indices of each triangle's corners, anticlockwise from outside.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Joins triangles at the corners that they share.
    pub fn welded(triangles: impl IntoIterator<Item = [Point3<f32>; 3]>) -> Self {
        let mut vertices = Vec::new();
        let mut indices = HashMap::new();
        let mut index_of = |corner: Point3<f32>| {
            // Adding zero turns -0 into 0, so that equal corners have equal bits.
            let key = corner.coords.map(|value| (value + 0.0).to_bits());
            *indices.entry(key).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() as u32 - 1
            })
        };
        let triangles = triangles.into_iter().map(|corners| corners.map(&mut index_of)).collect();
        Self { vertices, triangles }
    }

    /// Gives the corners of each triangle.
    pub fn corners(&self) -> impl Iterator<Item = [Point3<f32>; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|index| self.vertices[index as usize]))
    }

    /// Fails unless the mesh is whole, and of a size that suits a table-top scene.
    pub(crate) fn check(&self) -> Result<(), String> {
        within("the number of triangles", self.triangles.len(), 4..=MAX_TRIANGLES)?;

        // Every corner must be a finite point.
        let indices = self.triangles.as_flattened();
        let has_corners = indices.iter().all(|&index| (index as usize) < self.vertices.len());
        let is_finite = self.vertices.iter().all(|vertex| vertex.coords.norm().is_finite());
        if !has_corners || !is_finite {
            return Err("a vertex is missing or not finite".into());
        }

        // Measure the bounding box, which gives a wrong unit away.
        let mut low = self.vertices[0];
        let mut high = self.vertices[0];
        for vertex in &self.vertices {
            low = low.inf(vertex);
            high = high.sup(vertex);
        }
        let sides = high - low;
        within("its longest side in metres", sides.max(), 0.002..=3.0)
            .map_err(|cause| cause + "; check `unit`")?;
        within("its shortest side in metres", sides.min(), MIN_THICKNESS..=3.0)
    }

    /// Gives the volume that the mesh encloses, in m³.
    pub(crate) fn volume(&self) -> f32 {
        // Each triangle forms a tetrahedron with one apex, and their signed volumes add up.
        let apex = self.vertices[0];
        let signed_volume =
            |[a, b, c]: [Point3<f32>; 3]| (a - apex).dot(&(b - apex).cross(&(c - apex))) / 6.0;
        self.corners().map(signed_volume).sum::<f32>().abs()
    }

    /// Gives the two faces of a plate of this thickness, if the mesh is a flat sheet.
    pub(crate) fn as_plate(&self, thickness: f32) -> Option<Self> {
        // A sheet lies in the plane of its largest triangle.
        let areas = self.corners().map(|[a, b, c]| (b - a).cross(&(c - a)));
        let largest = areas.max_by(|a, b| a.norm().total_cmp(&b.norm()))?;
        let normal = largest.try_normalize(0.0)?;
        let height = |vertex: &Point3<f32>| (vertex - self.vertices[0]).dot(&normal);
        let is_flat = self.vertices.iter().all(|vertex| height(vertex).abs() < MIN_THICKNESS);
        if !is_flat {
            return None;
        }

        // Move a copy to each side, with the back one facing the other way.
        let half = normal * thickness / 2.0;
        let faces = self.corners().flat_map(|[a, b, c]| {
            let front = [a, b, c].map(|corner| corner + half);
            let back = [c, b, a].map(|corner| corner - half);
            [front, back]
        });
        Some(Self::welded(faces))
    }
}
