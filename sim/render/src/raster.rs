//! A depth buffer that flat triangles are drawn into.

use nalgebra::{Isometry3, Point3, Vector3};
use showhow_scenarios::{Camera, Mesh};

/// The distance to the near plane, in m. Nothing nearer is drawn.
const NEAR: f32 = 0.01;

/// A point on the canvas: x is its column, y its row, and z one over its depth.
type Projected = Vector3<f32>;

/// What a camera sees: a colour and a depth for each pixel, row by row.
pub struct Canvas {
    /// The transform from the base frame to the camera's, which has x right, y up and z backward.
    base_to_camera: Isometry3<f32>,
    focal_length: f32,
    size: [usize; 2],
    /// One over each pixel's depth, or zero where nothing was drawn.
    pub inverse_depths: Vec<f32>,
    pub colors: Vec<[u8; 3]>,
    /// The room for a mesh's projected vertices, which is kept from one mesh to the next.
    projected: Vec<Projected>,
}

impl Canvas {
    pub fn new(camera: &Camera, size: [usize; 2], background: [u8; 3]) -> Self {
        let [width, height] = size;
        Self {
            base_to_camera: camera.pose().inverse().cast(),
            focal_length: camera.focal_length(height as f64) as f32,
            size,
            inverse_depths: vec![0.0; width * height],
            colors: vec![background; width * height],
            projected: Vec::new(),
        }
    }

    /// Projects a point in the camera's frame onto the canvas.
    fn project(&self, in_camera: Point3<f32>) -> Projected {
        let [width, height] = self.size;
        let inverse_depth = -in_camera.z.recip();
        let scale = self.focal_length * inverse_depth;
        let column = width as f32 / 2.0 + in_camera.x * scale;
        let row = height as f32 / 2.0 - in_camera.y * scale;
        Vector3::new(column, row, inverse_depth)
    }

    /// Gives the point in the base frame that a drawn pixel shows.
    pub fn point_at(&self, pixel: usize) -> Point3<f32> {
        // Find the ray through the pixel's centre.
        let [width, height] = self.size;
        let x = (pixel % width) as f32 + 0.5 - width as f32 / 2.0;
        let y = (pixel / width) as f32 + 0.5 - height as f32 / 2.0;
        let ray = Point3::new(x / self.focal_length, -y / self.focal_length, -1.0);

        // Follow it to the pixel's depth.
        let in_camera = ray / self.inverse_depths[pixel];
        self.base_to_camera.inverse_transform_point(&in_camera)
    }

    /// Tells whether something is drawn more than `margin` metres in front of `point`.
    pub fn hides(&self, point: &Point3<f32>, margin: f32) -> bool {
        let [width, height] = self.size;
        let at = self.project(self.base_to_camera * point);
        let is_in_view = at.z > 0.0
            && (0.0..width as f32).contains(&at.x)
            && (0.0..height as f32).contains(&at.y);
        if !is_in_view {
            return false;
        }
        let pixel = at.y as usize * width + at.x as usize;
        self.inverse_depths[pixel].recip() + margin < at.z.recip()
    }

    /// Draws a mesh at `pose`. `color` takes a triangle's index and whether its front shows, and is
    /// asked only for triangles that show.
    pub fn draw(
        &mut self,
        mesh: &Mesh,
        pose: &Isometry3<f32>,
        color: impl Fn(usize, bool) -> [u8; 3],
    ) {
        // Project each vertex once.
        let mesh_to_camera = self.base_to_camera * pose;
        let rotation = mesh_to_camera.rotation.to_rotation_matrix();
        let translation = mesh_to_camera.translation.vector;
        let in_camera = |vertex: &Point3<f32>| rotation * vertex + translation;
        let mut projected = std::mem::take(&mut self.projected);
        projected.clear();
        projected.extend(mesh.vertices.iter().map(|vertex| self.project(in_camera(vertex))));
        let is_beyond_near_plane = projected.iter().all(|at| at.z > 0.0 && at.z <= NEAR.recip());

        for (index, &[a, b, c]) in mesh.triangles.iter().enumerate() {
            // Most meshes need no clipping.
            if is_beyond_near_plane {
                let corners = [projected[a as usize], projected[b as usize], projected[c as usize]];
                self.fill(corners, |is_front| color(index, is_front));
                continue;
            }

            // Clip the triangle, and fill what is left as a fan.
            let polygon = clip([a, b, c].map(|corner| in_camera(&mesh.vertices[corner as usize])));
            for last in 2..polygon.len {
                let corners = [0, last - 1, last].map(|i| self.project(polygon.corners[i]));
                self.fill(corners, |is_front| color(index, is_front));
            }
        }
        self.projected = projected;
    }

    /// Colours the pixels whose centres lie in a triangle, where nothing nearer is drawn.
    #[inline(always)]
    fn fill(&mut self, [a, b, c]: [Projected; 3], color: impl Fn(bool) -> [u8; 3]) {
        // Most triangles of a detailed mesh hold no pixel's centre, and end here.
        let span = |axis: usize| {
            let low = a[axis].min(b[axis]).min(c[axis]);
            let high = a[axis].max(b[axis]).max(c[axis]);
            (low + 0.5) as u32..((high + 0.5) as u32).min(self.size[axis] as u32)
        };
        let columns = span(0);
        let rows = span(1);
        if columns.is_empty() || rows.is_empty() {
            return;
        }

        let area = edge_function(&b, &c, a.x, a.y);
        let inverse_area = area.recip();
        let mut shade = None;
        for row in rows {
            for column in columns.clone() {
                // A centre is inside if no barycentric weight is negative. `&` spares two branches.
                let x = column as f32 + 0.5;
                let y = row as f32 + 0.5;
                let weight_a = edge_function(&b, &c, x, y) * inverse_area;
                let weight_b = edge_function(&c, &a, x, y) * inverse_area;
                let weight_c = edge_function(&a, &b, x, y) * inverse_area;
                let is_inside = (weight_a >= 0.0) & (weight_b >= 0.0) & (weight_c >= 0.0);
                if !is_inside {
                    continue;
                }

                // Keep the nearest surface. One over the depth is linear across the canvas.
                let inverse_depth = weight_a * a.z + weight_b * b.z + weight_c * c.z;
                let pixel = row as usize * self.size[0] + column as usize;
                if inverse_depth > self.inverse_depths[pixel] && area != 0.0 {
                    let shade = *shade.get_or_insert_with(|| color(area < 0.0));
                    self.inverse_depths[pixel] = inverse_depth;
                    self.colors[pixel] = shade;
                }
            }
        }
    }
}

/// Gives twice the signed area of the triangle that the point `(x, y)` forms with an edge.
#[inline(always)]
fn edge_function(from: &Projected, to: &Projected, x: f32, y: f32) -> f32 {
    (from.x - x) * (to.y - y) - (from.y - y) * (to.x - x)
}

/// A polygon of up to four corners, which needs no allocation.
struct Polygon {
    corners: [Point3<f32>; 4],
    len: usize,
}

impl Polygon {
    fn push(&mut self, corner: Point3<f32>) {
        self.corners[self.len] = corner;
        self.len += 1;
    }
}

/// Gives the part of a triangle, in the camera's frame, that lies beyond the near plane.
fn clip(corners: [Point3<f32>; 3]) -> Polygon {
    let is_beyond = |corner: &Point3<f32>| corner.z <= -NEAR;
    let mut polygon = Polygon { corners: [Point3::origin(); 4], len: 0 };

    // Keep each corner that is beyond the plane, and each point where an edge crosses it.
    for index in 0..3 {
        let from = corners[index];
        let to = corners[(index + 1) % 3];
        if is_beyond(&from) {
            polygon.push(from);
        }
        if is_beyond(&from) != is_beyond(&to) {
            polygon.push(from.lerp(&to, (-NEAR - from.z) / (to.z - from.z)));
        }
    }
    polygon
}
