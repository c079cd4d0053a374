//! The 1 kHz side of the arm: the shared controller and a watchdog, joined to the caller without locks.

use showhow_robot::{ArmModel, Controller, Joints, Setup, Wrench};
use triple_buffer::{Input, Output, triple_buffer};

/// How long after an order has run out the watchdog takes over, s.
pub const GRACE: f64 = 0.15;
/// A stop ends once every joint has been slower than this, rad/s, for longer than a swing's turning point lasts, s.
const AT_REST: f64 = 0.01;
const RESTING: f64 = 0.2;
/// Or else after this long, s.
const LONGEST_STOP: f64 = 3.0;

/// What the servo is to do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Setpoint {
    /// Move the joint target here over one action period.
    At(Joints),
    /// Zero stiffness, for one action period.
    Guide,
    /// Brake, and hold the arm where it comes to rest. An arm that is not under control stays so.
    Hold,
    /// The same, and then end control.
    #[default]
    Stop,
}

/// One measurement of the arm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measured {
    /// On the arm's clock, s.
    pub time: f64,
    /// rad.
    pub joints: Joints,
    /// rad/s.
    pub speeds: Joints,
    /// What the tool exerts, about the flange.
    pub wrench: Wrench,
    /// The torques that the arm's own model does not explain, Nm.
    pub external_torques: Joints,
}

/// What the servo tells the caller after each tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Report {
    /// The newest.
    pub measured: Measured,
    /// The joint target that the next order moves on from.
    pub goal: Joints,
    /// How many orders have been taken.
    pub orders: u64,
}

/// The caller's end. Neither end ever waits for the other.
pub struct Link {
    orders: Input<(u64, Setpoint)>,
    reports: Output<Report>,
    sent: u64,
}

impl Link {
    /// Replaces any order that has not been taken, and returns the new one's number.
    pub fn send(&mut self, aim: Setpoint) -> u64 {
        self.sent += 1;
        self.orders.write((self.sent, aim));
        self.sent
    }

    /// The newest.
    pub fn report(&mut self) -> Report {
        *self.reports.read()
    }
}

/// The control thread's end.
pub struct Servo {
    orders: Output<(u64, Setpoint)>,
    reports: Input<Report>,
    setup: Setup,
    controller: Controller,
    /// The number of the last order, and the time at which it was taken.
    taken: (u64, f64),
    /// When a joint last moved.
    moved: f64,
}

impl Servo {
    /// Both ends, for an arm that is at rest and not under control.
    pub fn new(setup: Setup, measured: Measured) -> (Self, Link) {
        let (send, orders) = triple_buffer(&Default::default());
        let (reports, receive) =
            triple_buffer(&Report { measured, goal: measured.joints, orders: 0 });
        let (controller, taken) =
            (Controller::new(setup.clone(), &measured.joints), (0, measured.time));
        (
            Self { orders, reports, setup, controller, taken, moved: measured.time },
            Link { orders: send, reports: receive, sent: 0 },
        )
    }

    pub(super) fn model(&self) -> &ArmModel {
        &self.setup.model
    }

    /// Reports on an arm that is not under control. True if an order asks for control, which then starts from here.
    pub(super) fn watch(&mut self, measured: Measured) -> bool {
        self.reports.write(Report { measured, goal: measured.joints, orders: self.taken.0 });
        let &(number, aim) = self.orders.read();
        let is_asked = number > self.taken.0 && matches!(aim, Setpoint::At(_) | Setpoint::Guide);
        if is_asked {
            self.controller = Controller::new(self.setup.clone(), &measured.joints);
        }
        is_asked
    }

    /// Drops the last order, so that it cannot restart the arm after a fault.
    pub(super) fn forget(&mut self) {
        self.taken.0 = self.orders.read().0;
    }

    /// The next torque, and whether a stop is complete. It neither allocates nor waits.
    pub fn tick(&mut self, measured: Measured) -> (Joints, bool) {
        let (&(number, aim), Measured { time, joints, speeds, .. }) =
            (self.orders.read(), &measured);
        if number > self.taken.0 {
            self.taken = (number, *time);
            match aim {
                Setpoint::At(goal) => {
                    self.controller.aim(Some(goal), self.setup.action_period, joints)
                }
                Setpoint::Guide => self.controller.aim(None, self.setup.action_period, joints),
                Setpoint::Hold | Setpoint::Stop => self.controller.stop(speeds),
            }
        }
        let age = time - self.taken.1;
        if age > self.setup.action_period + GRACE {
            self.controller.stop(speeds);
        }
        if speeds.amax() > AT_REST {
            self.moved = *time;
        }
        let torque = self.controller.torque(&self.setup.model.frames(joints), joints, speeds);
        self.reports.write(Report {
            measured,
            goal: self.controller.goal(joints),
            orders: self.taken.0,
        });
        (
            torque,
            aim == Setpoint::Stop && (age > LONGEST_STOP || age.min(time - self.moved) > RESTING),
        )
    }
}
