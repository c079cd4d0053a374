//! The arm and a scenario's bodies, as coloured meshes under one light.

use nalgebra::{Isometry3, Matrix4, Vector3};
use showhow_dataset::Image;
use showhow_robot::{ArmModel, Pose};
use showhow_scenarios::{Camera, Mesh, Scenario, SceneState, arm, read_gltf};

use crate::raster::Canvas;
use crate::solids::{self, Triangle};

/// The colour where nothing is.
pub const BACKGROUND: [u8; 3] = [226, 231, 238];
/// The direction from the scene toward the light, of unit length.
pub const LIGHT: Vector3<f32> = Vector3::new(0.28, -0.36, 0.89);
/// The brightness of a face that the light does not reach.
const AMBIENT: f32 = 0.68;
/// The share of its brightness that a point keeps in a shadow.
const SHADOW_BRIGHTNESS: f32 = 0.75;
/// The width and height of the shadow map, in pixels.
const SHADOW_MAP_SIDE: usize = 700;
/// The gap in depth that keeps a surface from shadowing itself, in m.
const SHADOW_MARGIN: f32 = 0.012;
/// Colours that most eyes can tell apart.
pub const PALETTE: [[u8; 3]; 7] = [
    [86, 180, 233],
    [230, 159, 0],
    [0, 158, 115],
    [204, 121, 167],
    [240, 228, 66],
    [213, 94, 0],
    [0, 114, 178],
];

/// A mesh of one colour that moves with a part of the arm or with a body.
pub struct Surface {
    /// The index of that part or body in [`Renderer::poses`].
    pub owner: usize,
    /// The triangles, in the owner's frame.
    pub mesh: Mesh,
    /// The unit normal of each triangle.
    pub normals: Vec<Vector3<f32>>,
    /// The colour, in sRGB.
    pub color: [u8; 3],
}

impl Surface {
    /// Makes a surface from triangles that stand at `pose` in their owner's frame.
    fn new(
        owner: usize,
        triangles: impl IntoIterator<Item = Triangle>,
        pose: &Pose,
        color: [u8; 3],
    ) -> Self {
        let pose: Isometry3<f32> = pose.cast();
        let place = |corners: Triangle| corners.map(|corner| pose * corner);
        let mesh = Mesh::welded(triangles.into_iter().map(place));
        let normal =
            |[a, b, c]: Triangle| (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default();
        let normals = mesh.corners().map(normal).collect();
        Self { owner, mesh, normals, color }
    }

    /// Gives the colour of one side of a triangle, under a `light` in the owner's frame.
    #[inline]
    fn shade(&self, triangle: usize, is_front: bool, light: &Vector3<f32>) -> [u8; 3] {
        let side = if is_front { 1.0 } else { -1.0 };
        let facing = self.normals[triangle].dot(light) * side;
        dim(self.color, AMBIENT + (1.0 - AMBIENT) * facing)
    }
}

/// Draws one scenario.
pub struct Renderer {
    model: ArmModel,
    surfaces: Vec<Surface>,
}

impl Renderer {
    /// Makes a renderer that draws the Panda's real meshes, and nothing else.
    pub fn of_arm(model: ArmModel) -> Self {
        let files = franka_description::FER;
        let mut surfaces = Vec::new();
        for (part, file) in files.links.into_iter().enumerate() {
            surfaces.extend(gltf_surfaces(part, file, &Pose::identity()));
        }
        let hand_mount = model.flange * model.hand.mount;
        surfaces.extend(gltf_surfaces(arm::HAND, files.hand, &hand_mount));
        for part in arm::FINGERS {
            surfaces.extend(gltf_surfaces(part, files.finger, &Pose::identity()));
        }
        Self { model, surfaces }
    }

    /// Makes a renderer that draws the arm and each body's shapes.
    pub fn new(scenario: &Scenario) -> Self {
        let Self { model, mut surfaces } = Self::of_arm(scenario.arm.robot_model());
        for (index, body) in scenario.bodies.iter().enumerate() {
            let owner = arm::PARTS.len() + index;
            for shape in &body.shapes {
                let triangles = solids::triangles(&shape.geometry);
                surfaces.push(Surface::new(owner, triangles, &shape.pose(), shape.color));
            }
        }
        Self { model, surfaces }
    }

    /// Makes a renderer that draws only `pieces`, each in a colour of its own. They are listed for
    /// each part of the arm, then for each body.
    pub fn of_pieces(scenario: &Scenario, pieces: &[Vec<Mesh>]) -> Self {
        let mut surfaces = Vec::new();
        for (owner, meshes) in pieces.iter().enumerate() {
            for mesh in meshes {
                let color = PALETTE[surfaces.len() % PALETTE.len()];
                surfaces.push(Surface::new(owner, mesh.corners(), &Pose::identity(), color));
            }
        }
        Self { model: scenario.arm.robot_model(), surfaces }
    }

    /// Gives every surface that is drawn, so that the viewer can draw the same.
    pub fn surfaces(&self) -> &[Surface] {
        &self.surfaces
    }

    /// Gives the poses of the arm's parts, then of the bodies.
    pub fn poses(&self, state: &SceneState) -> Vec<Isometry3<f32>> {
        let parts = arm::part_poses(&self.model, &state.joints, state.gripper_width);
        parts.iter().chain(&state.bodies).map(|pose| pose.cast()).collect()
    }

    /// Draws a fast picture of `[width, height]`, with one sample for each pixel and no shadows.
    pub fn render(&self, state: &SceneState, camera: &Camera, size: [usize; 2]) -> Image {
        Image { size, pixels: self.paint(state, camera, size).colors }
    }

    /// Draws a picture for people, with smooth edges and shadows.
    pub fn illustrate(&self, state: &SceneState, camera: &Camera, size: [usize; 2]) -> Image {
        // Draw the scene as the light sees it, and as the camera does at twice the size.
        let shadow_map = self.paint(state, &light_camera(), [SHADOW_MAP_SIDE; 2]);
        let doubled = size.map(|side| 2 * side);
        let mut canvas = self.paint(state, camera, doubled);

        // Darken what the light cannot see.
        for pixel in 0..canvas.colors.len() {
            let is_drawn = canvas.inverse_depths[pixel] > 0.0;
            if is_drawn && shadow_map.hides(&canvas.point_at(pixel), SHADOW_MARGIN) {
                canvas.colors[pixel] = dim(canvas.colors[pixel], SHADOW_BRIGHTNESS);
            }
        }

        // Shrink the picture, which smooths its edges.
        Image { size: doubled, pixels: canvas.colors }.resized(size)
    }

    /// Draws every surface whose owner has a pose in `state`.
    fn paint(&self, state: &SceneState, camera: &Camera, size: [usize; 2]) -> Canvas {
        let poses = self.poses(state);
        let mut canvas = Canvas::new(camera, size, BACKGROUND);
        for surface in &self.surfaces {
            let Some(pose) = poses.get(surface.owner) else { continue };
            let light = pose.inverse_transform_vector(&LIGHT);
            let shade = |triangle, is_front| surface.shade(triangle, is_front, &light);
            canvas.draw(&surface.mesh, pose, shade);
        }
        canvas
    }
}

/// Gives the surfaces of a built-in glTF file that stands at `pose` in its owner's frame.
fn gltf_surfaces(owner: usize, file: &[u8], pose: &Pose) -> Vec<Surface> {
    let parts = read_gltf(file, None, Matrix4::identity()).expect("the built-in meshes are sound");
    let mut surfaces = Vec::new();
    for (mesh, linear_color) in parts {
        let color = linear_color.map(|linear| (linear.powf(1.0 / 2.2) * 250.0) as u8);
        surfaces.push(Surface::new(owner, mesh.corners(), pose, color));
    }
    surfaces
}

/// Gives a camera that looks at the workspace from far toward the light.
fn light_camera() -> Camera {
    let centre = Vector3::new(0.35, 0.0, 0.2);
    let position = centre + LIGHT.cast() * 5.0;
    Camera { position, look_at: centre, fov_deg: 16.0, up: Vector3::z() }
}

/// Scales each channel of a colour by `brightness`.
#[inline]
fn dim(color: [u8; 3], brightness: f32) -> [u8; 3] {
    color.map(|channel| (f32::from(channel) * brightness) as u8)
}
