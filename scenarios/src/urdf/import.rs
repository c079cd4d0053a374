//! Articulated objects from URDF files, as bodies.

use std::f64::consts::PI;
use std::path::{Path, PathBuf};

use nalgebra::{Matrix3, Vector3};
use serde::Deserialize;
use showhow_base::checks::within;
use showhow_base::toml_file::read_bounded;
use showhow_robot::Inertia;
use showhow_robot::pose::placement;
use urdf_rs::JointType;

use crate::mesh::{self, text_of};
use crate::scene::usual_friction;
use crate::{Body, Geometry, Joint, JointKind, LengthUnit, Mesh, MeshSource, Shape};

/// A link with less has no mass: ROS files give a token one to links that are only frames, kg.
const LEAST_MASS: f64 = 1e-3;
/// A flat sheet becomes a plate this thick, m.
const PLATE: f32 = 1e-3;

/// A `[[urdf]]` table. The root link becomes the body `name`, and each other link the body `name/link`.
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
    #[serde(default = "usual_friction")]
    friction: f64,
    /// For every length in the file. Masses stay as they are.
    #[serde(default = "unscaled")]
    scale: f64,
    /// Of a moving link that has no mass, kg/m³.
    #[serde(default = "wood")]
    density: f64,
}

fn unscaled() -> f64 {
    1.0
}

fn wood() -> f64 {
    500.0
}

/// urdf-rs insists on a limit's `velocity`, which passive joints have no use for and PartNet-Mobility leaves out.
fn parse(text: &str) -> Result<urdf_rs::Robot, String> {
    fn named<'a>(
        parent: &'a mut xml::Element,
        name: &'a str,
    ) -> impl Iterator<Item = &'a mut xml::Element> {
        parent.children.iter_mut().filter_map(move |child| match child {
            xml::Xml::ElementNode(child) if child.name == name => Some(child),
            _ => None,
        })
    }
    let mut robot = text.parse::<xml::Element>().map_err(|error| error.to_string())?;
    for limit in named(&mut robot, "joint").flat_map(|joint| named(joint, "limit")) {
        limit.set_attribute("velocity".into(), None, "1".into());
    }
    urdf_rs::read_from_string(&robot.to_string()).map_err(|error| error.to_string())
}

fn volume(shape: &Shape) -> f64 {
    match shape.geometry {
        Geometry::Box(size) => size.product(),
        Geometry::Sphere(radius) => 4.0 / 3.0 * PI * radius.powi(3),
        Geometry::Cylinder { radius, height } => PI * radius.powi(2) * height,
        Geometry::Capsule { radius, height } => PI * radius.powi(2) * (height + 4.0 / 3.0 * radius),
        Geometry::Mesh(ref source) => source.mesh.volume().into(),
    }
}

impl Urdf {
    pub fn bodies(&self, folder: &Path) -> Result<Vec<Body>, String> {
        let path = folder.join(&self.file);
        self.read(&path).map_err(|cause| format!("URDF {}: {cause}", path.display()))
    }

    fn read(&self, path: &Path) -> Result<Vec<Body>, String> {
        within("`scale`", self.scale, 1e-4..=1e3)?;
        within("`density`", self.density, 1.0..=3e4)?;
        let robot = parse(&text_of(&read_bounded(path, 1 << 20)?))?;
        let is_root =
            |link: &&urdf_rs::Link| robot.joints.iter().all(|joint| joint.child.link != link.name);
        let [root] = robot.links.iter().filter(is_root).collect::<Vec<_>>()[..] else {
            return Err("exactly one link must have no parent".into());
        };

        let mut first = self.body(root, &robot, path)?;
        (first.name, first.position, first.rotation_deg) =
            (self.name.clone(), self.position, self.rotation_deg);
        if !self.free {
            (first.mass, first.inertia) = (None, None);
        }
        let is_weighed = self.free && self.weigh(&mut first);

        // Each link, its body, and whether its mass comes from its shapes.
        let mut tree = vec![(&root.name, first, is_weighed)];
        for index in 0..robot.links.len() {
            let (link, parent, is_weighed) = tree
                .get(index)
                .map(|(link, body, is_weighed)| (*link, body.name.clone(), *is_weighed))
                .ok_or("the links do not form one tree")?;
            for joint in robot.joints.iter().filter(|joint| &joint.parent.link == link) {
                let child = robot.links.iter().find(|link| link.name == joint.child.link);
                let child = child.ok_or_else(|| {
                    format!("joint `{}` names the unknown link `{}`", joint.name, joint.child.link)
                })?;
                let (position, rotation_deg) = self.origin(&joint.origin);
                let (parent, joint) = (Some(parent.clone()), passive_joint(joint, self.scale)?);
                let mut body = Body {
                    parent,
                    position,
                    rotation_deg,
                    joint,
                    ..self.body(child, &robot, path)?
                };
                let is_weighed = (body.joint.is_some() || is_weighed) && self.weigh(&mut body);
                tree.push((&child.name, body, is_weighed));
            }
        }
        Ok(tree.into_iter().map(|(_, body, _)| body).collect())
    }

    fn origin(&self, pose: &urdf_rs::Pose) -> (Vector3<f64>, Vector3<f64>) {
        (Vector3::from(pose.xyz.0) * self.scale, pose.rpy.0.map(f64::to_degrees).into())
    }

    /// Gives a body without a mass that of its shapes, and says whether it did.
    fn weigh(&self, body: &mut Body) -> bool {
        if body.mass.is_some() {
            return false;
        }
        let mass = (self.density * body.shapes.iter().map(volume).sum::<f64>()).max(LEAST_MASS);
        // A link between two joints may have no shape. It turns as a ball of about a centimetre does.
        let ball =
            Inertia { mass, centre: Vector3::zeros(), tensor: Matrix3::identity() * mass * 1e-4 };
        (body.mass, body.inertia) = (Some(mass), body.shapes.is_empty().then_some(ball));
        true
    }

    fn body(
        &self,
        link: &urdf_rs::Link,
        robot: &urdf_rs::Robot,
        path: &Path,
    ) -> Result<Body, String> {
        let material = link.visual.first().and_then(|visual| visual.material.as_ref());
        let shared = material
            .and_then(|material| robot.materials.iter().find(|other| other.name == material.name));
        let color = material.into_iter().chain(shared).find_map(|material| material.color.as_ref());
        let shape = |collision: &urdf_rs::Collision| {
            let (position, rotation_deg) = self.origin(&collision.origin);
            let plain = Shape::new(
                geometry(&collision.geometry, path, self.scale)?,
                position,
                rotation_deg,
            );
            let color = color.map_or(plain.color, |color| {
                std::array::from_fn(|i| (color.rgba.0[i] * 255.0) as u8)
            });
            Ok(Shape { color, friction: self.friction, ..plain })
        };

        let mass = Some(link.inertial.mass.value).filter(|mass| !(0.0..LEAST_MASS).contains(mass));
        let (centre, turn) = self.origin(&link.inertial.origin);
        let (turn, it) =
            (placement(centre, turn).rotation.to_rotation_matrix(), &link.inertial.inertia);
        let tensor = turn
            * Matrix3::new(it.ixx, it.ixy, it.ixz, it.ixy, it.iyy, it.iyz, it.ixz, it.iyz, it.izz)
            * turn.transpose()
            * self.scale.powi(2);
        Ok(Body {
            on_tool: false,
            name: format!("{}/{}", self.name, link.name),
            parent: None,
            position: Vector3::zeros(),
            rotation_deg: Vector3::zeros(),
            mass,
            // A tensor that no body could have is a placeholder, so the shapes decide.
            inertia: mass.filter(|_| tensor.cholesky().is_some()).map(|mass| Inertia {
                mass,
                centre,
                tensor,
            }),
            joint: None,
            shapes: link.collision.iter().map(shape).collect::<Result<_, String>>()?,
        })
    }
}

fn passive_joint(joint: &urdf_rs::Joint, scale: f64) -> Result<Option<Joint>, String> {
    // To pybullet, a lower limit above the upper one means none.
    let limits =
        Some([joint.limit.lower, joint.limit.upper]).filter(|[lower, upper]| lower <= upper);
    let (kind, range) = match (&joint.joint_type, &joint.mimic) {
        (JointType::Fixed, _) => return Ok(None),
        (JointType::Prismatic, None) => {
            (JointKind::Slide, limits.map(|ends| ends.map(|end| end * scale)))
        }
        (JointType::Revolute, None) => (JointKind::Hinge, limits),
        (JointType::Continuous, None) => (JointKind::Hinge, None),
        _ => {
            return Err(format!(
                "joint `{}` must be fixed, prismatic, revolute or continuous, with no mimic",
                joint.name
            ));
        }
    };
    let (friction, damping) =
        joint.dynamics.as_ref().map_or((0.0, 0.0), |it| (it.friction, it.damping));
    Ok(Some(Joint {
        kind,
        axis: joint.axis.xyz.0.into(),
        range,
        friction,
        damping,
        stiffness: 0.0,
        preload: 0.0,
    }))
}

fn geometry(geometry: &urdf_rs::Geometry, urdf: &Path, by: f64) -> Result<Geometry, String> {
    Ok(match *geometry {
        urdf_rs::Geometry::Box { size } => Geometry::Box(Vector3::from(size.0) * by),
        urdf_rs::Geometry::Sphere { radius } => Geometry::Sphere(radius * by),
        urdf_rs::Geometry::Cylinder { radius, length } => {
            Geometry::Cylinder { radius: radius * by, height: length * by }
        }
        urdf_rs::Geometry::Capsule { radius, length } => {
            Geometry::Capsule { radius: radius * by, height: length * by }
        }
        urdf_rs::Geometry::Mesh { ref filename, scale } => {
            let folder = urdf.parent().unwrap_or(urdf);
            // A package's root is the nearest folder above the URDF that holds the named file. pybullet names no package.
            let path = match filename.strip_prefix("package://") {
                Some(whole) => {
                    let folder =
                        std::path::absolute(folder.join(".")).map_err(|error| error.to_string())?;
                    let file = whole.split_once('/').map_or(whole, |(_package, file)| file);
                    let mut places =
                        folder.ancestors().flat_map(|root| [root.join(file), root.join(whole)]);
                    places.find(|path| path.is_file()).unwrap_or(folder.join(file))
                }
                None => folder.join(filename.trim_start_matches("file://")),
            };
            let scale = Vector3::from(scale.map_or([1.0; 3], |scale| scale.0)) * by;
            let mut convex = false;
            let thicken =
                |mesh: Mesh| mesh.as_plate(PLATE).inspect(|_| convex = true).unwrap_or(mesh);
            let mesh = mesh::read(&path, scale.cast(), thicken)?.into();
            Geometry::Mesh(MeshSource { file: filename.into(), unit: LengthUnit::M, convex, mesh })
        }
    })
}
