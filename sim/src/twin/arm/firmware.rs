//! What the arm's firmware remembers, and the changes between its modes.

use franka::wire::robot::v5::{ControllerMode, MoveStatus};
use showhow_robot::{ArmModel, Inertia, Joints, Pose, Wrench};

use super::generator::{MotionGenerator, Reference};
use crate::twin::link::Header;
use crate::twin::status::Mode;

/// After a motion the arm brakes for this many ticks, and is then held where it is.
pub const BRAKING_TICKS: u32 = 200;
/// The contact and collision thresholds until a client sets others, in N and Nm.
const DEFAULT_THRESHOLD: f64 = 20.0;

/// One Move command in progress.
pub struct ActiveMove {
    pub header: Header,
    pub generator: MotionGenerator,
    pub controller: ControllerMode,
    pub start_tick: u64,
    /// Whether the client has begun to answer states.
    pub is_in_lockstep: bool,
}

impl ActiveMove {
    /// Tells whether the client sends the torques, in place of the internal controller.
    pub fn is_torque_controlled(&self) -> bool {
        self.controller == ControllerMode::ExternalController
    }
}

/// The torques and the wrench at which a touch is reported, or is a reflex.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub joints: Joints,
    pub wrench: Wrench,
}

/// What the arm estimates that it exerts on its surroundings.
#[derive(Clone, Copy, Debug, Default)]
pub struct ContactEstimate {
    /// The torque in each joint, in Nm.
    pub torques: Joints,
    /// The wrench along the base's axes, about the tool centre point.
    pub wrench: Wrench,
}

pub struct ArmFirmware {
    /// The arm as it really is, with any payload as part of its hand.
    pub model: ArmModel,
    pub(super) links: [Inertia; 7],
    /// The inertia of the hand without a payload, which each state reports.
    pub(super) bare_hand: Inertia,
    pub(super) motion: Option<ActiveMove>,
    /// The error that stands until a recovery.
    pub(super) reflex: Option<&'static str>,
    /// The error that ended the last motion.
    pub(super) last_reflex: Option<&'static str>,
    pub(super) is_button_down: bool,
    pub(super) reference: Reference,
    pub(super) braking_ticks_left: u32,
    /// The client's last torques.
    pub commanded: Joints,
    pub(super) contact: Thresholds,
    pub(super) collision: Thresholds,
    /// What the arm has been told that it carries, in the flange's frame.
    pub declared_load: Inertia,
    /// The end effector's frame in the nominal one's.
    pub(super) end_effector: Pose,
    /// The stiffness frame in the end effector's.
    pub(super) stiffness_frame: Pose,
    /// The answers that are still to be sent.
    pub answers: Vec<(Header, Vec<u8>)>,
}

impl ArmFirmware {
    pub fn new(
        model: ArmModel,
        bare_hand: Inertia,
        joints: &Joints,
        declared_load: Inertia,
    ) -> Self {
        let thresholds = Thresholds {
            joints: Joints::repeat(DEFAULT_THRESHOLD),
            wrench: Wrench::repeat(DEFAULT_THRESHOLD),
        };
        Self {
            links: model.loaded_links(),
            reference: Reference::at_rest(&model, joints, &nominal_frame(&model)),
            model,
            bare_hand,
            motion: None,
            reflex: None,
            last_reflex: None,
            is_button_down: false,
            braking_ticks_left: 0,
            commanded: Joints::zeros(),
            contact: thresholds,
            collision: thresholds,
            declared_load,
            end_effector: Pose::identity(),
            stiffness_frame: Pose::identity(),
            answers: Vec::new(),
        }
    }

    pub fn mode(&self) -> Mode {
        match self.reflex {
            _ if self.is_button_down => Mode::Stopped,
            Some(error) => Mode::Reflex(error),
            None if self.is_moving() => Mode::Moving,
            None => Mode::Idle,
        }
    }

    pub fn is_moving(&self) -> bool {
        self.motion.is_some()
    }

    pub fn is_in_lockstep(&self) -> bool {
        self.motion.as_ref().is_some_and(|motion| motion.is_in_lockstep)
    }

    /// Gives the end effector's frame in the flange's.
    pub fn flange_to_end_effector(&self) -> Pose {
        nominal_frame(&self.model) * self.end_effector
    }

    /// Makes `joints` the posture that the arm holds.
    pub fn hold_at(&mut self, joints: &Joints) {
        self.reference = Reference::at_rest(&self.model, joints, &self.flange_to_end_effector());
    }

    pub fn set_button(&mut self, is_down: bool) {
        self.is_button_down = is_down;
        if is_down {
            self.end_motion(MoveStatus::EmergencyAborted);
        }
    }

    /// Takes note of a command that came too late for its state. One from an earlier motion means
    /// nothing.
    pub fn note_late_command(&mut self, tick: u64) {
        if let Some(motion) = &mut self.motion
            && tick > motion.start_tick
        {
            motion.is_in_lockstep = true;
        }
    }

    pub fn miss_command(&mut self) {
        self.trip("communication_constraints_violation");
    }

    pub fn lose_client(&mut self) {
        self.miss_command();
        self.answers.clear();
    }

    /// Ends the motion with a reflex. Without a motion there is no reflex.
    pub(super) fn trip(&mut self, error: &'static str) {
        if self.is_moving() {
            self.reflex = Some(error);
            self.last_reflex = Some(error);
            self.end_motion(MoveStatus::ReflexAborted);
        }
    }

    /// Answers the Move in progress with `status`, and starts to brake.
    pub(super) fn end_motion(&mut self, status: MoveStatus) {
        if let Some(motion) = self.motion.take() {
            self.answers.push((motion.header, vec![status.to_u8()]));
            self.commanded = Joints::zeros();
            self.braking_ticks_left = BRAKING_TICKS;
        }
    }
}

/// Gives the frame that Franka's Desk sets for the Franka Hand, in the flange's.
pub fn nominal_frame(model: &ArmModel) -> Pose {
    model.hand.mount * Pose::translation(0.0, 0.0, model.hand.tool_offset)
}
