//! Puts a scenario's bodies into a rapier world.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::prelude::*;
use showhow_robot::Pose;
use showhow_scenarios::{Joint, JointKind, Scenario, arm};

use super::colliders::{ARM_MECHANISM, Owner, add_colliders};
use super::convert;
use super::joints::{free_axis, single_axis_joint};
use super::solids::{Solids, mass_of};

/// Where a scenario's body is in the rapier world.
#[derive(Clone, Copy)]
pub struct Attachment {
    /// The rigid body that carries it. A body that is bolted to its parent shares the parent's.
    pub rigid_body: RigidBodyHandle,
    /// The body's frame in that of the rigid body.
    pub offset: Pose,
    /// The joint to its parent, if it has one.
    pub joint: Option<(MultibodyJointHandle, JointKind)>,
}

/// Adds the scenario's bodies at `poses`. Those on the `tool` count as parts of the hand.
pub fn add_scene(
    world: &mut PhysicsWorld,
    scenario: &Scenario,
    solids: &Solids,
    poses: &[Pose],
    tool: Attachment,
) -> Vec<Attachment> {
    let mechanism_roots = mechanism_roots(scenario);
    let mut attachments: Vec<Attachment> = Vec::new();
    for (index, body) in scenario.bodies.iter().enumerate() {
        // Bolt the body to its parent, or else give it a rigid body of its own.
        let parent = match &body.parent {
            Some(name) => Some(attachments[scenario.body_index(name)]),
            None => body.on_tool.then_some(tool),
        };
        let attachment = match (parent, &body.joint) {
            (Some(parent), None) => {
                Attachment { offset: parent.offset * body.pose(), joint: None, ..parent }
            }
            _ => add_rigid_body(world, scenario, index, &poses[index], parent),
        };

        let (owner, mechanism) = owner_and_mechanism(scenario, index, &mechanism_roots);
        let Attachment { rigid_body, offset, .. } = attachment;
        add_colliders(world, rigid_body, &offset, &solids.bodies[index], owner, mechanism);
        attachments.push(attachment);
    }

    set_masses(world, scenario, solids, &attachments, tool.rigid_body);
    for (attachment, body) in attachments.iter().zip(&scenario.bodies) {
        if let Some((handle, _)) = attachment.joint
            && let Some(joint) = &body.joint
        {
            set_passive_forces(world, handle, joint);
        }
    }
    attachments
}

/// Gives the root of each tree of bodies that has a joint in it.
fn mechanism_roots(scenario: &Scenario) -> BTreeSet<usize> {
    (0..scenario.bodies.len())
        .filter(|&index| scenario.bodies[index].joint.is_some())
        .map(|index| scenario.root_of(index))
        .collect()
}

/// Gives what the colliders of the body at `index` belong to, and the number of its mechanism.
fn owner_and_mechanism(
    scenario: &Scenario,
    index: usize,
    mechanism_roots: &BTreeSet<usize>,
) -> (Owner, Option<usize>) {
    if scenario.is_on_tool(index) {
        return (Owner::Arm(arm::HAND), Some(ARM_MECHANISM));
    }
    let rank = mechanism_roots.iter().position(|&root| root == scenario.root_of(index));
    (Owner::Body(index), rank.map(|rank| ARM_MECHANISM + 1 + rank))
}

/// Adds a rigid body at `pose` for the body at `index`, with its joint to any `parent`.
fn add_rigid_body(
    world: &mut PhysicsWorld,
    scenario: &Scenario,
    index: usize,
    pose: &Pose,
    parent: Option<Attachment>,
) -> Attachment {
    let body = &scenario.bodies[index];
    let builder = if scenario.can_move(body) {
        // The arm carries the weight of what is mounted on it.
        let gravity_scale = if scenario.is_on_tool(index) { 0.0 } else { 1.0 };
        RigidBodyBuilder::dynamic().can_sleep(false).gravity_scale(gravity_scale)
    } else {
        RigidBodyBuilder::fixed()
    };
    let rigid_body = world.insert_body(builder.pose(convert::pose(pose)));
    let mut attachment = Attachment { rigid_body, offset: Pose::identity(), joint: None };

    if let Some(parent) = parent
        && let Some(joint) = &body.joint
    {
        let origin = parent.offset * body.pose();
        let mut data = single_axis_joint(joint.kind, &origin, &joint.axis, joint.range);
        // A rigid end stop would chatter under a preloaded spring.
        data.softness = SpringCoefficients { natural_frequency: 300.0, damping_ratio: 2.0 };
        let handle = world
            .insert_multibody_joint(parent.rigid_body, rigid_body, data)
            .expect("bodies form trees");
        attachment.joint = Some((handle, joint.kind));
    }
    attachment
}

/// Gives each rigid body but the `hand` the total mass of the moving bodies that it carries.
fn set_masses(
    world: &mut PhysicsWorld,
    scenario: &Scenario,
    solids: &Solids,
    attachments: &[Attachment],
    hand: RigidBodyHandle,
) {
    let mut totals = BTreeMap::new();
    for (index, body) in scenario.bodies.iter().enumerate() {
        let Attachment { rigid_body, offset, .. } = attachments[index];
        if body.mass.is_none() || !scenario.can_move(body) || rigid_body == hand {
            continue;
        }
        let total: &mut MassProperties = totals.entry(rigid_body.into_raw_parts()).or_default();
        *total += mass_of(body, &solids.bodies[index]).transform_by(&convert::pose(&offset));
        world.bodies[rigid_body].set_additional_mass_properties(*total, true);
    }
}

/// Gives a joint of the scene its spring, damping and friction.
fn set_passive_forces(world: &mut PhysicsWorld, handle: MultibodyJointHandle, joint: &Joint) {
    let (multibody, link) = world.multibody_joints.get_mut(handle).expect("it was just added");
    multibody.forward_kinematics(&world.bodies, true);
    multibody.set_self_contacts_enabled(false);

    let link = multibody.link_mut(link).expect("it was just added");
    if joint.stiffness > 0.0 {
        // A preload is a rest position on the far side of zero.
        let rest_position = -joint.preload / joint.stiffness;
        let axis = free_axis(joint.kind) as usize;
        link.joint.set_spring(axis, joint.stiffness as f32, rest_position as f32);
    }

    let dof = link.assembly_id();
    multibody.damping_mut()[dof] = joint.damping as f32;
    multibody.frictions_mut()[dof] = joint.friction as f32;
}
