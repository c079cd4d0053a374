//! Marks in the scene: the target's axes, an arrow for each force, and a ball on each joint that is
//! near a limit.

use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use nalgebra::Vector3;

use super::resources::Shown;
use super::stage::{put, transform};

const MOST_FORCES: usize = 8;
/// The length of an arrow for each newton, m.
const METRES_PER_NEWTON: f32 = 0.005;
/// The length of the target's axes, m.
const AXIS: f32 = 0.05;
/// A depth bias that shows a mark through the bodies around it.
const IN_FRONT: f32 = 4e6;
const FORCE_COLOR: Color = Color::srgb(0.9, 0.1, 0.7);
const WARNING_COLOR: Color = Color::srgba(1.0, 0.1, 0.0, 0.4);

#[derive(Component)]
pub enum Mark {
    Target,
    Force(usize),
    Joint(usize),
}

/// Spawns every mark, hidden until a frame needs it.
pub fn build(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let mut part = |mesh: Mesh, color: Color, place: Transform| {
        let material = StandardMaterial { unlit: true, depth_bias: IN_FRONT, ..color.into() };
        (Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(material)), place, NotShadowCaster)
    };
    let mut mark =
        |mark: Mark| commands.spawn((mark, Transform::default(), Visibility::Hidden)).id();
    let mut parts = Vec::new();

    // The target's axes are red, green and blue.
    let target = mark(Mark::Target);
    for axis in Vec3::AXES {
        let place = Transform::from_translation(axis * AXIS / 2.0)
            .with_rotation(Quat::from_rotation_arc(Vec3::Y, axis));
        let color = Srgba::from_vec3(axis * 0.85).into();
        parts.push((target, part(Cylinder::new(0.002, AXIS).into(), color, place)));
    }

    // An arrow is 1 m long until it is scaled.
    for index in 0..MOST_FORCES {
        let arrow = mark(Mark::Force(index));
        let shaft = Cylinder::new(0.003, 0.75).into();
        let head = Cone::new(0.009, 0.25).into();
        parts.push((arrow, part(shaft, FORCE_COLOR, Transform::from_xyz(0.0, 0.375, 0.0))));
        parts.push((arrow, part(head, FORCE_COLOR, Transform::from_xyz(0.0, 0.875, 0.0))));
    }

    // A joint near a limit gets a ball.
    for index in 0..7 {
        let joint = mark(Mark::Joint(index));
        parts.push((joint, part(Sphere::new(0.1).into(), WARNING_COLOR, Transform::default())));
    }

    // Each part moves with its mark.
    for (mark, part) in parts {
        commands.spawn((part, ChildOf(mark)));
    }
}

/// Puts each mark where the frame has it, and hides the others.
pub fn place(shown: Res<Shown>, marks: Query<(&Mark, &mut Transform, &mut Visibility)>) {
    let frame = &shown.0;
    let warnings = frame.joint_warnings();
    for (mark, place, visibility) in marks {
        let at = match *mark {
            Mark::Target => frame.target.map(|target| transform(&target.cast())),
            Mark::Force(index) => {
                frame.forces.get(index).and_then(|[point, force]| arrow(point, force))
            }
            Mark::Joint(index) => warnings
                .get(index)
                .map(|warning| Transform::from_translation(vec3(&warning.position))),
        };
        put(place, visibility, at);
    }
}

/// Gives the transform that turns the unit arrow into a force's. A zero force has none.
fn arrow(point: &Vector3<f64>, force: &Vector3<f64>) -> Option<Transform> {
    let force = vec3(force);
    let rotation = Quat::from_rotation_arc(Vec3::Y, force.try_normalize()?);
    let length = force.length() * METRES_PER_NEWTON;
    Some(Transform { translation: vec3(point), rotation, scale: Vec3::new(1.0, length, 1.0) })
}

fn vec3(vector: &Vector3<f64>) -> Vec3 {
    Vec3::from_array(vector.cast().into())
}
