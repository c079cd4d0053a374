//! The 1 kHz side of the arm: the shared controller and a watchdog, joined to the caller without
//! locks.

use showhow_robot::{ArmModel, Controller, Joints, Setup, Wrench};
use triple_buffer::{Input, Output, triple_buffer};

/// How long after an order has run out the watchdog takes over, s.
pub const GRACE: f64 = 0.15;
/// A joint that is no faster than this is at rest, rad/s.
const AT_REST: f64 = 0.01;
/// A stop ends once every joint has rested this long, which outlasts a swing's turning point, s.
const RESTING: f64 = 0.2;
/// A stop ends after this long, even if the arm has not come to rest, s.
const LONGEST_STOP: f64 = 3.0;

/// What the servo is to do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Setpoint {
    /// Move the joint target here over one action period.
    At(Joints),
    /// Let a hand guide the arm, at zero stiffness, for one action period.
    Guide,
    /// Brake, and hold the arm where it comes to rest. An arm that is not under control stays so.
    Hold,
    /// Brake, and end control once the arm is at rest.
    #[default]
    Stop,
}

/// One measurement of the arm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measured {
    /// The time on the arm's clock, in s.
    pub time: f64,
    /// The joint angles, in rad.
    pub joints: Joints,
    /// The joint velocities, in rad/s.
    pub velocities: Joints,
    /// The wrench that the tool exerts, about the flange.
    pub wrench: Wrench,
    /// The torques that the arm's own model does not explain, Nm.
    pub external_torques: Joints,
}

/// What the servo tells the caller after each tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ServoReport {
    /// The newest measurement.
    pub measured: Measured,
    /// The joint target that the next order moves on from.
    pub goal: Joints,
    /// How many orders have been taken.
    pub orders: u64,
}

/// A setpoint with its serial number, by which the servo tells a new one from the last.
#[derive(Clone, Copy, Default)]
struct Order {
    number: u64,
    setpoint: Setpoint,
}

/// The caller's end of the servo. Neither end ever waits for the other.
pub struct Link {
    orders: Input<Order>,
    reports: Output<ServoReport>,
    sent: u64,
}

impl Link {
    /// Replaces any order that has not been taken, and returns the new one's number.
    pub fn send(&mut self, setpoint: Setpoint) -> u64 {
        self.sent += 1;
        self.orders.write(Order { number: self.sent, setpoint });
        self.sent
    }

    /// Gives the newest report.
    pub fn report(&mut self) -> ServoReport {
        *self.reports.read()
    }
}

/// The control thread's end of the servo.
pub struct Servo {
    orders: Output<Order>,
    reports: Input<ServoReport>,
    setup: Setup,
    controller: Controller,
    /// The number of the last order that was taken.
    taken: u64,
    /// The time at which the last order was taken, in s.
    taken_at: f64,
    /// The time at which a joint last moved, in s.
    moved_at: f64,
}

impl Servo {
    /// Makes both ends, for an arm that is at rest and not under control.
    pub fn new(setup: Setup, measured: Measured) -> (Self, Link) {
        let (send, orders) = triple_buffer(&Default::default());
        let (reports, receive) =
            triple_buffer(&ServoReport { measured, goal: measured.joints, orders: 0 });
        let controller = Controller::new(setup.clone(), &measured.joints);
        let servo = Self {
            orders,
            reports,
            setup,
            controller,
            taken: 0,
            taken_at: measured.time,
            moved_at: measured.time,
        };
        let link = Link { orders: send, reports: receive, sent: 0 };
        (servo, link)
    }

    pub(super) fn model(&self) -> &ArmModel {
        &self.setup.model
    }

    /// Reports on an arm that is not under control. Tells whether an order asks for control, which
    /// then starts from here.
    pub(super) fn watch(&mut self, measured: Measured) -> bool {
        self.reports.write(ServoReport { measured, goal: measured.joints, orders: self.taken });
        let &Order { number, setpoint } = self.orders.read();
        let is_asked = number > self.taken && matches!(setpoint, Setpoint::At(_) | Setpoint::Guide);
        if is_asked {
            self.controller = Controller::new(self.setup.clone(), &measured.joints);
        }
        is_asked
    }

    /// Drops the last order, so that it cannot restart the arm after a fault.
    pub(super) fn forget(&mut self) {
        self.taken = self.orders.read().number;
    }

    /// Gives the next torque, and whether a stop is complete. It neither allocates nor waits.
    pub fn tick(&mut self, measured: Measured) -> (Joints, bool) {
        let &Order { number, setpoint } = self.orders.read();
        let Measured { time, joints, velocities, .. } = &measured;
        let period = self.setup.action_period;

        // Take a new order, if there is one.
        if number > self.taken {
            self.taken = number;
            self.taken_at = *time;
            match setpoint {
                Setpoint::At(goal) => self.controller.set_joint_target(Some(goal), period, joints),
                Setpoint::Guide => self.controller.set_joint_target(None, period, joints),
                Setpoint::Hold | Setpoint::Stop => self.controller.stop(velocities),
            }
        }

        // The watchdog brakes the arm when the caller has fallen silent.
        let age = time - self.taken_at;
        if age > period + GRACE {
            self.controller.stop(velocities);
        }
        if velocities.amax() > AT_REST {
            self.moved_at = *time;
        }

        // Compute the torque, and report to the caller.
        let torque = self.controller.torque(&self.setup.model.frames(joints), joints, velocities);
        let goal = self.controller.goal(joints);
        self.reports.write(ServoReport { measured, goal, orders: self.taken });

        // A stop is complete once the arm has rested since the order, or the time is up.
        let rested = age.min(time - self.moved_at);
        let is_finished = setpoint == Setpoint::Stop && (age > LONGEST_STOP || rested > RESTING);
        (torque, is_finished)
    }
}
