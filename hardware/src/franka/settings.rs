//! How one arm is to be driven for one task.

use nalgebra::Point3;
use showhow_base::Seed;
use showhow_robot::{ArmModel, Gains, Payload, RobotError, SafetyLimits, Setup};
use showhow_scenarios::Scenario;
use showhow_teach::InitialState;

use crate::rig_file::RigFile;

/// The time between two torques, s.
const CONTROL_PERIOD: f64 = 1e-3;
/// The most velocity feed-forward on a real arm. The targets' speed is a finite difference, and
/// feeding all of it forward is reported to shake the arm.
const MOST_FEED_FORWARD: f64 = 0.5;

/// Where the arm is, and how it is to be driven.
#[derive(Clone, Debug, PartialEq)]
pub struct FrankaSettings {
    /// The arm's address, as HOST or HOST:PORT.
    pub address: String,
    /// The controller's gains.
    pub gains: Gains,
    /// The bounds on commands.
    pub limits: SafetyLimits,
    /// How long one command lasts, s.
    pub action_period: f64,
    /// The force at which the arm's own reflex stops it, N. A task that presses needs more than the
    /// usual 20.
    pub collision_force: f64,
    /// Whether to refuse a kernel that is not real-time. Only a software peer does without.
    pub needs_realtime: bool,
    /// The distance from the flange to the tool centre point, if the fingers are not Franka's.
    pub tool_offset: Option<f64>,
    /// What the hand always carries. Without one, an arm that has been told of a load is refused.
    pub payload: Option<Payload>,
    /// Points of what is fixed to the hand, such as a pen's tip, in the tool's frame. The way home
    /// keeps them clear.
    pub tool_points: Vec<Point3<f64>>,
}

impl FrankaSettings {
    /// Gives the settings for a task on a rig.
    pub fn new(address: &str, file: &RigFile, scenario: &Scenario) -> Self {
        Self {
            address: address.into(),
            gains: scenario.arm.gains,
            limits: file.limits(&scenario.arm.limits),
            action_period: scenario.setup().action_period,
            collision_force: scenario.arm.collision_force,
            needs_realtime: file.realtime,
            tool_offset: file.tool_offset,
            payload: file.payload,
            tool_points: tool_points(scenario),
        }
    }

    /// Fails if a setting is out of its range, or the workspace is empty.
    pub(super) fn check(&self) -> Result<(), RobotError> {
        if !(1.0..=100.0).contains(&self.collision_force)
            || !(0.005..=0.2).contains(&self.action_period)
        {
            let cause = "the collision force must be from 1 to 100 N, and the action period \
                         from 5 to 200 ms";
            return Err(RobotError::Fault(cause.into()));
        }
        if (self.limits.workspace_max - self.limits.workspace_min).min() <= 0.0 {
            return Err(RobotError::Fault(
                "the workspace is empty; the rig's and the scenario's must overlap".into(),
            ));
        }
        Ok(())
    }

    /// Gives the setup that is in force on an arm of this model.
    pub(super) fn setup(&self, mut model: ArmModel) -> Setup {
        model.hand.tool_offset = self.tool_offset.unwrap_or(model.hand.tool_offset);
        if let Some(payload) = self.payload {
            model.hand.inertia = model.hand.inertia.with(&payload.inertia(), &Default::default());
        }
        let velocity_feed_forward = self.gains.velocity_feed_forward.min(MOST_FEED_FORWARD);
        Setup {
            model,
            gains: Gains { velocity_feed_forward, ..self.gains },
            limits: self.limits,
            action_period: self.action_period,
            control_period: CONTROL_PERIOD,
        }
    }
}

/// Gives the origin of each body that is fixed to the hand, in the tool's frame.
fn tool_points(scenario: &Scenario) -> Vec<Point3<f64>> {
    let tool = scenario.setup().model.frames(&scenario.arm.home).tool;
    let bodies = InitialState::demonstration(Seed(0), 0).body_poses(scenario);
    let mut points = Vec::new();
    for (index, body) in bodies.iter().enumerate() {
        if scenario.is_on_tool(index) {
            points.push(tool.inv_mul(body).translation.vector.into());
        }
    }
    points
}
