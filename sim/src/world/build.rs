//! Puts the arm and the scene into a rapier world.

use nalgebra::{UnitQuaternion, Vector3};
use rapier3d::prelude::*;
use showhow_robot::{ArmModel, GRAVITY, Joints, Pose as Placement};
use showhow_scenarios::{Joint, JointKind, Scenario, arm};

use super::solids::{Solid, Solids, mass_of};
use super::{Carried, Owner, convert};

/// The gear train's inertia at each finger, kg: an assumption. With much less, the solver jolts a held object.
/// The fingers' own mass is part of the hand's.
const FINGER_ARMATURE: f32 = 3.0;

pub fn empty_world(period: f64) -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    world.gravity = Vector::new(0.0, 0.0, -GRAVITY as f32);
    // Softness scales with mass, so that at rapier's 30 Hz a firm grip sinks into a light object.
    let stiff = SpringCoefficients { natural_frequency: 60.0, damping_ratio: 5.0 };
    world.integration_parameters = IntegrationParameters {
        dt: period as f32,
        length_unit: 0.1,
        contact_softness: stiff,
        static_contact_softness: stiff,
        num_solver_iterations: 1,
        num_internal_pgs_iterations: 6,
        max_ccd_substeps: 0,
        // Recycled contacts let a held object slide.
        contact_recycling: false,
        // Otherwise positions advance before friction is solved, and a held object slips at each change of contact points.
        friction_in_bias_pass: true,
        friction_model: FrictionModel::Coulomb,
        ..Default::default()
    };
    world
}

/// The parts of one mechanism, such as the arm, do not collide with each other. Saying so by groups spares rapier
/// the contact search; beyond 30 mechanisms there are no groups left, and only the contacts are dropped.
fn groups(mechanism: Option<usize>) -> InteractionGroups {
    match mechanism.filter(|&number| number < 31) {
        Some(number) => InteractionGroups::all()
            .with_memberships(Group::from_bits_retain(1 << number))
            .with_filter(Group::from_bits_retain(!(1 << number))),
        None => InteractionGroups::all().with_memberships(Group::GROUP_32),
    }
}

fn add_colliders(
    world: &mut PhysicsWorld,
    body: RigidBodyHandle,
    offset: &Placement,
    solids: &[Solid],
    owner: Owner,
    groups: InteractionGroups,
) {
    for solid in solids {
        let collider = ColliderBuilder::new(solid.shape.clone())
            .position(convert::pose(&(offset * solid.pose)));
        world.insert_collider(
            collider
                .density(0.0)
                .friction(solid.friction)
                .collision_groups(groups)
                .user_data(owner.into()),
            Some(body),
        );
    }
}

/// A joint along or about `axis` of the child, whose frame at zero is `origin` in the parent's.
fn unit_joint(
    kind: JointKind,
    origin: &Placement,
    axis: &Vector3<f64>,
    range: Option<[f64; 2]>,
) -> GenericJoint {
    let along_x = UnitQuaternion::rotation_between(&Vector3::x(), axis)
        .unwrap_or(UnitQuaternion::from_scaled_axis(Vector3::z() * std::f64::consts::PI));
    let along_x = Placement::from_parts(Default::default(), along_x);
    let locked = if kind == JointKind::Slide {
        JointAxesMask::LOCKED_PRISMATIC_AXES
    } else {
        JointAxesMask::LOCKED_REVOLUTE_AXES
    };
    let mut joint = GenericJointBuilder::new(locked)
        .local_frame1(convert::pose(&(origin * along_x)))
        .local_frame2(convert::pose(&along_x))
        .build();
    if let Some(range) = range {
        joint.set_limits(free_axis(kind), range.map(|end| end as f32));
    }
    joint
}

pub fn free_axis(kind: JointKind) -> JointAxis {
    if kind == JointKind::Slide { JointAxis::LinX } else { JointAxis::AngX }
}

/// Adds the arm at `joints` with its hand open, and returns the body of each part and one of its joints.
pub fn add_arm(
    world: &mut PhysicsWorld,
    model: &ArmModel,
    solids: &Solids,
    joints: &Joints,
) -> ([RigidBodyHandle; 10], MultibodyJointHandle) {
    // The real arm carries its own weight, so its links feel no gravity.
    let link = |mass| {
        RigidBodyBuilder::dynamic()
            .gravity_scale(0.0)
            .can_sleep(false)
            .additional_mass_properties(mass)
    };
    let (links, half_width) = (model.loaded_links(), model.hand.max_width / 2.0);
    let parts: [RigidBodyHandle; 10] = std::array::from_fn(|part| {
        let body = world.insert_body(match part {
            0 => RigidBodyBuilder::fixed(),
            1..=arm::HAND => link(convert::mass(&links[part - 1])),
            _ => link(MassProperties::new(Vector::ZERO, 1e-6, Vector::splat(1e-10))),
        });
        add_colliders(
            world,
            body,
            &Placement::identity(),
            &solids.arm[part],
            Owner::Arm(part),
            groups(Some(0)),
        );
        body
    });
    let mut attach = |parent: usize, child: usize, joint| {
        world.insert_multibody_joint(parts[parent], parts[child], joint).expect("the arm is a tree")
    };
    for (index, joint) in model.joints.iter().enumerate() {
        attach(
            index,
            index + 1,
            unit_joint(JointKind::Hinge, &joint.origin, &Vector3::z(), Some(joint.range)),
        );
    }
    let [handle, _] = [0, 1].map(|side| {
        let range = (side == 0).then_some([0.0, half_width]);
        attach(
            arm::HAND,
            arm::FINGERS[side],
            unit_joint(JointKind::Slide, &arm::finger_mount(model, side), &Vector3::y(), range),
        )
    });

    let (multibody, _) = world.multibody_joints.get_mut(handle).expect("it was just added");
    multibody.forward_kinematics(&world.bodies, true);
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
    let start: Vec<f32> =
        joints.iter().chain(&[half_width; 2]).map(|&value| value as f32).collect();
    multibody.apply_displacements(&start);
    multibody.forward_kinematics(&world.bodies, false);
    multibody.update_rigid_bodies(&mut world.bodies, true);
    (parts, handle)
}

/// Adds the scenario's bodies at `poses`. One that is bolted to its parent shares the parent's rigid body.
/// Those on the `tool` count as parts of the hand.
pub fn add_scene(
    world: &mut PhysicsWorld,
    scenario: &Scenario,
    solids: &Solids,
    poses: &[Placement],
    tool: Carried,
) -> Vec<Carried> {
    let jointed =
        (0..scenario.bodies.len()).filter(|&index| scenario.bodies[index].joint.is_some());
    let mechanisms =
        std::collections::BTreeSet::from_iter(jointed.map(|index| scenario.root_of(index)));
    let mut carried: Vec<Carried> = Vec::new();
    for (index, body) in scenario.bodies.iter().enumerate() {
        let parent = body
            .parent
            .as_ref()
            .map(|name| carried[scenario.body_index(name)])
            .or(body.on_tool.then_some(tool));
        let is_on_tool = scenario.is_on_tool(index);
        let place = match (parent, &body.joint) {
            (Some(parent), None) => {
                Carried { offset: parent.offset * body.pose(), joint: None, ..parent }
            }
            _ => {
                let builder = if scenario.can_move(body) {
                    RigidBodyBuilder::dynamic().can_sleep(false).gravity_scale(if is_on_tool {
                        0.0
                    } else {
                        1.0
                    })
                } else {
                    RigidBodyBuilder::fixed()
                };
                let carrier = world.insert_body(builder.pose(convert::pose(&poses[index])));
                let joint = parent.zip(body.joint.as_ref()).map(|(parent, joint)| {
                    let mut data = unit_joint(
                        joint.kind,
                        &(parent.offset * body.pose()),
                        &joint.axis,
                        joint.range,
                    );
                    // A rigid end stop would chatter under a preloaded spring.
                    data.softness =
                        SpringCoefficients { natural_frequency: 300.0, damping_ratio: 2.0 };
                    (
                        world
                            .insert_multibody_joint(parent.carrier, carrier, data)
                            .expect("bodies form trees"),
                        joint.kind,
                    )
                });
                Carried { carrier, offset: Placement::identity(), joint }
            }
        };
        let (owner, mechanism) = match is_on_tool {
            true => (Owner::Arm(arm::HAND), Some(0)),
            false => (
                Owner::Body(index),
                mechanisms
                    .iter()
                    .position(|&root| root == scenario.root_of(index))
                    .map(|at| at + 1),
            ),
        };
        add_colliders(
            world,
            place.carrier,
            &place.offset,
            &solids.bodies[index],
            owner,
            groups(mechanism),
        );
        carried.push(place);
    }

    let mut masses = std::collections::BTreeMap::new();
    for (index, body) in scenario
        .bodies
        .iter()
        .enumerate()
        .filter(|(_, body)| body.mass.is_some() && scenario.can_move(body))
    {
        let Carried { carrier, offset, .. } = carried[index];
        if carrier == tool.carrier {
            continue;
        }
        let total: &mut MassProperties = masses.entry(carrier.into_raw_parts()).or_default();
        *total += mass_of(body, &solids.bodies[index]).transform_by(&convert::pose(&offset));
        world.bodies[carrier].set_additional_mass_properties(*total, true);
    }
    for (place, body) in carried.iter().zip(&scenario.bodies) {
        if let Some(((handle, _), joint)) = place.joint.zip(body.joint.as_ref()) {
            set_passive_forces(world, handle, joint);
        }
    }
    carried
}

fn set_passive_forces(world: &mut PhysicsWorld, handle: MultibodyJointHandle, joint: &Joint) {
    let (multibody, link) = world.multibody_joints.get_mut(handle).expect("it was just added");
    multibody.forward_kinematics(&world.bodies, true);
    multibody.set_self_contacts_enabled(false);
    let link = multibody.link_mut(link).expect("it was just added");
    if joint.stiffness > 0.0 {
        link.joint.set_spring(
            free_axis(joint.kind) as usize,
            joint.stiffness as f32,
            (-joint.preload / joint.stiffness) as f32,
        );
    }
    let dof = link.assembly_id();
    multibody.damping_mut()[dof] = joint.damping as f32;
    multibody.frictions_mut()[dof] = joint.friction as f32;
}
