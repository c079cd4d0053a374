//! Puts the arm into a rapier world.

use nalgebra::Vector3;
use rapier3d::prelude::*;
use showhow_robot::{ArmModel, Joints, Pose};
use showhow_scenarios::{JointKind, arm};

use super::colliders::{ARM_MECHANISM, Owner, add_colliders};
use super::convert;
use super::joints::single_axis_joint;
use super::solids::Solids;

/// The gear train's inertia at each finger, in kg, which is an assumption. With much less, the
/// solver jolts a held object. The fingers' own mass is part of the hand's.
const FINGER_ARMATURE: f32 = 3.0;

/// Where the arm is in the rapier world.
pub struct ArmHandles {
    /// The rigid body of each of [`arm::PARTS`].
    pub parts: [RigidBodyHandle; 10],
    /// The joint of the finger that the motor drives. It also leads to the arm's multibody.
    pub finger_joint: MultibodyJointHandle,
}

/// Adds the arm at `joints`, with its hand open.
pub fn add_arm(
    world: &mut PhysicsWorld,
    model: &ArmModel,
    solids: &Solids,
    joints: &Joints,
) -> ArmHandles {
    let parts = add_parts(world, model, solids);
    let finger_joint = add_joints(world, model, &parts);

    let (multibody, _) = world.multibody_joints.get_mut(finger_joint).expect("it was just added");
    multibody.forward_kinematics(&world.bodies, true);
    set_drive_trains(multibody, model);

    // Move from the zero posture to the start.
    let finger_positions = [model.hand.max_width / 2.0; 2];
    let start: Vec<f32> =
        joints.iter().chain(&finger_positions).map(|&position| position as f32).collect();
    multibody.apply_displacements(&start);
    multibody.forward_kinematics(&world.bodies, false);
    multibody.update_rigid_bodies(&mut world.bodies, true);

    ArmHandles { parts, finger_joint }
}

/// Adds the base, the seven links and the two fingers, with their colliders.
fn add_parts(world: &mut PhysicsWorld, model: &ArmModel, solids: &Solids) -> [RigidBodyHandle; 10] {
    let links = model.loaded_links();
    std::array::from_fn(|part| {
        let builder = match part {
            0 => RigidBodyBuilder::fixed(),
            1..=arm::HAND => weightless_link(convert::mass(&links[part - 1])),
            _ => weightless_link(MassProperties::new(Vector::ZERO, 1e-6, Vector::splat(1e-10))),
        };
        let rigid_body = world.insert_body(builder);
        add_colliders(
            world,
            rigid_body,
            &Pose::identity(),
            &solids.arm[part],
            Owner::Arm(part),
            Some(ARM_MECHANISM),
        );
        rigid_body
    })
}

/// Makes a link that feels no gravity, since the real arm carries its own weight.
fn weightless_link(mass: MassProperties) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().gravity_scale(0.0).can_sleep(false).additional_mass_properties(mass)
}

/// Joins the `parts`, and gives the joint of the driven finger.
fn add_joints(
    world: &mut PhysicsWorld,
    model: &ArmModel,
    parts: &[RigidBodyHandle; 10],
) -> MultibodyJointHandle {
    let mut attach = |parent: usize, child: usize, joint| {
        world.insert_multibody_joint(parts[parent], parts[child], joint).expect("the arm is a tree")
    };
    for (index, joint) in model.joints.iter().enumerate() {
        let hinge =
            single_axis_joint(JointKind::Hinge, &joint.origin, &Vector3::z(), Some(joint.range));
        attach(index, index + 1, hinge);
    }

    // Only the driven finger needs end stops, since the other is coupled to it.
    let slide = |side, range| {
        single_axis_joint(JointKind::Slide, &arm::finger_mount(model, side), &Vector3::y(), range)
    };
    let [driven, coupled] = arm::FINGERS;
    let travel = [0.0, model.hand.max_width / 2.0];
    let finger_joint = attach(arm::HAND, driven, slide(0, Some(travel)));
    attach(arm::HAND, coupled, slide(1, None));
    finger_joint
}

/// Gives each joint its rotor inertia, damping and friction, and makes the fingers move as one.
fn set_drive_trains(multibody: &mut Multibody, model: &ArmModel) {
    for (dof, joint) in model.joints.iter().enumerate() {
        multibody.armature_mut()[dof] = joint.armature as f32;
        multibody.damping_mut()[dof] = joint.damping as f32;
        multibody.frictions_mut()[dof] = joint.friction as f32;
    }
    multibody.armature_mut().rows_mut(7, 2).fill(FINGER_ARMATURE);

    let [link1, link2] = arm::FINGERS;
    multibody.add_dof_coupling(MultibodyDofCoupling {
        link1,
        dof1: 0,
        axis1: 0,
        link2,
        dof2: 0,
        axis2: 0,
        coeff: 1.0,
        offset: 0.0,
    });
}
