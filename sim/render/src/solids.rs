//! Triangles for a scenario's solids.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, TAU};

use nalgebra::{Point3, Vector3};
use showhow_scenarios::Geometry;

/// The number of flat faces around a round solid.
const SEGMENTS: usize = 28;
/// The number of rings from a capsule's pole to its side.
const CAP_RINGS: usize = 6;

/// The corners of a triangle, anticlockwise from outside.
pub type Triangle = [Point3<f32>; 3];

/// A circle about the z axis.
#[derive(Clone, Copy)]
struct Ring {
    radius: f32,
    z: f32,
}

/// Gives the triangles of a solid, in its own frame.
pub fn triangles(geometry: &Geometry) -> Vec<Triangle> {
    match *geometry {
        Geometry::Box(size) => cuboid(size.cast()),
        Geometry::Sphere(radius) => capsule(radius as f32, 0.0),
        Geometry::Capsule { radius, height } => capsule(radius as f32, height as f32),
        Geometry::Cylinder { radius, height } => prism(radius as f32, height as f32, SEGMENTS),
        Geometry::Mesh(ref source) => source.mesh.corners().collect(),
    }
}

fn cuboid(size: Vector3<f32>) -> Vec<Triangle> {
    let unit_cube = prism(FRAC_1_SQRT_2, 1.0, 4);
    let stretch = |corner: Point3<f32>| corner.coords.component_mul(&size).into();
    unit_cube.into_iter().map(|corners| corners.map(stretch)).collect()
}

fn prism(radius: f32, height: f32, segments: usize) -> Vec<Triangle> {
    let bottom = -height / 2.0;
    let top = height / 2.0;
    let profile = [
        Ring { radius: 0.0, z: bottom },
        Ring { radius, z: bottom },
        Ring { radius, z: top },
        Ring { radius: 0.0, z: top },
    ];
    lathe(&profile, segments)
}

fn capsule(radius: f32, height: f32) -> Vec<Triangle> {
    // Each cap's rings are counted from its pole.
    let ring = |index: usize, side: f32| {
        let (sin, cos) = (FRAC_PI_2 * index as f32 / CAP_RINGS as f32).sin_cos();
        Ring { radius: radius * sin, z: side * (height / 2.0 + radius * cos) }
    };
    let bottom_cap = (0..=CAP_RINGS).map(|index| ring(index, -1.0));
    let top_cap = (0..=CAP_RINGS).rev().map(|index| ring(index, 1.0));
    let profile: Vec<_> = bottom_cap.chain(top_cap).collect();
    lathe(&profile, SEGMENTS)
}

/// Joins rings, from bottom to top, into a surface of revolution about z.
fn lathe(profile: &[Ring], segments: usize) -> Vec<Triangle> {
    let point = |ring: Ring, segment: usize| {
        let (sin, cos) = (TAU * ((segment % segments) as f32 + 0.5) / segments as f32).sin_cos();
        Point3::new(ring.radius * cos, ring.radius * sin, ring.z)
    };

    // Each segment between two rings is a quadrilateral, of two triangles.
    let mut triangles = Vec::new();
    for &[lower, upper] in profile.array_windows() {
        for segment in 0..segments {
            let a = point(lower, segment);
            let b = point(lower, segment + 1);
            let c = point(upper, segment + 1);
            let d = point(upper, segment);
            triangles.extend([[a, b, c], [a, c, d]]);
        }
    }

    // Drop triangles that have collapsed, as at a pole.
    triangles.retain(|[a, b, c]| a != b && b != c);
    triangles
}
