//! The physics: an arm driven by joint torques, among a scenario's bodies.

mod build;
mod contacts;
pub(crate) mod convert;
mod solids;

use nalgebra::Vector3;
use rapier3d::prelude::{
    JointAxesMask, JointAxis, MotorModel, MultibodyJointHandle, PhysicsWorld, RigidBodyHandle,
};
use showhow_robot::{ArmModel, Frames, Gripper, Joints, Pose, Setup, Wrench, pose};
use showhow_scenarios::{JointKind, Scenario, arm};
pub(crate) use solids::{Solid, Solids};

/// The finger motor's force for each m/s of speed error. It is high, so that the force cap sets the grip.
const FINGER_MOTOR_DAMPING: f32 = 1e4;

/// What a collider belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    /// An index into [`arm::PARTS`].
    Arm(usize),
    /// An index into the scenario's bodies.
    Body(usize),
}

impl From<Owner> for u128 {
    fn from(owner: Owner) -> Self {
        match owner {
            Owner::Arm(part) => part as u128,
            Owner::Body(index) => (arm::PARTS.len() + index) as u128,
        }
    }
}

impl From<u128> for Owner {
    fn from(data: u128) -> Self {
        (data as usize).checked_sub(arm::PARTS.len()).map_or(Self::Arm(data as usize), Self::Body)
    }
}

/// Where a scenario's body is in the rapier world.
#[derive(Clone, Copy)]
struct Carried {
    carrier: RigidBodyHandle,
    offset: Pose,
    joint: Option<(MultibodyJointHandle, JointKind)>,
}

/// The ground truth about one body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyState {
    /// In the base frame.
    pub pose: Pose,
    /// Its joint's position, or zero.
    pub joint: f64,
    /// Linear, then angular.
    pub velocity: nalgebra::Vector6<f64>,
    /// The force with which each part of the arm presses on it, N.
    pub pressed_by: [f64; 10],
    /// The sum of those forces.
    pub force: Vector3<f64>,
}

/// The ground truth about a scene at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The tool centre point.
    pub tool: Pose,
    /// The opening between the fingers.
    pub gripper_width: f64,
    /// In the scenario's order.
    pub bodies: Vec<BodyState>,
}

/// One scene's physics.
pub struct World {
    physics: PhysicsWorld,
    model: ArmModel,
    parts: [RigidBodyHandle; 10],
    arm: MultibodyJointHandle,
    bodies: Vec<Carried>,
    joints: Joints,
    joint_speeds: Joints,
    frames: Frames,
}

impl World {
    pub(crate) fn new(
        scenario: &Scenario,
        setup: &Setup,
        solids: &Solids,
        joints: &Joints,
        poses: &[Pose],
    ) -> Self {
        let mut physics = build::empty_world(setup.control_period);
        let (parts, arm) = build::add_arm(&mut physics, &setup.model, solids, joints);
        let offset = setup.model.flange
            * setup.model.hand.mount
            * Pose::translation(0.0, 0.0, setup.model.hand.tool_offset);
        let tool = Carried { carrier: parts[arm::HAND], offset, joint: None };
        let bodies = build::add_scene(&mut physics, scenario, solids, poses, tool);
        let (model, frames) = (setup.model.clone(), setup.model.frames(joints));
        let mut world = Self {
            physics,
            model,
            parts,
            arm,
            bodies,
            joints: *joints,
            joint_speeds: Joints::zeros(),
            frames,
        };
        world.drive_fingers(Gripper::Open);
        world
    }

    /// The arm's joint angles.
    pub fn joints(&self) -> &Joints {
        &self.joints
    }

    /// Their rates.
    pub fn joint_speeds(&self) -> &Joints {
        &self.joint_speeds
    }

    pub(crate) fn frames(&self) -> &Frames {
        &self.frames
    }

    /// Starts the fingers' motor. Closing, it stalls on an object at the grip force.
    pub(crate) fn drive_fingers(&mut self, gripper: Gripper) {
        let hand = &self.model.hand;
        self.drive_fingers_at(
            if gripper == Gripper::Open { hand.speed } else { -hand.speed },
            hand.grip_force,
        );
    }

    /// Has the motor change the opening at this rate, with at most this force on each finger.
    pub(crate) fn drive_fingers_at(&mut self, opening_rate: f64, force: f64) {
        let speed = opening_rate / 2.0;
        let (multibody, link) =
            self.physics.multibody_joints.get_mut(self.arm).expect("the arm stays in the world");
        let joint = &mut multibody.link_mut(link).expect("the finger stays on the arm").joint.data;
        joint.set_motor_model(JointAxis::LinX, MotorModel::ForceBased);
        joint.set_motor_velocity(JointAxis::LinX, speed as f32, FINGER_MOTOR_DAMPING);
        // One motor drives both fingers.
        joint.set_motor_max_force(JointAxis::LinX, 2.0 * force as f32);
    }

    /// Advances one control period under these joint torques.
    pub fn step(&mut self, torques: &Joints) {
        // A joint turns its two links opposite ways.
        let mut beyond = Vector3::zeros();
        for index in (0..7).rev() {
            let torque = self.frames.axis(index) * torques[index];
            let link = &mut self.physics.bodies[self.parts[index + 1]];
            link.reset_torques(false);
            link.add_torque(convert::vector(&(torque - beyond)), false);
            beyond = torque;
        }
        self.physics.step();

        let (multibody, _) = self
            .physics
            .multibody_joints
            .get_mut_internal(self.arm)
            .expect("the arm stays in the world");
        self.joint_speeds = multibody.generalized_velocity().fixed_rows::<7>(0).into_owned().cast();
        for ((link, angle), joint) in
            multibody.links_mut().skip(1).zip(&mut self.joints).zip(&self.model.joints)
        {
            *angle = link.joint.coords()[JointAxis::AngX as usize].into();
            // An end stop acts only once it is passed, but rapier would solve for it at every step.
            link.joint
                .data
                .limit_axes
                .set(JointAxesMask::ANG_X, !(joint.range[0]..joint.range[1]).contains(angle));
        }
        self.frames = self.model.frames(&self.joints);
    }

    fn coordinate(&self, joint: MultibodyJointHandle, kind: JointKind) -> f64 {
        let link = self
            .physics
            .multibody_joints
            .get(joint)
            .and_then(|(multibody, link)| multibody.link(link));
        link.expect("joints stay in the world").joint.coords()[build::free_axis(kind) as usize]
            .into()
    }

    /// The opening between the fingers.
    pub fn gripper_width(&self) -> f64 {
        2.0 * self.coordinate(self.arm, JointKind::Slide)
    }

    /// The ground truth now.
    pub fn snapshot(&self) -> Snapshot {
        let state = |&Carried { carrier, offset, joint }: &Carried| {
            let body = &self.physics.bodies[carrier];
            BodyState {
                pose: convert::from_pose(body.position()) * offset,
                joint: joint.map_or(0.0, |(handle, kind)| self.coordinate(handle, kind)),
                velocity: pose::join(
                    convert::from_vector(body.linvel()),
                    convert::from_vector(body.angvel()),
                ),
                pressed_by: [0.0; 10],
                force: Vector3::zeros(),
            }
        };
        let mut bodies: Vec<BodyState> = self.bodies.iter().map(state).collect();
        self.for_each_arm_contact(|part, body, _, force| {
            bodies[body].pressed_by[part] += force.norm();
            bodies[body].force += force;
        });
        Snapshot { tool: self.frames.tool, gripper_width: self.gripper_width(), bodies }
    }

    /// The wrench that the hand and fingers exerted on the scene in the last step, about the tool centre point,
    /// and the same for the whole arm.
    pub fn exerted_wrenches(&self) -> [Wrench; 2] {
        let [mut hand, mut whole] = [Wrench::zeros(); 2];
        self.for_each_arm_contact(|part, _, point, force| {
            let wrench =
                pose::join(force, (point - self.frames.tool.translation.vector).cross(&force));
            whole += wrench;
            if part >= arm::HAND {
                hand += wrench;
            }
        });
        [hand, whole]
    }
}
