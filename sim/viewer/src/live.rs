//! The simulator on a screen, in real time.

use std::sync::Arc;

use showhow_base::Seed;
use showhow_render::Renderer;
use showhow_robot::{Command, Joints, Motion, Pose, Robot, RobotError, RobotState, Setup};
use showhow_scenarios::{OperatorProfile, Scenario, SceneState};
use showhow_sim::{Handle, Simulator};
use showhow_teach::{
    Backend, Cameras, InitialState, ObjectState, Operator, Progress, Rig, StateSet, TeachError,
    Workcell,
};

use crate::person::ScreenOperator;
use crate::screen::{Pace, Steering, WATCHING_KEYS};
use crate::view_frame::stage_note;
use crate::{Device, Key, Screen, ViewFrame};

/// A backend whose one rig is shown as it moves. Once the screen is closed it runs as fast as it
/// can.
#[derive(Clone)]
pub struct LiveSimulator {
    simulator: Simulator,
    renderer: Arc<Renderer>,
    screen: Screen,
    person: Option<Demonstrator>,
}

/// A person's device, and how many episodes they are to give.
#[derive(Clone)]
struct Demonstrator {
    device: Device,
    episodes: usize,
}

impl LiveSimulator {
    /// Shows the simulator on `screen`, with nobody at the controls.
    pub fn new(simulator: Simulator, screen: Screen) -> Self {
        screen.caption().keys = WATCHING_KEYS.into();
        Self {
            renderer: Renderer::new(simulator.scenario()).into(),
            simulator,
            screen,
            person: None,
        }
    }

    /// Adds a person, who gives `episodes` demonstrations through `device`.
    pub fn with_person(self, device: Device, episodes: usize) -> Self {
        Self { person: Some(Demonstrator { device, episodes }), ..self }
    }

    fn shown_rig(&self, seed: Seed, system_noise: f64) -> (Rig, Handle) {
        let (Rig { robot, .. }, handle) = self.simulator.rig_with_handle(seed, system_noise);
        let scene = ShownScene { live: self.clone(), handle: handle.clone() };
        let robot = ShownRobot {
            robot,
            scene: scene.clone(),
            pace: Pace::new(),
            target: None,
            is_skipped: false,
        };
        (Rig { robot: Box::new(robot), workcell: Box::new(scene) }, handle)
    }
}

impl Backend for LiveSimulator {
    fn scenario(&self) -> &Scenario {
        self.simulator.scenario()
    }

    fn rig(&self, seed: Seed, system_noise: f64) -> Result<Rig, TeachError> {
        Ok(self.shown_rig(seed, system_noise).0)
    }

    fn staffed_rig(
        &self,
        seed: Seed,
        noise: f64,
        profile: &OperatorProfile,
    ) -> Result<(Rig, Box<dyn Operator>), TeachError> {
        let (rig, handle) = self.shown_rig(seed, noise);
        Ok((rig, handle.operator(profile)))
    }

    fn attended_rig(
        &self,
        seed: Seed,
        system_noise: f64,
    ) -> Result<(Rig, Box<dyn Operator>), TeachError> {
        let Some(Demonstrator { device, .. }) = self.person.clone() else {
            return Err(TeachError::Refused("no device was given".into()));
        };
        let (rig, handle) = self.shown_rig(seed, system_noise);
        let operator =
            ScreenOperator::new(self.simulator.clone(), handle, self.screen.clone(), device);
        Ok((rig, Box::new(operator)))
    }

    fn cameras(&self) -> &dyn Cameras {
        &self.simulator
    }

    fn is_exclusive(&self) -> bool {
        true
    }
}

/// The simulator's workcell, which also puts the scene on the screen.
#[derive(Clone)]
struct ShownScene {
    live: LiveSimulator,
    handle: Handle,
}

impl ShownScene {
    fn show(&mut self, robot: &RobotState, target: Option<Pose>) {
        let scenario = self.live.scenario();
        let forces = self.handle.contacts();
        let bodies = self.handle.scene().bodies.iter().map(|body| body.pose).collect();
        let scene = SceneState { joints: robot.joints, gripper_width: robot.gripper_width, bodies };

        // Show the task, its stage and the largest contact force beside the scene.
        let mut notes =
            vec![scenario.instruction.clone(), stage_note(scenario, self.handle.progress().stages)];
        let largest = forces.iter().map(|[_, force]| force.norm()).reduce(f64::max);
        notes.extend(largest.map(|force| format!("Largest contact force: {force:.0} N")));
        self.live.screen.show(ViewFrame {
            target,
            forces,
            notes,
            ..ViewFrame::of(scene, scenario, &self.live.renderer)
        });
    }
}

impl Workcell for ShownScene {
    fn reset(&mut self, state: &InitialState) -> Result<(), TeachError> {
        let number = state.number + 1;
        self.live.screen.caption().heading = match (state.set, &self.live.person) {
            (StateSet::Demonstration, Some(Demonstrator { episodes, .. })) => {
                format!("Episode {number} of {episodes}")
            }
            (StateSet::Demonstration, None) => format!("Episode {number}"),
            (StateSet::OutOfDistribution, _) => format!("Trial {number} out of distribution"),
            (StateSet::InDistribution | StateSet::Probe, _) => {
                format!("Trial {number} in distribution")
            }
        };
        self.handle.reset(state)
    }

    fn progress(&mut self) -> Progress {
        self.handle.progress()
    }

    fn objects(&mut self) -> Option<Vec<ObjectState>> {
        self.handle.objects()
    }
}

/// The simulator's robot, shown at each observation and paced to real time.
struct ShownRobot {
    robot: Box<dyn Robot>,
    scene: ShownScene,
    pace: Pace,
    target: Option<Pose>,
    /// Whether the person has skipped ahead, which lasts until the arm next goes home.
    is_skipped: bool,
}

impl ShownRobot {
    fn is_watched(&self) -> bool {
        !self.is_skipped && !self.scene.live.screen.is_closed()
    }
}

impl Robot for ShownRobot {
    fn backend(&self) -> &str {
        self.robot.backend()
    }

    fn setup(&self) -> &Setup {
        self.robot.setup()
    }

    fn has_wrist_sensor(&self) -> bool {
        self.robot.has_wrist_sensor()
    }

    fn observe(&mut self) -> Result<RobotState, RobotError> {
        let state = self.robot.observe()?;
        if self.is_watched() {
            self.scene.show(&state, self.target);
        }
        Ok(state)
    }

    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        self.target = None;
        self.is_skipped = false;
        self.robot.move_home(home)
    }

    fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        let applied = self.robot.act(command)?;
        self.target = if let Motion::Target(target) = applied.motion { Some(target) } else { None };

        // A watcher may skip ahead. Otherwise the step takes as long as it would in reality.
        let screen = &self.scene.live.screen;
        if screen.input().steering == Steering::Watching {
            self.is_skipped |=
                std::iter::from_fn(|| screen.take_key()).any(|key| key == Key::Letter('n'));
        }
        if self.is_watched() {
            self.pace.wait(self.robot.setup().action_period);
        }
        Ok(applied)
    }
}
