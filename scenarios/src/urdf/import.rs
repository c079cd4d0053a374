//! Turns a URDF's tree of links into bodies.

use std::f64::consts::PI;
use std::path::{Path, PathBuf};

use nalgebra::{Matrix3, Vector3};
use serde::Deserialize;
use showhow_base::checks::within;
use showhow_base::toml_file::read_bounded;
use showhow_robot::Inertia;
use showhow_robot::pose::placement;

use super::elements::{geometry, link_color, parse, passive_joint};
use crate::mesh::text_of;
use crate::scene::{Body, Geometry, Shape, default_friction};

const MAX_BYTES: u64 = 1 << 20;
/// A link with less mass than this has none, in kg. ROS files give a token mass to links that are
/// only frames.
const MIN_MASS: f64 = 1e-3;

/// A `[[urdf]]` table. The root link becomes the body `name`, and each other link the body
/// `name/link`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Urdf {
    name: String,
    file: PathBuf,
    #[serde(default)]
    position: Vector3<f64>,
    #[serde(default)]
    rotation_deg: Vector3<f64>,
    /// Whether the root can move.
    #[serde(default)]
    free: bool,
    #[serde(default = "default_friction")]
    friction: f64,
    /// The factor for every length in the file. Masses stay as they are.
    #[serde(default = "unscaled")]
    scale: f64,
    /// The density of a moving link that has no mass, in kg/m³.
    #[serde(default = "density_of_wood")]
    density: f64,
}

fn unscaled() -> f64 {
    1.0
}

fn density_of_wood() -> f64 {
    500.0
}

/// A link that has become a body.
struct ImportedLink<'a> {
    /// The link's name in the file.
    name: &'a str,
    body: Body,
    /// Whether the body's mass comes from its shapes.
    is_weighed: bool,
}

/// The place of a URDF element in its parent's frame, in a scenario's units.
struct Origin {
    position: Vector3<f64>,
    rotation_deg: Vector3<f64>,
}

impl Urdf {
    /// Reads the file from `folder`, and gives a body for each link, parents first.
    pub fn bodies(&self, folder: &Path) -> Result<Vec<Body>, String> {
        let path = folder.join(&self.file);
        self.read(&path).map_err(|cause| format!("URDF {}: {cause}", path.display()))
    }

    fn read(&self, path: &Path) -> Result<Vec<Body>, String> {
        within("`scale`", self.scale, 1e-4..=1e3)?;
        within("`density`", self.density, 1.0..=3e4)?;
        let bytes = read_bounded(path, MAX_BYTES)?;
        let robot = parse(&text_of(&bytes))?;

        // Walk the tree breadth first, so that parents come before their children.
        let mut tree = vec![self.import_root(&robot, path)?];
        for index in 0..robot.links.len() {
            let parent_name = tree.get(index).ok_or("the links do not form one tree")?.name;
            for joint in robot.joints.iter().filter(|joint| joint.parent.link == parent_name) {
                let child = self.import_child(&tree[index], joint, &robot, path)?;
                tree.push(child);
            }
        }
        Ok(tree.into_iter().map(|link| link.body).collect())
    }

    /// Imports the one link that has no parent, and puts it where the table says.
    fn import_root<'a>(
        &self,
        robot: &'a urdf_rs::Robot,
        path: &Path,
    ) -> Result<ImportedLink<'a>, String> {
        let has_parent = |name: &str| robot.joints.iter().any(|joint| joint.child.link == name);
        let roots: Vec<_> = robot.links.iter().filter(|link| !has_parent(&link.name)).collect();
        let [root] = roots[..] else {
            return Err("exactly one link must have no parent".into());
        };
        let mut body = Body {
            name: self.name.clone(),
            position: self.position,
            rotation_deg: self.rotation_deg,
            ..self.unplaced_body(root, robot, path)?
        };

        // A root is free exactly when it has a mass.
        let is_weighed = self.free && body.mass.is_none();
        if is_weighed {
            self.weigh(&mut body);
        } else if !self.free {
            body.mass = None;
            body.inertia = None;
        }
        Ok(ImportedLink { name: &root.name, body, is_weighed })
    }

    /// Imports the link that `joint` joins to `parent`.
    fn import_child<'a>(
        &self,
        parent: &ImportedLink,
        joint: &urdf_rs::Joint,
        robot: &'a urdf_rs::Robot,
        path: &Path,
    ) -> Result<ImportedLink<'a>, String> {
        let Some(link) = robot.links.iter().find(|link| link.name == joint.child.link) else {
            let child = &joint.child.link;
            return Err(format!("joint `{}` names the unknown link `{child}`", joint.name));
        };
        let Origin { position, rotation_deg } = self.origin(&joint.origin);
        let joint = passive_joint(joint, self.scale)?;
        let unplaced = self.unplaced_body(link, robot, path)?;
        let parent_name = Some(parent.body.name.clone());
        let mut body = Body { parent: parent_name, position, rotation_deg, joint, ..unplaced };

        // A link needs a mass if it has a joint, or is bolted to one that was weighed.
        let is_weighed = (body.joint.is_some() || parent.is_weighed) && body.mass.is_none();
        if is_weighed {
            self.weigh(&mut body);
        }
        Ok(ImportedLink { name: &link.name, body, is_weighed })
    }

    fn origin(&self, pose: &urdf_rs::Pose) -> Origin {
        Origin {
            position: Vector3::from(pose.xyz.0) * self.scale,
            rotation_deg: pose.rpy.0.map(f64::to_degrees).into(),
        }
    }

    /// Gives a body the mass of its shapes.
    fn weigh(&self, body: &mut Body) {
        let volume: f64 = body.shapes.iter().map(volume).sum();
        let mass = (self.density * volume).max(MIN_MASS);
        body.mass = Some(mass);

        // A link between two joints may have no shape. It turns as a ball of a centimetre or so.
        let tensor = Matrix3::identity() * mass * 1e-4;
        let ball = Inertia { mass, centre: Vector3::zeros(), tensor };
        body.inertia = body.shapes.is_empty().then_some(ball);
    }

    /// Makes a body with a link's mass and shapes, and with no parent, place or joint yet.
    fn unplaced_body(
        &self,
        link: &urdf_rs::Link,
        robot: &urdf_rs::Robot,
        path: &Path,
    ) -> Result<Body, String> {
        let stated_mass = link.inertial.mass.value;
        let is_token = (0.0..MIN_MASS).contains(&stated_mass);
        let mass = if is_token { None } else { Some(stated_mass) };
        Ok(Body {
            on_tool: false,
            name: format!("{}/{}", self.name, link.name),
            parent: None,
            position: Vector3::zeros(),
            rotation_deg: Vector3::zeros(),
            mass,
            inertia: mass.and_then(|mass| self.inertia(&link.inertial, mass)),
            joint: None,
            shapes: self.shapes(link, robot, path)?,
        })
    }

    /// Gives a link's inertia along its own axes, unless the file's is a placeholder.
    fn inertia(&self, inertial: &urdf_rs::Inertial, mass: f64) -> Option<Inertia> {
        let urdf_rs::Inertia { ixx, ixy, ixz, iyy, iyz, izz } = inertial.inertia;
        let stated = Matrix3::new(ixx, ixy, ixz, ixy, iyy, iyz, ixz, iyz, izz);
        let Origin { position: centre, rotation_deg } = self.origin(&inertial.origin);
        let rotation = placement(centre, rotation_deg).rotation.to_rotation_matrix();
        let tensor = rotation * stated * rotation.transpose() * self.scale.powi(2);

        // A tensor that no body could have is a placeholder, so the shapes decide.
        let is_positive_definite = tensor.cholesky().is_some();
        is_positive_definite.then_some(Inertia { mass, centre, tensor })
    }

    /// Gives a link's collision shapes, in the colour of its first visual.
    fn shapes(
        &self,
        link: &urdf_rs::Link,
        robot: &urdf_rs::Robot,
        path: &Path,
    ) -> Result<Vec<Shape>, String> {
        let color = link_color(link, robot);
        let mut shapes = Vec::new();
        for collision in &link.collision {
            let Origin { position, rotation_deg } = self.origin(&collision.origin);
            let geometry = geometry(&collision.geometry, path, self.scale)?;
            let plain = Shape::new(geometry, position, rotation_deg);
            let color = color.unwrap_or(plain.color);
            shapes.push(Shape { color, friction: self.friction, ..plain });
        }
        Ok(shapes)
    }
}

/// Gives a shape's volume, in m³.
fn volume(shape: &Shape) -> f64 {
    match shape.geometry {
        Geometry::Box(size) => size.product(),
        Geometry::Sphere(radius) => 4.0 / 3.0 * PI * radius.powi(3),
        Geometry::Cylinder { radius, height } => PI * radius.powi(2) * height,
        Geometry::Capsule { radius, height } => PI * radius.powi(2) * (height + 4.0 / 3.0 * radius),
        Geometry::Mesh(ref source) => source.mesh.volume().into(),
    }
}
