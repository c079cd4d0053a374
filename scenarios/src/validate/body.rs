//! Checks a body, with its mass, its joint and its shapes.

use nalgebra::Vector3;
use showhow_base::checks::within;

use super::rules::{MAX_LENGTH, Validity, each_within, ensure, find_body};
use crate::scenario::Scenario;
use crate::scene::{Body, Geometry, Joint, Shape};

/// Checks one body. `earlier` are those that stand before it in the file.
pub(super) fn validate_body(scenario: &Scenario, body: &Body, earlier: &[Body]) -> Validity {
    validate_placement(&body.position, &body.rotation_deg)?;
    within("the number of shapes", body.shapes.len(), 0..=100)?;
    validate_mounting(scenario, body, earlier)?;
    validate_mass(scenario, body)?;
    if let Some(joint) = &body.joint {
        validate_joint(joint)?;
    }
    body.shapes.iter().try_for_each(validate_shape)
}

fn validate_placement(position: &Vector3<f64>, rotation_deg: &Vector3<f64>) -> Validity {
    each_within("position", position.as_slice(), -MAX_LENGTH, MAX_LENGTH)?;
    each_within("rotation_deg", rotation_deg.as_slice(), -360.0, 360.0)
}

/// Checks what carries the body: the hand, an earlier body, or nothing.
fn validate_mounting(scenario: &Scenario, body: &Body, earlier: &[Body]) -> Validity {
    if body.on_tool {
        ensure(
            body.parent.is_none() && body.mass.is_none(),
            "with `on_tool` it is part of the hand, so it has no `parent` and no `mass`",
        )?;
    }
    let Some(parent) = &body.parent else {
        return ensure(body.joint.is_none(), "a joint needs a `parent`");
    };
    find_body(&scenario.bodies, parent)?;
    let is_earlier = earlier.iter().any(|other| &other.name == parent);
    ensure(is_earlier, "its parent must stand before it in the file")
}

/// Checks that a body which can move has a mass and an inertia that physics can work with.
fn validate_mass(scenario: &Scenario, body: &Body) -> Validity {
    if body.joint.is_some() {
        ensure(body.mass.is_some(), "it has a joint, so it needs a `mass`")?;
    }
    if let Some(mass) = body.mass
        && scenario.can_move(body)
    {
        within("`mass`", mass, 1e-3..=1e3)?;
        let has_bulk = body.inertia.is_some() || body.shapes.iter().any(|shape| shape.collides);
        ensure(has_bulk, "it can move, so it needs a colliding shape")?;
    }
    if let Some(inertia) = &body.inertia {
        let is_sound = inertia.tensor.norm().is_finite()
            && inertia.tensor.cholesky().is_some()
            && inertia.centre.norm() < MAX_LENGTH;
        ensure(
            is_sound && body.mass == Some(inertia.mass),
            "its inertia must be positive definite, and of its `mass`",
        )?;
    }
    Ok(())
}

fn validate_joint(joint: &Joint) -> Validity {
    within("the length of `axis`", joint.axis.norm(), 1e-3..=1e3)?;
    let resistances = [joint.friction, joint.damping, joint.stiffness, joint.preload];
    each_within("friction`, `damping`, `stiffness` or `preload", &resistances, 0.0, 1e5)?;
    ensure(joint.preload == 0.0 || joint.stiffness > 0.0, "`preload` needs `stiffness`")?;
    if let Some([min, max]) = joint.range {
        each_within("range", &[min, max], -100.0, 100.0)?;
        let includes_zero = min <= 0.0 && 0.0 <= max && min < max;
        ensure(includes_zero, "a joint starts at 0, so its `range` must include 0")?;
    }
    Ok(())
}

fn validate_shape(shape: &Shape) -> Validity {
    validate_placement(&shape.position, &shape.rotation_deg)?;
    within("`friction`", shape.friction, 0.0..=5.0)?;
    let validate_lengths = |lengths: &[f64]| each_within("geometry", lengths, 1e-4, MAX_LENGTH);
    match &shape.geometry {
        Geometry::Box(size) => validate_lengths(size.as_slice()),
        Geometry::Sphere(radius) => validate_lengths(&[*radius]),
        Geometry::Cylinder { radius, height } | Geometry::Capsule { radius, height } => {
            validate_lengths(&[*radius, *height])
        }
        Geometry::Mesh(source) => source.mesh.check(),
    }
}
