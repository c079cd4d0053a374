//! A scenario's shapes as convex solids. They are made once, since splitting a mesh is slow.

use std::collections::BTreeMap;

use nalgebra::Vector3;
use rapier3d::parry::transformation::vhacd::VHACDParameters;
use rapier3d::prelude::{MassProperties, SharedShape, Vector};
use showhow_robot::Pose;
use showhow_scenarios::{Body, Geometry, MeshSource, Scenario, Shape, arm};

use super::convert;

/// Cylinders have their rims rounded by this much, which keeps the normals of shallow contacts steady, m.
const CYLINDER_EDGE: f64 = 0.001;
/// A hull is made from all the vertices of a mesh that has at most this many.
const FINEST_HULL: usize = 5000;
/// A finer one is thinned out to a grid with this many cells along each side.
const HULL_CELLS: f32 = 32.0;

/// A convex solid in its body's frame.
#[derive(Clone)]
pub struct Solid {
    pub shape: SharedShape,
    pub pose: Pose,
    pub friction: f32,
}

/// The solids of each body and of each part of the arm.
#[derive(Clone)]
pub struct Solids {
    pub bodies: Vec<Vec<Solid>>,
    pub arm: Vec<Vec<Solid>>,
}

impl Solids {
    pub fn new(scenario: &Scenario) -> Result<Self, String> {
        let of_body = |body: &Body| {
            solids(&body.shapes).ok_or_else(|| {
                format!("body `{}`: its mesh is flat, and encloses no volume", body.name)
            })
        };
        Ok(Self {
            bodies: scenario.bodies.iter().map(of_body).collect::<Result<_, _>>()?,
            arm: (0..arm::PARTS.len())
                .filter_map(|part| solids(&arm::collision_shapes(part)))
                .collect(),
        })
    }
}

fn solids(shapes: &[Shape]) -> Option<Vec<Solid>> {
    let mut solids = Vec::new();
    for shape in shapes.iter().filter(|shape| shape.collides) {
        let solid = |(shape_of_piece, pose): (SharedShape, Pose)| Solid {
            shape: shape_of_piece,
            pose: shape.pose() * pose,
            friction: shape.friction as f32,
        };
        solids.extend(pieces(&shape.geometry)?.into_iter().map(solid));
    }
    Some(solids)
}

/// The outermost point of each cell. parry takes the triangles between very near points for degenerate, and gives no hull.
fn thinned(points: &[Vector]) -> Vec<Vector> {
    if points.len() <= FINEST_HULL {
        return points.into();
    }
    let (low, high) =
        points.iter().fold((points[0], points[0]), |(low, high), &it| (low.min(it), high.max(it)));
    let mut cells = BTreeMap::new();
    for &point in points {
        let place = |point: Vector| (point - (low + high) / 2.0) / (high - low) * HULL_CELLS;
        let outermost =
            cells.entry(place(point).to_array().map(|it| it.floor() as i32)).or_insert(point);
        if place(point).length() > place(*outermost).length() {
            *outermost = point;
        }
    }
    cells.into_values().collect()
}

fn pieces(geometry: &Geometry) -> Option<Vec<(SharedShape, Pose)>> {
    let shape = match *geometry {
        Geometry::Box(size) => {
            SharedShape::cuboid(size.x as f32 / 2.0, size.y as f32 / 2.0, size.z as f32 / 2.0)
        }
        Geometry::Sphere(radius) => SharedShape::ball(radius as f32),
        Geometry::Capsule { radius, height } => {
            SharedShape::capsule_z(height as f32 / 2.0, radius as f32)
        }
        Geometry::Cylinder { radius, height } => {
            // rapier's cylinders lie along y.
            let upright = Pose::rotation(Vector3::x() * std::f64::consts::FRAC_PI_2);
            let edge = CYLINDER_EDGE.min(radius / 2.0).min(height / 4.0);
            return Some(vec![(
                SharedShape::round_cylinder(
                    (height / 2.0 - edge) as f32,
                    (radius - edge) as f32,
                    edge as f32,
                ),
                upright,
            )]);
        }
        Geometry::Mesh(MeshSource { ref mesh, convex, .. }) => {
            let points: Vec<Vector> =
                mesh.vertices.iter().map(|vertex| Vector::from_array((*vertex).into())).collect();
            let hull = SharedShape::convex_hull(&thinned(&points))
                .filter(|hull| hull.mass_properties(1.0).mass() > 1e-10)?;
            if !convex {
                let split = SharedShape::convex_decomposition_with_params(
                    &points,
                    &mesh.triangles,
                    &VHACDParameters::default(),
                );
                return Some(
                    split
                        .as_compound()?
                        .shapes()
                        .iter()
                        .map(|(pose, piece)| (piece.clone(), convert::from_pose(pose)))
                        .collect(),
                );
            }
            hull
        }
    };
    Some(vec![(shape, Pose::identity())])
}

/// The body's own inertia, or else its mass spread evenly through its solids.
pub fn mass_of(body: &Body, solids: &[Solid]) -> MassProperties {
    if let Some(inertia) = &body.inertia {
        return convert::mass(inertia);
    }
    let mut spread: MassProperties = solids
        .iter()
        .map(|solid| solid.shape.mass_properties(1e3).transform_by(&convert::pose(&solid.pose)))
        .sum();
    spread.set_mass(body.mass.unwrap_or_default() as f32, true);
    spread
}
