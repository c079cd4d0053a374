//! The mouse and the keyboard as action sources.

use std::sync::Arc;

use showhow_base::Described;
use showhow_robot::{Command, Delta, Gripper, Motion, pose};
use showhow_scenarios::{Modality, OperatorProfile, Scenario, Setting};
use showhow_sim::Handle;
use showhow_teach::{ActionSource, Observation, Stepper, TeachError};

use crate::Screen;
use crate::screen::Steering;

/// The fastest that the mouse or the keyboard moves the tool, m/s.
const TOP_LINEAR_SPEED: f64 = 0.3;
/// The fastest that the mouse or the keyboard turns the tool, rad/s.
const TOP_ANGULAR_SPEED: f64 = 1.2;
/// What was asked for is passed on over about this time, which evens out the window's frames, s.
const SMOOTHING: f64 = 0.08;

const MOUSE_KEYS: &str =
    "Drag the arm: move   with the wheel: nearer, farther   with Shift: turn   Space: fingers";
const KEYBOARD_KEYS: &str = "W S A D: move   E C: up, down   I K, J L, U O: turn   Space: fingers";

type Connect = dyn Fn(&Scenario, &Handle, &Screen) -> Box<dyn ActionSource> + Send + Sync;

/// What a person demonstrates with.
#[derive(Clone)]
pub struct Device {
    pub(crate) steering: Steering,
    pub(crate) keys: String,
    pub(crate) connect: Arc<Connect>,
}

impl Device {
    /// Makes a device of any action source. `connect` gives a new one for each attempt, and `keys`
    /// says on the screen how to use it.
    pub fn new(
        keys: &str,
        connect: impl Fn(&Scenario, &Handle) -> Box<dyn ActionSource> + Send + Sync + 'static,
    ) -> Self {
        let connect: Arc<Connect> = Arc::new(move |scenario, handle, _| connect(scenario, handle));
        Self { steering: Steering::Other, keys: keys.into(), connect }
    }

    /// Gives the mouse or the keyboard, and refuses any other modality.
    pub fn built_in(modality: Modality) -> Result<Self, TeachError> {
        let (steering, keys, connect): (_, _, Arc<Connect>) = match modality {
            Modality::Mouse => (Steering::Mouse, MOUSE_KEYS, Arc::new(mouse)),
            Modality::Keyboard => (Steering::Keyboard, KEYBOARD_KEYS, Arc::new(keyboard)),
            _ => return Err(TeachError::Refused(modality.refusal(Setting::Viewer))),
        };
        Ok(Self { steering, keys: keys.into(), connect })
    }
}

/// Makes commands from the motion that the window has been asked for, a step at a time.
struct Steered<F> {
    screen: Screen,
    period: f64,
    motion: F,
}

impl<F> Steered<F> {
    /// Takes one period's share of the motion that is outstanding, and reads the gripper.
    fn take_step(&self) -> (Delta, Gripper) {
        let mut input = self.screen.input();
        let share = (self.period / SMOOTHING).min(1.0);
        let longest = TOP_LINEAR_SPEED * self.period;
        let widest_turn = TOP_ANGULAR_SPEED * self.period;
        let step = pose::cap(&(input.motion * share), longest, widest_turn);
        input.motion -= step;
        (step, input.gripper)
    }
}

impl<F: FnMut(Delta, &Observation) -> Motion + Send> ActionSource for Steered<F> {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        let (step, gripper) = self.take_step();
        Ok(Some(Command { motion: (self.motion)(step, observation), gripper }))
    }
}

/// Makes the mouse's source, which pulls the arm through the same spring as the simulated expert's
/// hand.
fn mouse(scenario: &Scenario, handle: &Handle, screen: &Screen) -> Box<dyn ActionSource> {
    let period = scenario.setup().action_period;
    let handle = handle.clone();
    let hand = OperatorProfile::load("expert").expect("the built-in profile is sound");
    let motion = move |step: Delta, observation: &Observation| {
        handle.guide(&hand, &observation.robot.pose, step / period);
        Motion::Guide
    };
    Box::new(Steered { screen: screen.clone(), period, motion })
}

/// Makes the keyboard's source, which steps the tool's target.
fn keyboard(scenario: &Scenario, _: &Handle, screen: &Screen) -> Box<dyn ActionSource> {
    let mut stepper = Stepper::new(scenario.arm.limits);
    let motion = move |step: Delta, observation: &Observation| {
        Motion::Target(stepper.step(&step, &observation.robot.pose))
    };
    Box::new(Steered { screen: screen.clone(), period: scenario.setup().action_period, motion })
}
