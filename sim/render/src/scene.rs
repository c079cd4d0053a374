//! The arm and a scenario's bodies, as coloured meshes under one light.

use nalgebra::{Isometry3, Matrix4, Point3, Vector3};
use showhow_robot::{ArmModel, Pose};
use showhow_scenarios::{Camera, Mesh, Scenario, SceneState, arm, read_gltf};

use crate::raster::Canvas;
use crate::{Image, solids};

/// The colour where nothing is.
pub const BACKGROUND: [u8; 3] = [226, 231, 238];
/// From the scene toward the light, of unit length.
pub const LIGHT: Vector3<f32> = Vector3::new(0.28, -0.36, 0.89);
/// The brightness of a face that the light does not reach.
const AMBIENT: f32 = 0.68;
const SHADOW: f32 = 0.75;
const SHADOW_MAP: usize = 700;
/// Keeps a surface from shadowing itself, m.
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
    /// Its place in [`Renderer::poses`].
    pub owner: usize,
    /// In its owner's frame.
    pub mesh: Mesh,
    /// One for each triangle.
    pub normals: Vec<Vector3<f32>>,
    /// In sRGB.
    pub color: [u8; 3],
}

impl Surface {
    fn new(
        owner: usize,
        triangles: impl IntoIterator<Item = [Point3<f32>; 3]>,
        pose: &Pose,
        color: [u8; 3],
    ) -> Self {
        let pose: Isometry3<f32> = pose.cast();
        let mesh =
            Mesh::welded(triangles.into_iter().map(|corners| corners.map(|corner| pose * corner)));
        let normals = mesh
            .corners()
            .map(|[a, b, c]| (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default())
            .collect();
        Self { owner, mesh, normals, color }
    }
}

/// Draws one scenario.
pub struct Renderer {
    model: ArmModel,
    surfaces: Vec<Surface>,
}

impl Renderer {
    /// Draws the Panda's real meshes, and nothing else.
    pub fn of_arm(model: ArmModel) -> Self {
        let meshes = franka_description::FER;
        let links =
            meshes.links.into_iter().enumerate().map(|(part, file)| (part, file, Pose::identity()));
        let hand = (arm::HAND, meshes.hand, model.flange * model.hand.mount);
        let mut surfaces = Vec::new();
        for (part, file, pose) in links
            .chain([hand])
            .chain(arm::FINGERS.map(|part| (part, meshes.finger, Pose::identity())))
        {
            for (mesh, color) in
                read_gltf(file, None, Matrix4::identity()).expect("the built-in meshes are sound")
            {
                surfaces.push(Surface::new(
                    part,
                    mesh.corners(),
                    &pose,
                    color.map(|linear| (linear.powf(1.0 / 2.2) * 250.0) as u8),
                ));
            }
        }
        Self { model, surfaces }
    }

    /// Draws the arm and each body's shapes.
    pub fn new(scenario: &Scenario) -> Self {
        let Self { model, mut surfaces } = Self::of_arm(scenario.setup().model);
        for (owner, body) in (arm::PARTS.len()..).zip(&scenario.bodies) {
            surfaces.extend(body.shapes.iter().map(|shape| {
                Surface::new(owner, solids::triangles(&shape.geometry), &shape.pose(), shape.color)
            }));
        }
        Self { model, surfaces }
    }

    /// Draws these pieces instead, each in a colour of its own: those of each part of the arm, then of each body.
    pub fn of_pieces(scenario: &Scenario, pieces: &[Vec<Mesh>]) -> Self {
        let owned = pieces
            .iter()
            .enumerate()
            .flat_map(|(owner, meshes)| meshes.iter().map(move |mesh| (owner, mesh)));
        let surfaces = owned.zip(PALETTE.iter().cycle()).map(|((owner, mesh), &color)| {
            Surface::new(owner, mesh.corners(), &Pose::identity(), color)
        });
        Self { model: scenario.setup().model, surfaces: surfaces.collect() }
    }

    /// All that it draws. The viewer draws the same.
    pub fn surfaces(&self) -> &[Surface] {
        &self.surfaces
    }

    /// Those of the arm's parts, then of the bodies.
    pub fn poses(&self, state: &SceneState) -> Vec<Isometry3<f32>> {
        let parts = arm::part_poses(&self.model, &state.joints, state.gripper_width);
        parts.iter().chain(&state.bodies).map(|pose| pose.cast()).collect()
    }

    fn paint(&self, state: &SceneState, camera: &Camera, size: [usize; 2]) -> Canvas {
        let (poses, mut canvas) = (self.poses(state), Canvas::new(camera, size, BACKGROUND));
        for (surface, pose) in
            self.surfaces.iter().filter_map(|surface| Some((surface, poses.get(surface.owner)?)))
        {
            let light = pose.inverse_transform_vector(&LIGHT);
            canvas.draw(&surface.mesh, pose, |triangle, is_front| {
                let facing =
                    surface.normals[triangle].dot(&light) * if is_front { 1.0 } else { -1.0 };
                surface.color.map(|channel| {
                    (f32::from(channel) * (AMBIENT + (1.0 - AMBIENT) * facing)) as u8
                })
            });
        }
        canvas
    }

    /// A fast picture of `[width, height]`, with one sample for each pixel and no shadows.
    pub fn render(&self, state: &SceneState, camera: &Camera, size: [usize; 2]) -> Image {
        Image { size, pixels: self.paint(state, camera, size).colors }
    }

    /// A picture for people, with smooth edges and shadows.
    pub fn illustrate(&self, state: &SceneState, camera: &Camera, size: [usize; 2]) -> Image {
        let centre = Vector3::new(0.35, 0.0, 0.2);
        let lamp = self.paint(
            state,
            &Camera {
                position: centre + LIGHT.cast() * 5.0,
                look_at: centre,
                fov_deg: 16.0,
                up: Vector3::z(),
            },
            [SHADOW_MAP; 2],
        );
        let doubled = size.map(|side| 2 * side);
        let canvas = self.paint(state, camera, doubled);
        let lit = |(pixel, color): (usize, &[u8; 3])| match canvas.nearness[pixel] > 0.0
            && lamp.hides(&canvas.point_at(pixel), SHADOW_MARGIN)
        {
            true => color.map(|channel| (f32::from(channel) * SHADOW) as u8),
            false => *color,
        };
        Image { size: doubled, pixels: canvas.colors.iter().enumerate().map(lit).collect() }
            .resized(size)
    }
}
