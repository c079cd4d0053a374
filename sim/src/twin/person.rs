//! The simulated person's hands on the twin's arm.

use std::sync::mpsc::Sender;

use nalgebra::Vector3;
use showhow_base::{Described, Seed};
use showhow_robot::{Delta, Gripper, pose};
use showhow_scenarios::{Modality, OperatorProfile};
use showhow_teach::{ActionSource, Observation};

use crate::Handle;

/// A hand leads the tool at this speed at most, m/s, and closes the last distance at this rate, 1/s.
const LEADING_SPEED: f64 = 0.12;
const LEADING_GAIN: f64 = 3.0;
/// It lets go this near to its goal, m.
const ARRIVED: f64 = 0.003;

enum Activity {
    Leading(Vector3<f64>),
    Demonstrating {
        operator: Box<dyn ActionSource>,
        step: usize,
        /// The fingers are worked from the client's side, so the operator waits until they are told this.
        wanted: Gripper,
    },
}

pub struct Person {
    handle: Handle,
    profile: OperatorProfile,
    activity: Option<Activity>,
    /// A steady force on the tool, N.
    pub push: Vector3<f64>,
}

impl Person {
    pub fn new(handle: Handle) -> Self {
        let profile = OperatorProfile::load("expert").expect("a built-in profile");
        Self { handle, profile, activity: None, push: Vector3::zeros() }
    }

    pub fn holds_the_arm(&self) -> bool {
        self.activity.is_some()
    }

    pub fn let_go(&mut self) {
        (self.activity, self.push) = (None, Vector3::zeros());
        self.handle.plant().hand = None;
    }

    pub fn lead_to(&mut self, goal: Vector3<f64>) {
        self.activity = Some(Activity::Leading(goal));
    }

    pub fn demonstrate(&mut self, seed: Seed) {
        let operator = self.handle.operator(&self.profile).demonstrate(Modality::Kinesthetic, seed);
        let operator = operator.expect("the simulated operator can guide");
        self.activity = Some(Activity::Demonstrating { operator, step: 0, wanted: Gripper::Open });
    }

    /// Decides the hand's motion for one action period, at the start of which `seen` holds.
    pub fn act(&mut self, mut seen: Observation, events: &Sender<String>) {
        let tool = seen.robot.pose;
        let ending = match &mut self.activity {
            None => None,
            Some(Activity::Leading(goal)) => {
                let way = *goal - tool.translation.vector;
                let velocity = (way * LEADING_GAIN).cap_magnitude(LEADING_SPEED);
                self.handle.guide(&self.profile, &tool, pose::join(velocity, Vector3::zeros()));
                (way.norm() < ARRIVED).then_some("The hand has led the tool there, and lets go.")
            }
            Some(Activity::Demonstrating { wanted, .. }) if *wanted != seen.gripper => {
                self.handle.guide(&self.profile, &tool, Delta::zeros());
                None
            }
            Some(Activity::Demonstrating { operator, step, wanted }) => {
                (seen.step, *step) = (*step, *step + 1);
                let is_in_time = seen.step < self.handle.blueprint.scenario.step_limit();
                match operator.next_command(&seen).ok().flatten().filter(|_| is_in_time) {
                    Some(command) => {
                        if std::mem::replace(wanted, command.gripper) != command.gripper {
                            drop(events.send(
                                    "The simulated operator waits for the fingers: press Space at the rig.".into(),
                                ));
                        }
                        None
                    }
                    None => Some("The simulated operator has finished, and lets go."),
                }
            }
        };
        if let Some(ending) = ending {
            self.let_go();
            drop(events.send(ending.into()));
        }
    }
}
