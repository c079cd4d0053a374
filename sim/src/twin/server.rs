//! The twin's loop: it takes commands, steps the machine, and sends states.

use std::sync::Arc;
use std::time::{Duration, Instant};

use franka::wire::gripper::{GRIPPER_COMMAND_PORT, GRIPPER_VERSION};
use franka::wire::robot::v5::{ROBOT_VERSION, RobotCommand};
use franka::wire::{HeaderLayout, ROBOT_COMMAND_PORT};
use zerocopy::{FromBytes, IntoBytes};

use super::clock::TICK;
use super::link::{Input, Link};
use super::settings::TwinSettings;
use super::shared::SharedMachine;

/// The hand sends a state after so many ticks.
const HAND_TICKS: u64 = 20;
/// The longest wait for a command before the TCP ports are looked at again.
const RECEIVE_TIMEOUT: Duration = Duration::from_millis(1);
/// A twin that has fallen further behind real time than this does not catch up.
const MAX_DELAY: Duration = Duration::from_millis(20);

/// Serves the arm's port and the hand's.
pub struct RobotServer {
    shared: Arc<SharedMachine>,
    arm: Link,
    hand: Link,
    /// The real time of one tick.
    period: Duration,
    patience: Duration,
}

impl RobotServer {
    pub fn bind(settings: &TwinSettings, shared: Arc<SharedMachine>) -> std::io::Result<Self> {
        let arm =
            Link::bind(settings.host, ROBOT_COMMAND_PORT, HeaderLayout::Robot, ROBOT_VERSION)?;
        let hand = Link::bind(
            settings.host,
            GRIPPER_COMMAND_PORT,
            HeaderLayout::Gripper,
            GRIPPER_VERSION,
        )?;
        arm.udp.set_read_timeout(Some(RECEIVE_TIMEOUT))?;
        Ok(Self {
            shared,
            arm,
            hand,
            period: Duration::from_secs_f64(TICK / settings.pace),
            patience: settings.patience,
        })
    }

    /// Steps the machine until the twin is switched off.
    pub fn run(mut self) {
        let mut due = Instant::now();
        while !self.shared.is_off() {
            self.exchange_messages();
            let command = self.await_command();

            // Keep pace with real time.
            due = (due + self.period).max(Instant::now() - MAX_DELAY);
            std::thread::sleep(due.saturating_duration_since(Instant::now()));

            // Step, and send the new states.
            let mut machine = self.shared.machine();
            machine.tick(command.as_ref());
            self.arm.send_state(machine.arm_state().as_bytes());
            if machine.ticks.is_multiple_of(HAND_TICKS) {
                self.hand.send_state(machine.hand_state().as_bytes());
            }
        }
    }

    /// Passes on the next command of each port, and the answers that are due.
    fn exchange_messages(&mut self) {
        let mut machine = self.shared.machine();
        match self.arm.poll() {
            Some(Input::Command(header, payload)) => machine.command_arm(header, &payload),
            Some(Input::Gone) => machine.arm.lose_client(),
            None => {}
        }
        match self.hand.poll() {
            Some(Input::Command(header, payload)) => machine.hand.command(header, &payload),
            Some(Input::Gone) => machine.hand.lose_client(),
            None => {}
        }

        for (header, payload) in machine.arm.answers.drain(..) {
            self.arm.answer(header, &payload);
        }
        for (header, status) in machine.hand.answers.drain(..) {
            self.hand.answer(header, &status.to_u16().to_le_bytes());
        }
    }

    /// Waits, during a motion, for the client's answer to the newest state.
    ///
    /// Until the first command the twin runs freely, since libfranka reads several states before it
    /// sends one. From then on the two run in lockstep.
    fn await_command(&mut self) -> Option<RobotCommand> {
        let started = Instant::now();
        // The spare byte shows up a datagram that is too long.
        let mut bytes = [0; size_of::<RobotCommand>() + 1];
        while self.shared.machine().arm.is_moving() && !self.shared.is_off() {
            let received = self.arm.udp.recv(&mut bytes).ok();
            let command =
                received.and_then(|length| RobotCommand::read_from_bytes(&bytes[..length]).ok());
            let mut machine = self.shared.machine();
            match command {
                Some(command) if command.message_id.get() == machine.ticks => return Some(command),
                Some(late) => machine.arm.note_late_command(late.message_id.get()),
                None if !machine.arm.is_in_lockstep() => return None,
                None if started.elapsed() > self.patience => machine.arm.miss_command(),
                None => {
                    // Keep serving TCP meanwhile, since the client may be stopping the motion.
                    drop(machine);
                    self.exchange_messages();
                }
            }
        }
        None
    }
}
