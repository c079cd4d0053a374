//! The arm and the bodies, from the CPU renderer's own surfaces, with lights and the camera.

use bevy::asset::RenderAssetUsages;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::light::CascadeShadowConfigBuilder;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use nalgebra::{Isometry3, Vector3};
use showhow_render::{BACKGROUND, LIGHT, Renderer, Surface};

use super::resources::{Shown, WindowState};

/// Faces that meet at a smaller angle than the one of this cosine are shaded as one curved surface.
const SMOOTH: f32 = 0.8;
// Together, the three lights leave a lit colour about as it is.
/// The illuminance from the lamp, in lux.
const LAMP_LIGHT: f32 = 1700.0;
/// The illuminance from the camera, in lux.
const FILL_LIGHT: f32 = 700.0;
/// The ambient brightness.
const AMBIENT_LIGHT: f32 = 330.0;

/// The CPU renderer of the current scenario, which gives the surfaces and their poses.
#[derive(Resource)]
pub struct SceneModel(pub Renderer);

/// A surface's place in the renderer's poses.
#[derive(Component)]
pub struct Owner(usize);

pub fn transform(pose: &Isometry3<f32>) -> Transform {
    let translation = Vec3::from_array(pose.translation.into());
    let rotation = Quat::from_array(pose.rotation.coords.into());
    Transform { translation, rotation, scale: Vec3::ONE }
}

/// Converts a surface to a mesh that is smooth where it curves and sharp at its edges.
fn mesh(Surface { mesh, normals, .. }: &Surface) -> Mesh {
    // Gather the normals of the faces that meet at each vertex.
    let mut faces_at = vec![Vec::new(); mesh.vertices.len()];
    let corners = || {
        mesh.triangles
            .iter()
            .zip(normals)
            .flat_map(|(corners, normal)| corners.map(|at| (at as usize, normal)))
    };
    for (vertex, normal) in corners() {
        faces_at[vertex].push(normal);
    }

    // A corner's normal averages those that are near its own face's.
    let smoothed = |(vertex, own): (usize, &Vector3<f32>)| -> [f32; 3] {
        let sum: Vector3<f32> =
            faces_at[vertex].iter().copied().filter(|other| other.dot(own) > SMOOTH).sum();
        sum.try_normalize(0.0).unwrap_or(Vector3::z()).into()
    };
    let positions: Vec<[f32; 3]> =
        corners().map(|(vertex, _)| mesh.vertices[vertex].into()).collect();
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, Vec::from_iter(corners().map(smoothed)))
}

/// Replaces the surfaces of the arm and the bodies with those of the current scenario.
pub fn build_surfaces(
    mut commands: Commands,
    model: Res<SceneModel>,
    former: Query<Entity, With<Owner>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    for entity in former {
        commands.entity(entity).despawn();
    }
    for surface in model.0.surfaces() {
        let material = StandardMaterial {
            base_color: Srgba::from_u8_array_no_alpha(surface.color).into(),
            perceptual_roughness: 0.6,
            reflectance: 0.25,
            double_sided: true,
            cull_mode: None,
            ..default()
        };
        let looks = (Mesh3d(meshes.add(mesh(surface))), MeshMaterial3d(materials.add(material)));
        commands.spawn((Owner(surface.owner), looks, Visibility::Hidden));
    }
}

/// Sets up the lights and the camera.
pub fn build(mut commands: Commands) {
    commands.insert_resource(ClearColor(Srgba::from_u8_array_no_alpha(BACKGROUND).into()));
    commands.insert_resource(GlobalAmbientLight { brightness: AMBIENT_LIGHT, ..default() });
    commands.spawn((
        DirectionalLight {
            illuminance: LAMP_LIGHT,
            shadow_maps_enabled: true,
            shadow_depth_bias: 0.003,
            ..default()
        },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 4.0, ..default() }.build(),
        Transform::default().looking_to(-Vec3::from_array(LIGHT.into()), Vec3::X),
    ));
    let fill = DirectionalLight { illuminance: FILL_LIGHT, ..default() };
    commands.spawn((
        Camera3d::default(),
        Tonemapping::None,
        DebandDither::Disabled,
        IsDefaultUiCamera,
        children![fill],
    ));
}

/// Gives bevy's camera the pose and the lens of the controls' camera.
pub fn aim(
    state: Res<WindowState>,
    camera: Single<(&mut Transform, &mut Projection), With<Camera3d>>,
) {
    let (mut place, mut projection) = camera.into_inner();
    let view = state.controls.camera;
    *place = transform(&view.pose().cast());
    if let Projection::Perspective(lens) = &mut *projection {
        lens.fov = view.fov_deg.to_radians() as f32;
        lens.near = 0.02;
    }
}

/// Moves each surface to its pose. Whatever has no pose in this frame is hidden.
pub fn place(
    shown: Res<Shown>,
    model: Res<SceneModel>,
    surfaces: Query<(&Owner, &mut Transform, &mut Visibility)>,
) {
    let poses = shown.0.scene.as_ref().map(|scene| model.0.poses(scene)).unwrap_or_default();
    for (owner, place, visibility) in surfaces {
        put(place, visibility, poses.get(owner.0).map(transform));
    }
}

/// Shows a thing at a place, or hides it.
pub fn put(mut place: Mut<Transform>, mut visibility: Mut<Visibility>, at: Option<Transform>) {
    let at = at.filter(|at| at.is_finite());
    visibility.set_if_neq(if at.is_some() { Visibility::Inherited } else { Visibility::Hidden });
    *place = at.unwrap_or_default();
}
