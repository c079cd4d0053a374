//! Triangles for a scenario's solids.

use std::f32::consts::{FRAC_PI_2, TAU};

use nalgebra::{Point3, Vector3};
use showhow_scenarios::{Geometry, Mesh};

const SEGMENTS: usize = 28;
const CAP_RINGS: usize = 6;

/// Turns a profile of radius and height, from bottom to top, about z.
fn lathe(profile: &[[f32; 2]], segments: usize) -> Vec<[Point3<f32>; 3]> {
    let point = |[radius, height]: [f32; 2], segment: usize| {
        let (sin, cos) = (TAU * ((segment % segments) as f32 + 0.5) / segments as f32).sin_cos();
        Point3::new(radius * cos, radius * sin, height)
    };
    let quad = |edge: &[[f32; 2]], at: usize| {
        let [a, b, c, d] = [
            point(edge[0], at),
            point(edge[0], at + 1),
            point(edge[1], at + 1),
            point(edge[1], at),
        ];
        [[a, b, c], [a, c, d]]
    };
    profile
        .windows(2)
        .flat_map(|edge| (0..segments).flat_map(move |at| quad(edge, at)))
        .filter(|[a, b, c]| a != b && b != c)
        .collect()
}

fn prism(radius: f32, height: f32, segments: usize) -> Vec<[Point3<f32>; 3]> {
    lathe(
        &[
            [0.0, -height / 2.0],
            [radius, -height / 2.0],
            [radius, height / 2.0],
            [0.0, height / 2.0],
        ],
        segments,
    )
}

fn capsule(radius: f32, height: f32) -> Vec<[Point3<f32>; 3]> {
    let ring = |ring: usize, side: f32| {
        let (sin, cos) = (FRAC_PI_2 * ring as f32 / CAP_RINGS as f32).sin_cos();
        [radius * sin, side * (height / 2.0 + radius * cos)]
    };
    lathe(
        &(0..=CAP_RINGS)
            .map(|at| ring(at, -1.0))
            .chain((0..=CAP_RINGS).rev().map(|at| ring(at, 1.0)))
            .collect::<Vec<_>>(),
        SEGMENTS,
    )
}

/// In the solid's own frame.
pub fn triangles(geometry: &Geometry) -> Vec<[Point3<f32>; 3]> {
    match *geometry {
        Geometry::Box(size) => {
            let stretch =
                |corner: Point3<f32>| Vector3::component_mul(&corner.coords, &size.cast()).into();
            prism(std::f32::consts::FRAC_1_SQRT_2, 1.0, 4)
                .into_iter()
                .map(|corners| corners.map(stretch))
                .collect()
        }
        Geometry::Sphere(radius) => capsule(radius as f32, 0.0),
        Geometry::Capsule { radius, height } => capsule(radius as f32, height as f32),
        Geometry::Cylinder { radius, height } => prism(radius as f32, height as f32, SEGMENTS),
        Geometry::Mesh(ref source) => Mesh::corners(&source.mesh).collect(),
    }
}
