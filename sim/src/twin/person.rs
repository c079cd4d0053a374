//! The simulated person's hands on the twin's arm.

use std::sync::mpsc::Sender;

use nalgebra::Vector3;
use showhow_base::{Described, Seed};
use showhow_robot::{Delta, Gripper, pose};
use showhow_scenarios::{Modality, OperatorProfile};
use showhow_teach::{ActionSource, Observation};

use crate::handle::Handle;

/// A hand leads the tool at this speed at most, in m/s.
const LEADING_SPEED: f64 = 0.12;
/// The rate at which the hand closes the last distance, in 1/s.
const LEADING_GAIN: f64 = 3.0;
/// The hand lets go this near to its goal, in m.
const ARRIVED: f64 = 0.003;

enum Activity {
    /// The hand leads the tool to this position.
    Leading(Vector3<f64>),
    Demonstrating(GuidedDemonstration),
}

/// The simulated operator's kinesthetic demonstration on the twin.
struct GuidedDemonstration {
    operator: Box<dyn ActionSource>,
    step: usize,
    /// The gripper command that the operator waits for. The fingers are worked from the client's
    /// side.
    wanted_gripper: Gripper,
}

impl GuidedDemonstration {
    /// Lets the operator act for one action period. Tells whether the demonstration is over.
    fn advance(
        &mut self,
        mut observation: Observation,
        step_limit: usize,
        events: &Sender<String>,
    ) -> bool {
        observation.step = self.step;
        self.step += 1;
        let Ok(Some(command)) = self.operator.next_command(&observation) else { return true };
        if observation.step >= step_limit {
            return true;
        }

        if command.gripper != self.wanted_gripper {
            self.wanted_gripper = command.gripper;
            let prompt = "The simulated operator waits for the fingers: press Space at the rig.";
            drop(events.send(prompt.into()));
        }
        false
    }
}

/// The simulated person beside the arm, who may lead it, push it or demonstrate with it.
pub struct Bystander {
    handle: Handle,
    profile: OperatorProfile,
    activity: Option<Activity>,
    /// A steady force on the tool, in N.
    pub push: Vector3<f64>,
}

impl Bystander {
    pub fn new(handle: Handle) -> Self {
        let profile = OperatorProfile::load("expert").expect("a built-in profile");
        Self { handle, profile, activity: None, push: Vector3::zeros() }
    }

    pub fn holds_the_arm(&self) -> bool {
        self.activity.is_some()
    }

    pub fn let_go(&mut self) {
        self.activity = None;
        self.push = Vector3::zeros();
        self.handle.plant().guiding_hand = None;
    }

    pub fn lead_to(&mut self, goal: Vector3<f64>) {
        self.activity = Some(Activity::Leading(goal));
    }

    pub fn demonstrate(&mut self, seed: Seed) {
        let operator = self.handle.operator(&self.profile).demonstrate(Modality::Kinesthetic, seed);
        let operator = operator.expect("the simulated operator can guide");
        let demonstration =
            GuidedDemonstration { operator, step: 0, wanted_gripper: Gripper::Open };
        self.activity = Some(Activity::Demonstrating(demonstration));
    }

    /// Decides the hand's motion for the action period that starts with `observation`.
    pub fn act(&mut self, observation: Observation, events: &Sender<String>) {
        let tool = observation.robot.pose;
        match &mut self.activity {
            None => {}
            Some(Activity::Leading(goal)) => {
                let way = *goal - tool.translation.vector;
                let velocity = (way * LEADING_GAIN).cap_magnitude(LEADING_SPEED);
                self.handle.guide(&self.profile, &tool, pose::join(velocity, Vector3::zeros()));
                if way.norm() < ARRIVED {
                    self.finish("The hand has led the tool there, and lets go.", events);
                }
            }
            Some(Activity::Demonstrating(demonstration)) => {
                let step_limit = self.handle.scenario().step_limit();
                if demonstration.wanted_gripper != observation.gripper {
                    // Hold still until the client has worked the fingers.
                    self.handle.guide(&self.profile, &tool, Delta::zeros());
                } else if demonstration.advance(observation, step_limit, events) {
                    self.finish("The simulated operator has finished, and lets go.", events);
                }
            }
        }
    }

    /// Lets go, and says so with this `message`.
    fn finish(&mut self, message: &str, events: &Sender<String>) {
        self.let_go();
        drop(events.send(message.into()));
    }
}
