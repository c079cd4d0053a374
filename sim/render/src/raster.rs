//! A depth buffer that flat triangles are drawn into.

use nalgebra::{Isometry3, Point3, Vector3};
use showhow_scenarios::{Camera, Mesh};

/// Nothing nearer than this is drawn, m.
const NEAR: f32 = 0.01;

/// What a camera sees. A point on it is its column, its row, and one over its depth.
pub struct Canvas {
    /// From the base frame to the camera's: x right, y up, and z backward.
    view: Isometry3<f32>,
    focal_length: f32,
    size: [usize; 2],
    /// One over the depth, or zero where nothing was drawn.
    pub nearness: Vec<f32>,
    pub colors: Vec<[u8; 3]>,
    projected: Vec<Vector3<f32>>,
}

impl Canvas {
    pub fn new(camera: &Camera, size: [usize; 2], background: [u8; 3]) -> Self {
        let (view, focal_length) =
            (camera.pose().inverse().cast(), camera.focal_length(size[1] as f64) as f32);
        let pixels = size[0] * size[1];
        Self {
            view,
            focal_length,
            size,
            nearness: vec![0.0; pixels],
            colors: vec![background; pixels],
            projected: Vec::new(),
        }
    }

    fn project(&self, in_view: Point3<f32>) -> Vector3<f32> {
        let nearness = -in_view.z.recip();
        let scale = self.focal_length * nearness;
        Vector3::new(
            self.size[0] as f32 / 2.0 + in_view.x * scale,
            self.size[1] as f32 / 2.0 - in_view.y * scale,
            nearness,
        )
    }

    /// The point in the base frame that a drawn pixel shows.
    pub fn point_at(&self, pixel: usize) -> Point3<f32> {
        let [x, y] = [(pixel % self.size[0], self.size[0]), (pixel / self.size[0], self.size[1])]
            .map(|(at, side)| at as f32 + 0.5 - side as f32 / 2.0);
        self.view.inverse_transform_point(
            &(Point3::new(x / self.focal_length, -y / self.focal_length, -1.0)
                / self.nearness[pixel]),
        )
    }

    /// Whether something is drawn more than `margin` metres in front of `point`.
    pub fn hides(&self, point: &Point3<f32>, margin: f32) -> bool {
        let at = self.project(self.view * point);
        let is_inside = at.z > 0.0
            && (0.0..self.size[0] as f32).contains(&at.x)
            && (0.0..self.size[1] as f32).contains(&at.y);
        is_inside
            && self.nearness[at.y as usize * self.size[0] + at.x as usize].recip() + margin
                < at.z.recip()
    }

    /// Draws a mesh at `pose`. `color` is asked only for triangles that show, by index and by whether their front does.
    pub fn draw(
        &mut self,
        mesh: &Mesh,
        pose: &Isometry3<f32>,
        color: impl Fn(usize, bool) -> [u8; 3],
    ) {
        let to_view = self.view * pose;
        let (rotation, shift) = (to_view.rotation.to_rotation_matrix(), to_view.translation.vector);
        let in_view = |vertex: &Point3<f32>| rotation * vertex + shift;
        let mut projected = std::mem::take(&mut self.projected);
        projected.clear();
        projected.extend(mesh.vertices.iter().map(|vertex| self.project(in_view(vertex))));
        let is_in_front = projected.iter().all(|at| at.z > 0.0 && at.z <= NEAR.recip());

        for (index, &[a, b, c]) in mesh.triangles.iter().enumerate() {
            if is_in_front {
                self.fill(
                    [projected[a as usize], projected[b as usize], projected[c as usize]],
                    |is_front| color(index, is_front),
                );
                continue;
            }
            let (kept, count) =
                clip([a, b, c].map(|corner| in_view(&mesh.vertices[corner as usize])));
            for last in 2..count {
                self.fill(
                    [0, last - 1, last].map(|corner| self.project(kept[corner])),
                    |is_front| color(index, is_front),
                );
            }
        }
        self.projected = projected;
    }

    #[inline(always)]
    fn fill(&mut self, [a, b, c]: [Vector3<f32>; 3], color: impl Fn(bool) -> [u8; 3]) {
        // Most triangles of a detailed mesh hold no pixel's centre, and end here.
        let span = |axis: usize| {
            let (low, high) =
                (a[axis].min(b[axis]).min(c[axis]), a[axis].max(b[axis]).max(c[axis]));
            (low + 0.5) as u32..((high + 0.5) as u32).min(self.size[axis] as u32)
        };
        let (columns, rows) = (span(0), span(1));
        if columns.is_empty() || rows.is_empty() {
            return;
        }
        let side = |from: &Vector3<f32>, to: &Vector3<f32>, x: f32, y: f32| {
            (from.x - x) * (to.y - y) - (from.y - y) * (to.x - x)
        };
        let (area, mut shade) = (side(&b, &c, a.x, a.y), None);
        let inverse = area.recip();
        for row in rows {
            for column in columns.clone() {
                let (x, y) = (column as f32 + 0.5, row as f32 + 0.5);
                let weights = [
                    side(&b, &c, x, y) * inverse,
                    side(&c, &a, x, y) * inverse,
                    side(&a, &b, x, y) * inverse,
                ];
                if (weights[0] >= 0.0) & (weights[1] >= 0.0) & (weights[2] >= 0.0) {
                    let (nearness, pixel) = (
                        weights[0] * a.z + weights[1] * b.z + weights[2] * c.z,
                        row as usize * self.size[0] + column as usize,
                    );
                    if nearness > self.nearness[pixel] && area != 0.0 {
                        (self.nearness[pixel], self.colors[pixel]) =
                            (nearness, *shade.get_or_insert_with(|| color(area < 0.0)));
                    }
                }
            }
        }
    }
}

/// The part of a triangle beyond the near plane: up to four corners, and their number.
fn clip(corners: [Point3<f32>; 3]) -> ([Point3<f32>; 4], usize) {
    let (mut kept, mut count) = ([Point3::origin(); 4], 0);
    for index in 0..3 {
        let (from, to) = (corners[index], corners[(index + 1) % 3]);
        let crossing = ((from.z <= -NEAR) != (to.z <= -NEAR))
            .then(|| from.lerp(&to, (-NEAR - from.z) / (to.z - from.z)));
        for corner in (from.z <= -NEAR).then_some(from).into_iter().chain(crossing) {
            kept[count] = corner;
            count += 1;
        }
    }
    (kept, count)
}
