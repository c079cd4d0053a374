//! The pen and the paper of a scenario, and the frames that they define.

use nalgebra::Vector3;
use showhow_base::Seed;
use showhow_robot::Pose;
use showhow_scenarios::{Geometry, JointKind, Scenario};
use showhow_teach::InitialState;

use crate::error::{HandwritingError, Result};
use crate::writing::RATE;

/// The margin that is kept free at the paper's edges, in m.
const MARGIN: f64 = 0.012;

/// The pen and the paper of a scenario.
#[derive(Clone, Debug)]
pub struct WritingRig {
    /// The pen's tip at rest, in the tool's frame.
    pub(super) tip: Vector3<f64>,
    /// The spring's stiffness, in N/m.
    pub(super) stiffness: f64,
    /// The spring's travel, in m.
    pub(super) travel: f64,
    /// The middle of the paper's top, in the base frame.
    pub(super) centre: Vector3<f64>,
    /// The width and height of the part that may be written on, in mm.
    pub sheet: [f64; 2],
    /// The paper's index among the scenario's bodies.
    pub(super) paper: usize,
    /// The pen's index among the scenario's bodies.
    pub(super) pen: usize,
}

impl WritingRig {
    /// Finds the rig in a scenario, which needs a box called `paper`, and a `pen` that slides on
    /// the tool against a spring.
    pub fn of(scenario: &Scenario) -> Result<Self> {
        Self::find(scenario).ok_or_else(|| {
            HandwritingError::Refused(format!(
                "`{}` is no scenario to write in. Like `write`, it needs {RATE} Hz, a box `paper` \
                 that is not turned, a home that points down, and a `pen` on the tool with a slide \
                 joint that has a range, a stiffness and no preload",
                scenario.name
            ))
        })
    }

    fn find(scenario: &Scenario) -> Option<Self> {
        // Find the paper, the pen and the pen's spring.
        let index_of = |name: &str| scenario.bodies.iter().position(|body| body.name == name);
        let paper = index_of("paper")?;
        let pen = index_of("pen").filter(|&pen| scenario.is_on_tool(pen))?;
        let spring = scenario.bodies[pen].joint.as_ref().filter(|joint| {
            joint.kind == JointKind::Slide && joint.stiffness > 0.0 && joint.preload == 0.0
        })?;
        let Geometry::Box(size) = scenario.bodies[paper].shapes.first()?.geometry else {
            return None;
        };

        // At home, the pen must point straight down at paper that is not turned.
        let poses = initial_state().body_poses(scenario);
        let tool = scenario.setup().model.frames(&scenario.arm.home).tool;
        let points_down = (tool.rotation * Vector3::z()).z < -0.999;
        let is_level = poses[paper].rotation.angle() < 1e-6;
        if !(points_down && is_level && f64::from(scenario.rate_hz) == RATE) {
            return None;
        }
        Some(Self {
            tip: tool.inv_mul(&poses[pen]).translation.vector,
            stiffness: spring.stiffness,
            travel: spring.range?[1],
            centre: poses[paper].translation.vector,
            sheet: [size.y, size.x].map(|side| 1e3 * (side - 2.0 * MARGIN)),
            paper,
            pen,
        })
    }

    /// Takes a position on the paper, in mm, to the base frame, at `height`.
    pub(super) fn paper_to_base(&self, [x, y]: [f64; 2], height: f64) -> Vector3<f64> {
        Vector3::new(
            self.centre.x - (y - self.sheet[1] / 2.0) / 1e3,
            self.centre.y + (x - self.sheet[0] / 2.0) / 1e3,
            height,
        )
    }

    /// Takes a position in the base frame to the paper, in mm.
    pub(super) fn base_to_paper(&self, position: &Vector3<f64>) -> [f64; 2] {
        [
            self.sheet[0] / 2.0 + 1e3 * (position.y - self.centre.y),
            self.sheet[1] / 2.0 - 1e3 * (position.x - self.centre.x),
        ]
    }

    /// Gives the position of the unloaded tip while the tool is at `tool`.
    pub(super) fn unloaded_tip(&self, tool: &Pose) -> Vector3<f64> {
        tool.transform_point(&self.tip.into()).coords
    }

    /// Gives the tool's pose that is turned as `upright` is, and puts the unloaded tip at `tip`.
    pub(super) fn tool_pose(&self, upright: &Pose, tip: &Vector3<f64>) -> Pose {
        Pose::from_parts((tip - upright.rotation * self.tip).into(), upright.rotation)
    }
}

/// Gives the initial state in which all writing starts.
pub(super) fn initial_state() -> InitialState {
    InitialState::demonstration(Seed(0), 0)
}
