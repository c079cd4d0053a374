//! The commands that come over TCP: starting and stopping motions, recovery, and settings.

use franka::wire::f64s_to_f64;
use franka::wire::robot::v5::{
    self, AutomaticErrorRecoveryStatus, Command, ControllerMode, GetterSetterStatus,
    MotionGeneratorMode, MoveStatus, StopMoveStatus,
};
use nalgebra::Matrix3;
use showhow_robot::Inertia;
use zerocopy::FromBytes;

use super::firmware::{ActiveMove, ArmFirmware, Thresholds};
use super::generator::MotionGenerator;
use super::wire::pose_from_wire;
use crate::twin::link::Header;
use crate::twin::status::Mode;

/// The heaviest load that the arm accepts, in kg.
const MAX_LOAD: f64 = 3.0;

impl ArmFirmware {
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
                vec![0; size_of::<v5::GetCartesianLimitResponse>()]
            }
            // The model library is Franka's own binary.
            Some(Command::LoadModelLibrary) => vec![v5::LoadModelLibraryStatus::Error.to_u8()],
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
        let Some((generator_mode, controller)) = parse_move(payload) else {
            return MoveStatus::InvalidArgumentRejected;
        };
        self.motion = Some(ActiveMove {
            header,
            generator: MotionGenerator { mode: generator_mode, has_begun: false },
            controller,
            start_tick: tick,
            is_in_lockstep: false,
        });
        self.braking_ticks_left = 0;
        self.last_reflex = None;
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

    /// Changes a setting, or gives `None` if the payload is not valid. Impedances, filters and the
    /// guiding mode are accepted, and change nothing.
    fn set(&mut self, setter: Command, payload: &[u8]) -> Option<()> {
        let (numbers, _) = payload.as_chunks();
        if !numbers.iter().all(|&bytes| f64::from_le_bytes(bytes).is_finite()) {
            return None;
        }
        match setter {
            Command::SetCollisionBehavior => {
                let request = v5::SetCollisionBehaviorRequest::read_from_bytes(payload).ok()?;
                let thresholds = |joints, wrench| Thresholds {
                    joints: f64s_to_f64(joints).into(),
                    wrench: f64s_to_f64(wrench).into(),
                };
                self.contact = thresholds(
                    &request.lower_torque_thresholds_nominal,
                    &request.lower_force_thresholds_nominal,
                );
                self.collision = thresholds(
                    &request.upper_torque_thresholds_nominal,
                    &request.upper_force_thresholds_nominal,
                );
            }
            Command::SetLoad => self.declared_load = parse_load(payload)?,
            Command::SetEEToK => {
                let request = v5::SetEEToKRequest::read_from_bytes(payload).ok()?;
                self.stiffness_frame = pose_from_wire(&request.EE_T_K);
            }
            Command::SetNEToEE => {
                let request = v5::SetNEToEERequest::read_from_bytes(payload).ok()?;
                self.end_effector = pose_from_wire(&request.NE_T_EE);

                // The reference pose is the end effector's, so it changes with that frame.
                let posture = self.reference.joints;
                self.hold_at(&posture);
            }
            _ => {}
        }
        Some(())
    }
}

/// Reads the modes that a Move asks for, or gives `None` if they are not valid.
fn parse_move(payload: &[u8]) -> Option<(MotionGeneratorMode, ControllerMode)> {
    let request = v5::MoveRequest::read_from_bytes(payload).ok()?;
    // A state numbers the generators from 1, and a Move from 0.
    let generator = u8::try_from(request.motion_generator_mode.get().saturating_add(1)).ok()?;
    let controller = u8::try_from(request.controller_mode.get()).ok()?;
    Some((MotionGeneratorMode::from_u8(generator)?, ControllerMode::from_u8(controller)?))
}

/// Reads the load of a SetLoad, or gives `None` if it is not valid.
fn parse_load(payload: &[u8]) -> Option<Inertia> {
    let request = v5::SetLoadRequest::read_from_bytes(payload).ok()?;
    let load = Inertia {
        mass: request.m_load.get(),
        centre: f64s_to_f64(&request.F_x_Cload).into(),
        tensor: Matrix3::from_column_slice(&f64s_to_f64(&request.I_load)),
    };
    (0.0..=MAX_LOAD).contains(&load.mass).then_some(load)
}
