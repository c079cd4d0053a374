//! One scene's physics: stepping it, and reading its state.

use nalgebra::Vector3;
use rapier3d::prelude::{
    FrictionModel, IntegrationParameters, JointAxesMask, JointAxis, MotorModel,
    MultibodyJointHandle, PhysicsWorld, SpringCoefficients, Vector,
};
use showhow_robot::{ArmModel, Frames, GRAVITY, Gripper, Joints, Pose, Setup, Wrench, pose};
use showhow_scenarios::{JointKind, Scenario, arm};

use super::build_arm::{ArmHandles, add_arm};
use super::build_scene::{Attachment, add_scene};
use super::contacts::{self, ArmContact, Overlap, for_each_arm_contact};
use super::convert;
use super::joints::free_axis;
use super::snapshot::{BodyState, Snapshot};
use super::solids::Solids;

/// The finger motor's force for each m/s of speed error. It is high, so that the force cap sets the
/// grip.
const FINGER_MOTOR_DAMPING: f32 = 1e4;

/// What the arm exerted on the scene in one step, about the tool centre point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ExertedWrenches {
    /// The wrench of the hand and its fingers, which a wrist sensor measures.
    pub by_hand: Wrench,
    /// The wrench of all the arm's parts.
    pub by_whole_arm: Wrench,
}

/// One scene's physics.
pub struct World {
    physics: PhysicsWorld,
    model: ArmModel,
    arm: ArmHandles,
    bodies: Vec<Attachment>,
    joints: Joints,
    joint_velocities: Joints,
    frames: Frames,
}

impl World {
    pub(crate) fn new(
        scenario: &Scenario,
        setup: &Setup,
        solids: &Solids,
        joints: &Joints,
        body_poses: &[Pose],
    ) -> Self {
        let model = setup.model.clone();
        let mut physics = empty_physics(setup.control_period);

        // Add the arm first, since bodies may be mounted on its tool.
        let arm = add_arm(&mut physics, &model, solids, joints);
        let hand_to_tool = Pose::translation(0.0, 0.0, model.hand.tool_offset);
        let tool = Attachment {
            rigid_body: arm.parts[arm::HAND],
            offset: model.flange * model.hand.mount * hand_to_tool,
            joint: None,
        };
        let bodies = add_scene(&mut physics, scenario, solids, body_poses, tool);

        let mut world = Self {
            frames: model.frames(joints),
            joints: *joints,
            joint_velocities: Joints::zeros(),
            physics,
            model,
            arm,
            bodies,
        };
        world.drive_fingers(Gripper::Open);
        world
    }

    /// Gives the arm's joint angles, in rad.
    pub fn joints(&self) -> &Joints {
        &self.joints
    }

    /// Gives the arm's joint velocities, in rad/s.
    pub fn joint_velocities(&self) -> &Joints {
        &self.joint_velocities
    }

    pub(crate) fn frames(&self) -> &Frames {
        &self.frames
    }

    /// Starts the fingers' motor. When it closes on an object, it stalls at the grip force.
    pub(crate) fn drive_fingers(&mut self, gripper: Gripper) {
        let hand = &self.model.hand;
        let opening_rate = if gripper == Gripper::Open { hand.speed } else { -hand.speed };
        self.drive_fingers_at(opening_rate, hand.grip_force);
    }

    /// Has the motor change the opening at this rate, with at most this force on each finger.
    pub(crate) fn drive_fingers_at(&mut self, opening_rate: f64, force: f64) {
        let joints = &mut self.physics.multibody_joints;
        let (multibody, link) =
            joints.get_mut(self.arm.finger_joint).expect("the arm stays in the world");
        let joint = &mut multibody.link_mut(link).expect("the finger stays on the arm").joint.data;

        // One motor drives both fingers, so it has half the opening's rate and twice the force.
        let finger_velocity = opening_rate / 2.0;
        joint.set_motor_model(JointAxis::LinX, MotorModel::ForceBased);
        joint.set_motor_velocity(JointAxis::LinX, finger_velocity as f32, FINGER_MOTOR_DAMPING);
        joint.set_motor_max_force(JointAxis::LinX, 2.0 * force as f32);
    }

    /// Advances one control period under these joint torques.
    pub fn step(&mut self, torques: &Joints) {
        self.apply_joint_torques(torques);
        self.physics.step();
        self.read_arm_state();
    }

    /// Gives each link the torque of its own joint, and the reaction of the next joint's.
    fn apply_joint_torques(&mut self, torques: &Joints) {
        let mut next_torque = Vector3::zeros();
        for index in (0..7).rev() {
            let torque = self.frames.axis(index) * torques[index];
            let link = &mut self.physics.bodies[self.arm.parts[index + 1]];
            link.reset_torques(false);
            link.add_torque(convert::vector(&(torque - next_torque)), false);
            next_torque = torque;
        }
    }

    /// Copies the joints' state out of rapier, and updates the frames and the end stops from it.
    fn read_arm_state(&mut self) {
        let joints = &mut self.physics.multibody_joints;
        let (multibody, _) =
            joints.get_mut_internal(self.arm.finger_joint).expect("the arm stays in the world");
        self.joint_velocities =
            multibody.generalized_velocity().fixed_rows::<7>(0).into_owned().cast();

        let moving_links = multibody.links_mut().skip(1);
        for ((link, angle), joint) in moving_links.zip(&mut self.joints).zip(&self.model.joints) {
            *angle = link.joint.coords()[JointAxis::AngX as usize].into();

            // An end stop acts only once it is passed, but rapier would solve for it at every step.
            let [lower, upper] = joint.range;
            let is_past_stop = !(lower..upper).contains(angle);
            link.joint.data.limit_axes.set(JointAxesMask::ANG_X, is_past_stop);
        }
        self.frames = self.model.frames(&self.joints);
    }

    fn joint_position(&self, joint: MultibodyJointHandle, kind: JointKind) -> f64 {
        let link = self
            .physics
            .multibody_joints
            .get(joint)
            .and_then(|(multibody, link)| multibody.link(link))
            .expect("joints stay in the world");
        link.joint.coords()[free_axis(kind) as usize].into()
    }

    /// Gives the opening between the fingers, in m.
    pub fn gripper_width(&self) -> f64 {
        2.0 * self.joint_position(self.arm.finger_joint, JointKind::Slide)
    }

    /// Gives the ground truth now.
    pub fn snapshot(&self) -> Snapshot {
        let mut bodies: Vec<BodyState> =
            self.bodies.iter().map(|attachment| self.untouched_state(attachment)).collect();
        for_each_arm_contact(&self.physics, |ArmContact { part, body, force, .. }| {
            bodies[body].pressed_by[part] += force.norm();
            bodies[body].force += force;
        });
        Snapshot { tool: self.frames.tool, gripper_width: self.gripper_width(), bodies }
    }

    /// Gives a body's state, with no contact forces yet.
    fn untouched_state(&self, attachment: &Attachment) -> BodyState {
        let rigid_body = &self.physics.bodies[attachment.rigid_body];
        let linear_velocity = convert::from_vector(rigid_body.linvel());
        let angular_velocity = convert::from_vector(rigid_body.angvel());
        BodyState {
            pose: convert::from_pose(rigid_body.position()) * attachment.offset,
            joint: attachment.joint.map_or(0.0, |(joint, kind)| self.joint_position(joint, kind)),
            velocity: pose::join(linear_velocity, angular_velocity),
            pressed_by: [0.0; 10],
            force: Vector3::zeros(),
        }
    }

    /// Gives what the arm exerted on the scene in the last step.
    pub fn exerted_wrenches(&self) -> ExertedWrenches {
        let mut exerted = ExertedWrenches::default();
        for_each_arm_contact(&self.physics, |ArmContact { part, point, force, .. }| {
            let lever = point - self.frames.tool.translation.vector;
            let wrench = pose::join(force, lever.cross(&force));
            exerted.by_whole_arm += wrench;
            if part >= arm::HAND {
                exerted.by_hand += wrench;
            }
        });
        exerted
    }

    /// Gives the middle of the contact and the force on the body, for each part and body that
    /// touch.
    pub(crate) fn contacts(&self) -> Vec<[Vector3<f64>; 2]> {
        contacts::resultants(&self.physics)
    }

    /// Finds each pair of things that overlap as they stand.
    pub(crate) fn overlaps(&mut self) -> Vec<Overlap> {
        contacts::overlaps(&mut self.physics)
    }
}

/// Makes a rapier world that steps by `period`, with its solver tuned for grasping.
fn empty_physics(period: f64) -> PhysicsWorld {
    let mut physics = PhysicsWorld::new();
    physics.gravity = Vector::new(0.0, 0.0, -GRAVITY as f32);

    // Softness scales with mass, so that at rapier's 30 Hz a firm grip sinks into a light object.
    let stiff = SpringCoefficients { natural_frequency: 60.0, damping_ratio: 5.0 };
    physics.integration_parameters = IntegrationParameters {
        dt: period as f32,
        length_unit: 0.1,
        contact_softness: stiff,
        static_contact_softness: stiff,
        num_solver_iterations: 1,
        num_internal_pgs_iterations: 6,
        max_ccd_substeps: 0,
        // Recycled contacts let a held object slide.
        contact_recycling: false,
        // Otherwise positions advance before friction is solved, and a held object slips at each
        // change of contact points.
        friction_in_bias_pass: true,
        friction_model: FrictionModel::Coulomb,
        ..Default::default()
    };
    physics
}
