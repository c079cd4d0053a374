//! Articulated objects from URDF files, as bodies.

use std::path::{Path, PathBuf};

use nalgebra::{Matrix3, Vector3};
use serde::Deserialize;
use showhow_robot::Inertia;
use urdf_rs::JointType;

use crate::file::read_bounded;
use crate::scene::usual_friction;
use crate::{Body, Geometry, Joint, JointKind, LengthUnit, MeshSource, Shape, mesh, placement};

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
}

fn origin(pose: &urdf_rs::Pose) -> (Vector3<f64>, Vector3<f64>) {
    (pose.xyz.0.into(), pose.rpy.0.map(f64::to_degrees).into())
}

impl Urdf {
    pub fn bodies(&self, folder: &Path) -> Result<Vec<Body>, String> {
        let path = folder.join(&self.file);
        self.read(&path).map_err(|cause| format!("URDF {}: {cause}", path.display()))
    }

    fn read(&self, path: &Path) -> Result<Vec<Body>, String> {
        let text = String::from_utf8(read_bounded(path, 1 << 20)?).map_err(|_| "not UTF-8 text; save it as UTF-8")?;
        let robot = urdf_rs::read_from_string(&text).map_err(|error| error.to_string())?;
        let is_root = |link: &&urdf_rs::Link| robot.joints.iter().all(|joint| joint.child.link != link.name);
        let [root] = robot.links.iter().filter(is_root).collect::<Vec<_>>()[..] else {
            return Err("exactly one link must have no parent".into());
        };

        let mut first = self.body(root, &robot, path)?;
        (first.name, first.position, first.rotation_deg) = (self.name.clone(), self.position, self.rotation_deg);
        if !self.free {
            (first.mass, first.inertia) = (None, None);
        } else if first.mass.is_none() {
            return Err(format!("the root link `{}` is free, so it needs a mass", root.name));
        }
        let mut tree = vec![(&root.name, first)];
        for index in 0..robot.links.len() {
            let (link, parent) = tree
                .get(index)
                .map(|(link, body)| (*link, body.name.clone()))
                .ok_or("the links do not form one tree")?;
            for joint in robot.joints.iter().filter(|joint| &joint.parent.link == link) {
                let child = robot.links.iter().find(|link| link.name == joint.child.link);
                let child = child
                    .ok_or_else(|| format!("joint `{}` names the unknown link `{}`", joint.name, joint.child.link))?;
                let (position, rotation_deg) = origin(&joint.origin);
                let (parent, joint) = (Some(parent.clone()), passive_joint(joint)?);
                tree.push((
                    &child.name,
                    Body { parent, position, rotation_deg, joint, ..self.body(child, &robot, path)? },
                ));
            }
        }
        Ok(tree.into_iter().map(|(_, body)| body).collect())
    }

    fn body(&self, link: &urdf_rs::Link, robot: &urdf_rs::Robot, path: &Path) -> Result<Body, String> {
        let material = link.visual.first().and_then(|visual| visual.material.as_ref());
        let shared = material.and_then(|material| robot.materials.iter().find(|other| other.name == material.name));
        let color = material.into_iter().chain(shared).find_map(|material| material.color.as_ref());
        let shape = |collision: &urdf_rs::Collision| {
            let (position, rotation_deg) = origin(&collision.origin);
            let plain = Shape::new(geometry(&collision.geometry, path)?, position, rotation_deg);
            let color = color.map_or(plain.color, |color| std::array::from_fn(|i| (color.rgba.0[i] * 255.0) as u8));
            Ok(Shape { color, friction: self.friction, ..plain })
        };

        let mass = Some(link.inertial.mass.value).filter(|&mass| mass != 0.0);
        let (centre, turn) = origin(&link.inertial.origin);
        let (turn, it) = (placement(centre, turn).rotation.to_rotation_matrix(), &link.inertial.inertia);
        let tensor = turn
            * Matrix3::new(it.ixx, it.ixy, it.ixz, it.ixy, it.iyy, it.iyz, it.ixz, it.iyz, it.izz)
            * turn.transpose();
        Ok(Body {
            on_tool: false,
            name: format!("{}/{}", self.name, link.name),
            parent: None,
            position: Vector3::zeros(),
            rotation_deg: Vector3::zeros(),
            mass,
            inertia: mass.filter(|_| tensor != Matrix3::zeros()).map(|mass| Inertia { mass, centre, tensor }),
            joint: None,
            shapes: link.collision.iter().map(shape).collect::<Result<_, String>>()?,
        })
    }
}

fn passive_joint(joint: &urdf_rs::Joint) -> Result<Option<Joint>, String> {
    let limits = Some([joint.limit.lower, joint.limit.upper]);
    let (kind, range) = match (&joint.joint_type, &joint.mimic) {
        (JointType::Fixed, _) => return Ok(None),
        (JointType::Prismatic, None) => (JointKind::Slide, limits),
        (JointType::Revolute, None) => (JointKind::Hinge, limits),
        (JointType::Continuous, None) => (JointKind::Hinge, None),
        _ => {
            return Err(format!(
                "joint `{}` must be fixed, prismatic, revolute or continuous, with no mimic",
                joint.name
            ));
        }
    };
    let (friction, damping) = joint.dynamics.as_ref().map_or((0.0, 0.0), |it| (it.friction, it.damping));
    Ok(Some(Joint { kind, axis: joint.axis.xyz.0.into(), range, friction, damping, stiffness: 0.0, preload: 0.0 }))
}

fn geometry(geometry: &urdf_rs::Geometry, urdf: &Path) -> Result<Geometry, String> {
    Ok(match *geometry {
        urdf_rs::Geometry::Box { size } => Geometry::Box(size.0.into()),
        urdf_rs::Geometry::Sphere { radius } => Geometry::Sphere(radius),
        urdf_rs::Geometry::Cylinder { radius, length } => Geometry::Cylinder { radius, height: length },
        urdf_rs::Geometry::Capsule { radius, length } => Geometry::Capsule { radius, height: length },
        urdf_rs::Geometry::Mesh { ref filename, scale } => {
            let folder = urdf.parent().unwrap_or(urdf);
            // A package's root is the nearest folder above the URDF that holds the named file.
            let path = match filename.strip_prefix("package://").and_then(|rest| rest.split_once('/')) {
                Some((_, file)) => {
                    let folder = std::path::absolute(folder.join(".")).map_err(|error| error.to_string())?;
                    folder
                        .ancestors()
                        .map(|root| root.join(file))
                        .find(|path| path.is_file())
                        .unwrap_or(folder.join(file))
                }
                None => folder.join(filename.trim_start_matches("file://")),
            };
            let scale = scale.map_or(Vector3::repeat(1.0), |scale| Vector3::from(scale.0).cast());
            Geometry::Mesh(MeshSource {
                file: filename.into(),
                unit: LengthUnit::M,
                convex: false,
                mesh: mesh::read(&path, scale)?.into(),
            })
        }
    })
}
