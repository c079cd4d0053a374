//! The arm's firmware: its modes, its commands, its reflexes, and the controller that holds it between motions.

use franka::wire::f64s_to_f64;
use franka::wire::robot::v5::{
    self as wire, AutomaticErrorRecoveryStatus, Command, ControllerMode, GetterSetterStatus,
    MotionGeneratorMode, MoveStatus, RobotCommand, StopMoveStatus,
};
use nalgebra::Matrix3;
use showhow_robot::{ArmModel, Inertia, Joints, Pose, Wrench, pose};
use zerocopy::FromBytes;

use super::TICK;
use super::generator::{Generator, Reference};
use super::link::Header;
use super::state::{Felt, pose_from_wire};
use crate::World;

/// The bandwidth of the internal position controller, rad/s.
const BANDWIDTH: f64 = 50.0;
/// After a motion, the arm brakes with this time constant, s, and no harder than this, rad/s².
const BRAKING_TIME: f64 = 0.015;
const BRAKING_DECELERATION: f64 = 20.0;
/// It brakes for this many ticks, and is then held where it is.
const BRAKING_TICKS: u32 = 200;
/// The tool's speed limit, m/s.
const MOST_TOOL_SPEED: f64 = 2.0;
/// The collision thresholds until a client sets others, in N and Nm.
const USUAL_THRESHOLD: f64 = 20.0;
/// The heaviest load that it accepts, kg.
const MOST_LOAD: f64 = 3.0;

/// What the arm is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It holds its position.
    Idle,
    /// A client drives it.
    Moving,
    /// It has stopped itself with this error, and needs a recovery.
    Reflex(&'static str),
    /// The stop button is down.
    Stopped,
}

impl std::fmt::Display for Mode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Idle => write!(formatter, "idle"),
            Self::Moving => write!(formatter, "under a client's control"),
            Self::Reflex(error) => write!(formatter, "stopped by a reflex ({error})"),
            Self::Stopped => write!(formatter, "stopped by its button"),
        }
    }
}

/// One Move command in progress.
pub struct Motion {
    header: Header,
    pub generator: Generator,
    pub controller: ControllerMode,
    /// The tick at which it began.
    start: u64,
    /// The client has begun to answer states.
    is_in_lockstep: bool,
}

/// The torques and the wrench at which a touch is reported, or is a reflex.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub joints: Joints,
    pub wrench: Wrench,
}

pub struct Arm {
    pub model: ArmModel,
    links: [Inertia; 7],
    pub motion: Option<Motion>,
    /// The error that stands, and the last one that ended a motion.
    pub reflex: Option<&'static str>,
    pub last_reflex: Option<&'static str>,
    is_button_down: bool,
    pub reference: Reference,
    /// Ticks of braking that are left.
    braking: u32,
    /// The client's last torques.
    pub commanded: Joints,
    pub contact: Thresholds,
    pub collision: Thresholds,
    /// What it has been told that it carries, in the flange's frame.
    pub load: Inertia,
    /// The end effector's frame in the nominal one's, and the stiffness frame in the end effector's.
    pub end_effector: Pose,
    pub stiffness_frame: Pose,
    /// Those that are still to be sent.
    pub answers: Vec<(Header, Vec<u8>)>,
}

impl Arm {
    pub fn new(model: ArmModel, joints: &Joints, load: Inertia) -> Self {
        let usual = Thresholds {
            joints: Joints::repeat(USUAL_THRESHOLD),
            wrench: Wrench::repeat(USUAL_THRESHOLD),
        };
        Self {
            links: model.loaded_links(),
            reference: Reference::at_rest(&model, joints, &nominal_frame(&model)),
            model,
            motion: None,
            reflex: None,
            last_reflex: None,
            is_button_down: false,
            braking: 0,
            commanded: Joints::zeros(),
            contact: usual,
            collision: usual,
            load,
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

    /// The end effector's frame in the flange's.
    pub fn flange_to_end_effector(&self) -> Pose {
        nominal_frame(&self.model) * self.end_effector
    }

    /// Makes `joints` the posture that it holds.
    pub fn hold_at(&mut self, joints: &Joints) {
        self.reference = Reference::at_rest(&self.model, joints, &self.flange_to_end_effector());
    }

    pub fn set_button(&mut self, is_down: bool) {
        self.is_button_down = is_down;
        if is_down {
            self.end_motion(MoveStatus::EmergencyAborted);
        }
    }

    /// Takes note of a command that came too late for its state. One of an earlier motion means nothing.
    pub fn note_command(&mut self, tick: u64) {
        if let Some(motion) = self.motion.as_mut().filter(|motion| tick > motion.start) {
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

    /// A reflex ends the motion. Without a motion there is none.
    fn trip(&mut self, error: &'static str) {
        if self.is_moving() {
            (self.reflex, self.last_reflex) = (Some(error), Some(error));
            self.end_motion(MoveStatus::ReflexAborted);
        }
    }

    fn end_motion(&mut self, status: MoveStatus) {
        if let Some(motion) = self.motion.take() {
            self.answers.push((motion.header, vec![status.to_u8()]));
            (self.commanded, self.braking) = (Joints::zeros(), BRAKING_TICKS);
        }
    }

    /// Carries out a command that came over TCP at this tick.
    pub fn command(&mut self, header: Header, payload: &[u8], tick: u64) {
        let answer = match Command::from_u32(header.command) {
            Some(Command::Move) => vec![self.start_motion(header, payload, tick).to_u8()],
            Some(Command::StopMove) => {
                self.end_motion(MoveStatus::Preempted);
                vec![StopMoveStatus::Success.to_u8()]
            }
            Some(Command::AutomaticErrorRecovery) => vec![self.recover().to_u8()],
            // No virtual wall is active.
            Some(Command::GetCartesianLimit) => {
                vec![0; size_of::<wire::GetCartesianLimitResponse>()]
            }
            // The model library is Franka's own binary.
            Some(Command::LoadModelLibrary) => vec![wire::LoadModelLibraryStatus::Error.to_u8()],
            Some(_) if self.mode() != Mode::Idle => {
                vec![GetterSetterStatus::CommandNotPossibleRejected.to_u8()]
            }
            setter => match setter.and_then(|setter| self.set(setter, payload)) {
                Some(()) => vec![GetterSetterStatus::Success.to_u8()],
                None => vec![GetterSetterStatus::InvalidArgumentRejected.to_u8()],
            },
        };
        self.answers.push((header, answer));
    }

    fn start_motion(&mut self, header: Header, payload: &[u8], tick: u64) -> MoveStatus {
        if self.mode() != Mode::Idle {
            return MoveStatus::CommandNotPossibleRejected;
        }
        // A state numbers the generators from 1, and a Move from 0.
        let modes = wire::MoveRequest::read_from_bytes(payload).ok().and_then(|request| {
            let generator =
                u8::try_from(request.motion_generator_mode.get().saturating_add(1)).ok()?;
            let controller = u8::try_from(request.controller_mode.get()).ok()?;
            MotionGeneratorMode::from_u8(generator).zip(ControllerMode::from_u8(controller))
        });
        let Some((mode, controller)) = modes else { return MoveStatus::InvalidArgumentRejected };
        let generator = Generator { mode, has_begun: false };
        self.motion =
            Some(Motion { header, generator, controller, start: tick, is_in_lockstep: false });
        (self.braking, self.last_reflex) = (0, None);
        MoveStatus::MotionStarted
    }

    fn recover(&mut self) -> AutomaticErrorRecoveryStatus {
        match self.mode() {
            Mode::Stopped | Mode::Moving => {
                AutomaticErrorRecoveryStatus::CommandNotPossibleRejected
            }
            Mode::Idle | Mode::Reflex(_) => {
                self.reflex = None;
                AutomaticErrorRecoveryStatus::Success
            }
        }
    }

    /// `None` if the payload is not valid. Impedances, filters and the guiding mode are accepted, and change nothing.
    fn set(&mut self, setter: Command, payload: &[u8]) -> Option<()> {
        let is_finite =
            payload.as_chunks().0.iter().all(|&bytes| f64::from_le_bytes(bytes).is_finite());
        match is_finite.then_some(setter)? {
            Command::SetCollisionBehavior => {
                let request = wire::SetCollisionBehaviorRequest::read_from_bytes(payload).ok()?;
                let read = |joints, wrench| Thresholds {
                    joints: f64s_to_f64(joints).into(),
                    wrench: f64s_to_f64(wrench).into(),
                };
                self.contact = read(
                    &request.lower_torque_thresholds_nominal,
                    &request.lower_force_thresholds_nominal,
                );
                self.collision = read(
                    &request.upper_torque_thresholds_nominal,
                    &request.upper_force_thresholds_nominal,
                );
            }
            Command::SetLoad => {
                let request = wire::SetLoadRequest::read_from_bytes(payload).ok()?;
                self.load = Inertia {
                    mass: Some(request.m_load.get())
                        .filter(|mass| (0.0..=MOST_LOAD).contains(mass))?,
                    centre: f64s_to_f64(&request.F_x_Cload).into(),
                    tensor: Matrix3::from_column_slice(&f64s_to_f64(&request.I_load)),
                };
            }
            Command::SetEEToK => {
                self.stiffness_frame =
                    pose_from_wire(&wire::SetEEToKRequest::read_from_bytes(payload).ok()?.EE_T_K);
            }
            Command::SetNEToEE => {
                self.end_effector =
                    pose_from_wire(&wire::SetNEToEERequest::read_from_bytes(payload).ok()?.NE_T_EE);
                self.hold_at(&{ self.reference.joints });
            }
            _ => {}
        }
        Some(())
    }

    /// Takes the client's command for this tick.
    pub fn follow(&mut self, command: &RobotCommand) {
        let end_effector = self.flange_to_end_effector();
        let Some(motion) = &mut self.motion else { return };
        motion.is_in_lockstep = true;
        if command.motion.motion_generation_finished != 0 {
            return self.end_motion(MoveStatus::Success);
        }
        let is_external = motion.controller == ControllerMode::ExternalController;
        match motion.generator.advance(&self.model, &end_effector, &self.reference, &command.motion)
        {
            Ok(next) => self.reference = next,
            Err(error) => return self.trip(error),
        }
        if is_external {
            let torques = Joints::from(f64s_to_f64(&command.control.tau_J_d));
            if !torques.norm().is_finite() {
                self.end_motion(MoveStatus::InputErrorAborted);
            } else if (torques - self.commanded).amax() > self.model.max_torque_rate * TICK + 1e-9 {
                self.trip("controller_torque_discontinuity");
            } else if (torques.abs() - self.model.per_joint(|joint| joint.max_torque)).max() > 0.0 {
                self.trip("tau_J_range_violation");
            } else {
                self.commanded = torques;
            }
        }
    }

    /// Trips on what the arm measures. The wrench is the one that it truly `exerts`, since the simulated estimate's
    /// bias grows without bound toward a singularity.
    pub fn watch_reflexes(&mut self, world: &World, felt: &Felt, exerts: &Wrench) {
        let (joints, speeds, frames) = (world.joints(), world.joint_speeds(), world.frames());
        let tool_speed = pose::linear(&(frames.jacobian(&frames.tool) * speeds)).norm();
        // An arm that stands past the end of a joint's range may move back in.
        let margin = self.model.joint_margin(joints);
        if margin < 0.0 && self.model.joint_margin(&(joints + speeds * TICK)) < margin - 1e-5 {
            self.trip("joint_position_limits_violation");
        } else if (speeds.abs() - self.model.per_joint(|joint| joint.max_speed)).max() > 0.0 {
            self.trip("joint_velocity_violation");
        } else if tool_speed > MOST_TOOL_SPEED {
            self.trip("cartesian_velocity_violation");
        } else if (exerts.abs() - self.collision.wrench).max() > 0.0 {
            self.trip("cartesian_reflex");
        } else if (felt.torques.abs() - self.collision.joints).max() > 0.0 {
            self.trip("joint_reflex");
        }
    }

    /// The motors' torques besides gravity's. The internal controller holds a position whatever the `unbalance` of a
    /// wrong payload. It gives way only to a hand that `is_guided` by the buttons, while the stop button is down.
    pub fn torques(&mut self, world: &World, unbalance: &Wrench, is_guided: bool) -> Joints {
        let is_external = |motion: &Motion| motion.controller == ControllerMode::ExternalController;
        if self
            .motion
            .as_ref()
            .is_some_and(|motion| is_external(motion) && motion.generator.has_begun)
        {
            return self.commanded;
        }
        let (joints, speeds, frames) = (world.joints(), world.joint_speeds(), world.frames());
        let accelerations = if is_guided && self.is_button_down {
            self.braking = BRAKING_TICKS;
            -speeds
        } else if self.braking > 0 {
            -speeds / BRAKING_TIME.max(speeds.amax() / BRAKING_DECELERATION)
        } else {
            let Reference { joints: wanted, speeds: wanted_speeds, accelerations, .. } =
                self.reference;
            accelerations
                + (wanted_speeds - speeds) * 2.0 * BANDWIDTH
                + (wanted - joints) * BANDWIDTH.powi(2)
        };
        if self.braking > 0 {
            self.braking -= 1;
            self.hold_at(joints);
        }

        // Inverse dynamics, within what the motors can give.
        let torques = self.model.mass_times(frames, &self.links, &accelerations)
            + frames.coriolis(&self.links, speeds)
            + self.model.per_joint(|joint| joint.damping).component_mul(speeds)
            - frames.jacobian(&frames.tool).tr_mul(unbalance);
        let rated = self.model.per_joint(|joint| joint.max_torque);
        torques.sup(&-rated).inf(&rated)
    }

    /// What the motors give to carry the arm.
    pub fn gravity(&self, world: &World) -> Joints {
        world.frames().gravity(&self.links)
    }
}

/// The frame that Desk gives the Franka Hand, in the flange's.
pub fn nominal_frame(model: &ArmModel) -> Pose {
    model.hand.mount * Pose::translation(0.0, 0.0, model.hand.tool_offset)
}
