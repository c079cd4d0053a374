//! A scenario's shapes as convex solids. They are made once, since splitting a mesh is slow.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

use nalgebra::{Point3, Vector3};
use rapier3d::parry::transformation::vhacd::VHACDParameters;
use rapier3d::prelude::{Cylinder, MassProperties, RoundShape, SharedShape, TypedShape, Vector};
use showhow_robot::Pose;
use showhow_scenarios::{Body, Geometry, Mesh, MeshSource, Scenario, Shape, arm};

use super::convert;

/// The radius to which a cylinder's rims are rounded, in m. It keeps the normals of shallow
/// contacts steady.
const CYLINDER_EDGE: f64 = 0.001;
/// A hull is made from all the vertices of a mesh that has at most this many.
const MAX_HULL_POINTS: usize = 5000;
/// A mesh with more vertices is thinned out to a grid with this many cells along each side.
const HULL_CELLS: f32 = 32.0;

/// A convex solid in its body's frame.
#[derive(Clone)]
pub struct Solid {
    pub shape: SharedShape,
    pub pose: Pose,
    pub friction: f32,
}

impl Solid {
    /// Gives the solid's surface as triangles in its body's frame.
    pub fn to_mesh(&self) -> Mesh {
        let (points, triangles) = match self.shape.as_typed_shape() {
            TypedShape::Ball(ball) => ball.to_trimesh(20, 10),
            TypedShape::Cuboid(cuboid) => cuboid.to_trimesh(),
            TypedShape::Capsule(capsule) => capsule.to_trimesh(20, 10),
            TypedShape::RoundCylinder(RoundShape { inner_shape: core, border_radius: edge }) => {
                Cylinder::new(core.half_height + edge, core.radius + edge).to_trimesh(24)
            }
            TypedShape::ConvexPolyhedron(polyhedron) => polyhedron.to_trimesh(),
            _ => unreachable!("solids are made of no other shape"),
        };
        let in_body_frame = |point: &Vector| self.pose.cast() * Point3::from(point.to_array());
        Mesh { vertices: points.iter().map(in_body_frame).collect(), triangles }
    }
}

/// The solids of each body and of each part of the arm.
#[derive(Clone)]
pub struct Solids {
    pub bodies: Vec<Vec<Solid>>,
    pub arm: Vec<Vec<Solid>>,
}

impl Solids {
    pub fn new(scenario: &Scenario) -> Result<Self, String> {
        let bodies = scenario.bodies.iter().map(solids_of_body).collect::<Result<_, _>>()?;
        let arm = (0..arm::PARTS.len())
            .filter_map(|part| solids_of_shapes(&arm::collision_shapes(part)))
            .collect();
        Ok(Self { bodies, arm })
    }
}

fn solids_of_body(body: &Body) -> Result<Vec<Solid>, String> {
    solids_of_shapes(&body.shapes)
        .ok_or_else(|| format!("body `{}`: its mesh is flat, and encloses no volume", body.name))
}

/// Gives the solids of those `shapes` that collide, or `None` if one encloses no volume.
fn solids_of_shapes(shapes: &[Shape]) -> Option<Vec<Solid>> {
    let mut solids = Vec::new();
    for shape in shapes.iter().filter(|shape| shape.collides) {
        for piece in convex_pieces(&shape.geometry)? {
            solids.push(Solid {
                shape: piece.shape,
                pose: shape.pose() * piece.pose,
                friction: shape.friction as f32,
            });
        }
    }
    Some(solids)
}

/// A convex piece of a geometry, in the geometry's frame.
struct Piece {
    shape: SharedShape,
    pose: Pose,
}

/// Splits a geometry into convex pieces, or gives `None` if it encloses no volume.
fn convex_pieces(geometry: &Geometry) -> Option<Vec<Piece>> {
    let shape = match *geometry {
        Geometry::Box(size) => {
            SharedShape::cuboid(size.x as f32 / 2.0, size.y as f32 / 2.0, size.z as f32 / 2.0)
        }
        Geometry::Sphere(radius) => SharedShape::ball(radius as f32),
        Geometry::Capsule { radius, height } => {
            SharedShape::capsule_z(height as f32 / 2.0, radius as f32)
        }
        Geometry::Cylinder { radius, height } => return Some(vec![cylinder(radius, height)]),
        Geometry::Mesh(MeshSource { ref mesh, convex, .. }) => return mesh_pieces(mesh, convex),
    };
    Some(vec![Piece { shape, pose: Pose::identity() }])
}

/// Makes a cylinder along z, with rounded rims.
fn cylinder(radius: f64, height: f64) -> Piece {
    let edge = CYLINDER_EDGE.min(radius / 2.0).min(height / 4.0);
    let core_half_height = height / 2.0 - edge;
    let core_radius = radius - edge;
    let shape =
        SharedShape::round_cylinder(core_half_height as f32, core_radius as f32, edge as f32);

    // rapier's cylinders lie along y.
    Piece { shape, pose: Pose::rotation(Vector3::x() * FRAC_PI_2) }
}

/// Gives the hull of a convex mesh, or else its approximate convex decomposition (V-HACD).
fn mesh_pieces(mesh: &Mesh, is_convex: bool) -> Option<Vec<Piece>> {
    let points: Vec<Vector> =
        mesh.vertices.iter().map(|vertex| Vector::from_array((*vertex).into())).collect();

    // A mesh whose hull has no volume is flat.
    let hull = SharedShape::convex_hull(&thin_out(&points))
        .filter(|hull| hull.mass_properties(1.0).mass() > 1e-10)?;
    if is_convex {
        return Some(vec![Piece { shape: hull, pose: Pose::identity() }]);
    }

    let parameters = VHACDParameters::default();
    let decomposition =
        SharedShape::convex_decomposition_with_params(&points, &mesh.triangles, &parameters);
    let mut pieces = Vec::new();
    for (pose, shape) in decomposition.as_compound()?.shapes() {
        pieces.push(Piece { shape: shape.clone(), pose: convert::from_pose(pose) });
    }
    Some(pieces)
}

/// Keeps only the outermost point in each cell of a grid, if there are many points. parry takes the
/// triangles between very near points for degenerate, and gives no hull.
fn thin_out(points: &[Vector]) -> Vec<Vector> {
    if points.len() <= MAX_HULL_POINTS {
        return points.into();
    }

    // Centre the grid on the bounding box.
    let low = points.iter().copied().fold(points[0], Vector::min);
    let high = points.iter().copied().fold(points[0], Vector::max);
    let in_grid = |point: Vector| (point - (low + high) / 2.0) / (high - low) * HULL_CELLS;

    let mut outermost_by_cell = BTreeMap::new();
    for &point in points {
        let cell = in_grid(point).to_array().map(|coordinate| coordinate.floor() as i32);
        let outermost = outermost_by_cell.entry(cell).or_insert(point);
        if in_grid(point).length() > in_grid(*outermost).length() {
            *outermost = point;
        }
    }
    outermost_by_cell.into_values().collect()
}

/// Gives the body's own inertia, or else its mass spread evenly through its solids.
pub fn mass_of(body: &Body, solids: &[Solid]) -> MassProperties {
    if let Some(inertia) = &body.inertia {
        return convert::mass(inertia);
    }
    let mut uniform: MassProperties = solids
        .iter()
        .map(|solid| solid.shape.mass_properties(1e3).transform_by(&convert::pose(&solid.pose)))
        .sum();
    uniform.set_mass(body.mass.unwrap_or_default() as f32, true);
    uniform
}
