//! Parses a URDF's text, and converts its joints, geometries and materials one at a time.

use std::path::{Path, PathBuf};

use nalgebra::Vector3;
use urdf_rs::JointType;

use crate::mesh::{LengthUnit, Mesh, MeshSource, read_mesh};
use crate::scene::{Geometry, Joint, JointKind};

/// The thickness of the plate that a flat sheet becomes, in m.
const PLATE_THICKNESS: f32 = 1e-3;

/// Parses the text of a URDF file.
pub(super) fn parse(text: &str) -> Result<urdf_rs::Robot, String> {
    // urdf-rs insists on a limit's `velocity`, which passive joints have no use for and
    // PartNet-Mobility leaves out.
    let mut robot = text.parse::<xml::Element>().map_err(|error| error.to_string())?;
    for joint in children_named(&mut robot, "joint") {
        for limit in children_named(joint, "limit") {
            limit.set_attribute("velocity".into(), None, "1".into());
        }
    }
    urdf_rs::read_from_string(&robot.to_string()).map_err(|error| error.to_string())
}

fn children_named<'a>(
    parent: &'a mut xml::Element,
    name: &'a str,
) -> impl Iterator<Item = &'a mut xml::Element> {
    parent.children.iter_mut().filter_map(move |child| match child {
        xml::Xml::ElementNode(child) if child.name == name => Some(child),
        _ => None,
    })
}

/// Converts a joint, with its lengths times `scale`. A fixed joint gives none.
pub(super) fn passive_joint(joint: &urdf_rs::Joint, scale: f64) -> Result<Option<Joint>, String> {
    let kind = match (&joint.joint_type, &joint.mimic) {
        (JointType::Fixed, _) => return Ok(None),
        (JointType::Prismatic, None) => JointKind::Slide,
        (JointType::Revolute | JointType::Continuous, None) => JointKind::Hinge,
        _ => {
            return Err(format!(
                "joint `{}` must be fixed, prismatic, revolute or continuous, with no mimic",
                joint.name
            ));
        }
    };

    // To pybullet, a lower limit above the upper one means none.
    let urdf_rs::JointLimit { lower, upper, .. } = joint.limit;
    let range = match joint.joint_type {
        JointType::Prismatic if lower <= upper => Some([lower * scale, upper * scale]),
        JointType::Revolute if lower <= upper => Some([lower, upper]),
        _ => None,
    };

    let dynamics = joint.dynamics.as_ref();
    Ok(Some(Joint {
        kind,
        axis: joint.axis.xyz.0.into(),
        range,
        friction: dynamics.map_or(0.0, |dynamics| dynamics.friction),
        damping: dynamics.map_or(0.0, |dynamics| dynamics.damping),
        stiffness: 0.0,
        preload: 0.0,
    }))
}

/// Gives the colour of a link's first visual, from its own material or the shared one of that name.
pub(super) fn link_color(link: &urdf_rs::Link, robot: &urdf_rs::Robot) -> Option<[u8; 3]> {
    let own = link.visual.first()?.material.as_ref()?;
    let shared = robot.materials.iter().find(|material| material.name == own.name);
    let color = own.color.as_ref().or_else(|| shared?.color.as_ref())?;
    Some(std::array::from_fn(|i| (color.rgba.0[i] * 255.0) as u8))
}

/// Converts a geometry of the file at `urdf`, with its lengths times `scale`.
pub(super) fn geometry(
    geometry: &urdf_rs::Geometry,
    urdf: &Path,
    scale: f64,
) -> Result<Geometry, String> {
    Ok(match *geometry {
        urdf_rs::Geometry::Box { size } => Geometry::Box(Vector3::from(size.0) * scale),
        urdf_rs::Geometry::Sphere { radius } => Geometry::Sphere(radius * scale),
        urdf_rs::Geometry::Cylinder { radius, length } => {
            Geometry::Cylinder { radius: radius * scale, height: length * scale }
        }
        urdf_rs::Geometry::Capsule { radius, length } => {
            Geometry::Capsule { radius: radius * scale, height: length * scale }
        }
        urdf_rs::Geometry::Mesh { ref filename, scale: own_scale } => {
            let own_scale = Vector3::from(own_scale.map_or([1.0; 3], |factors| factors.0));
            Geometry::Mesh(load_mesh(filename, urdf, own_scale * scale)?)
        }
    })
}

/// Reads a mesh that the file at `urdf` names. A flat sheet becomes a convex plate.
fn load_mesh(filename: &str, urdf: &Path, scale: Vector3<f64>) -> Result<MeshSource, String> {
    let path = find_mesh(filename, urdf)?;
    let mut convex = false;
    let thicken = |mesh: Mesh| {
        let plate = mesh.as_plate(PLATE_THICKNESS);
        convex = plate.is_some();
        plate.unwrap_or(mesh)
    };
    let mesh = read_mesh(&path, scale.cast(), thicken)?.into();
    Ok(MeshSource { file: filename.into(), unit: LengthUnit::M, convex, mesh })
}

/// Gives the path of a mesh that the file at `urdf` names.
fn find_mesh(filename: &str, urdf: &Path) -> Result<PathBuf, String> {
    let folder = urdf.parent().unwrap_or(urdf);
    let Some(whole) = filename.strip_prefix("package://") else {
        return Ok(folder.join(filename.trim_start_matches("file://")));
    };

    // A package's root is the nearest folder above the URDF that holds the named file. pybullet
    // names no package, so the whole path is tried too.
    let folder = std::path::absolute(folder.join(".")).map_err(|error| error.to_string())?;
    let file = whole.split_once('/').map_or(whole, |(_package, file)| file);
    let mut candidates = folder.ancestors().flat_map(|root| [root.join(file), root.join(whole)]);
    Ok(candidates.find(|path| path.is_file()).unwrap_or(folder.join(file)))
}
