//! Marks in the scene: the target's axes, an arrow for each force, and a ball on each joint that is near a limit.

use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use nalgebra::Vector3;

use super::Shown;
use super::stage::{put, transform};

const MOST_FORCES: usize = 8;
/// The length of an arrow for each newton, and of the target's axes, m.
const METRES_PER_NEWTON: f32 = 0.005;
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

    let target = mark(Mark::Target);
    for axis in Vec3::AXES {
        let place = Transform::from_translation(axis * AXIS / 2.0)
            .with_rotation(Quat::from_rotation_arc(Vec3::Y, axis));
        parts.push((
            target,
            part(Cylinder::new(0.002, AXIS).into(), Srgba::from_vec3(axis * 0.85).into(), place),
        ));
    }
    // An arrow is 1 m long until it is scaled.
    for arrow in (0..MOST_FORCES).map(Mark::Force).map(&mut mark).collect::<Vec<_>>() {
        parts.push((
            arrow,
            part(
                Cylinder::new(0.003, 0.75).into(),
                FORCE_COLOR,
                Transform::from_xyz(0.0, 0.375, 0.0),
            ),
        ));
        parts.push((
            arrow,
            part(Cone::new(0.009, 0.25).into(), FORCE_COLOR, Transform::from_xyz(0.0, 0.875, 0.0)),
        ));
    }
    for joint in (0..7).map(Mark::Joint).map(&mut mark).collect::<Vec<_>>() {
        parts.push((joint, part(Sphere::new(0.1).into(), WARNING_COLOR, Transform::default())));
    }
    for (mark, part) in parts {
        commands.spawn((part, ChildOf(mark)));
    }
}

pub fn place(shown: Res<Shown>, marks: Query<(&Mark, &mut Transform, &mut Visibility)>) {
    let (moment, warnings) = (&shown.0, shown.0.joint_warnings());
    let vector = |vector: &Vector3<f64>| Vec3::from_array(vector.cast().into());
    let arrow = |[point, force]: &[Vector3<f64>; 2]| {
        let (direction, size) =
            (vector(force).try_normalize()?, vector(force).length() * METRES_PER_NEWTON);
        let rotation = Quat::from_rotation_arc(Vec3::Y, direction);
        Some(Transform { translation: vector(point), rotation, scale: Vec3::new(1.0, size, 1.0) })
    };
    for (mark, place, visibility) in marks {
        let at = match *mark {
            Mark::Target => moment.target.map(|target| transform(&target.cast())),
            Mark::Force(at) => moment.forces.get(at).and_then(arrow),
            Mark::Joint(at) => {
                warnings.get(at).map(|(_, joint)| Transform::from_translation(vector(joint)))
            }
        };
        put(place, visibility, at);
    }
}
