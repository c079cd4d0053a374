//! Writes through [`showhow_robot::Robot`], with a pen on a spring. The force comes from pressing the spring in, so the
//! arm needs no force control.

mod record;
mod touch;
mod trajectory;

use nalgebra::Vector3;
pub use record::{Errors, Row, Written};
use showhow_base::{Monitor, Seed};
use showhow_robot::{Command, Gripper, Pose};
use showhow_scenarios::{Geometry, JointKind, Scenario};
use showhow_teach::{Backend, Env, InitialState, Observation};
use trajectory::PenTrajectory;

use crate::{FORCE, HandwritingError, RATE, Result, Writing};

/// Kept free at the paper's edges, m.
const MARGIN: f64 = 0.012;
/// The share of the spring's travel that writing may use.
const USABLE_TRAVEL: f64 = 0.8;

/// The pen and the paper of a scenario.
#[derive(Clone, Debug)]
pub struct WritingRig {
    /// The pen's tip at rest, in the tool's frame.
    tip: Vector3<f64>,
    /// The spring's, N/m and m.
    stiffness: f64,
    travel: f64,
    /// The middle of the paper's top.
    centre: Vector3<f64>,
    /// Of the part that may be written on, mm.
    pub sheet: [f64; 2],
    paper: usize,
    pen: usize,
}

impl WritingRig {
    /// It needs a box called `paper`, and a `pen` that slides on the tool against a spring.
    pub fn of(scenario: &Scenario) -> Result<Self> {
        let find = |name: &str| scenario.bodies.iter().position(|body| body.name == name);
        let desk = || {
            let (paper, pen) =
                (find("paper")?, find("pen").filter(|&pen| scenario.is_on_tool(pen))?);
            let is_spring = |it: &&showhow_scenarios::Joint| {
                it.kind == JointKind::Slide && it.stiffness > 0.0 && it.preload == 0.0
            };
            let spring = scenario.bodies[pen].joint.as_ref().filter(is_spring)?;
            let Geometry::Box(size) = scenario.bodies[paper].shapes.first()?.geometry else {
                return None;
            };
            let (poses, tool) = (
                state().body_poses(scenario),
                scenario.setup().model.frames(&scenario.arm.home).tool,
            );
            let (tip, centre) =
                (tool.inv_mul(&poses[pen]).translation.vector, poses[paper].translation.vector);
            let is_level =
                (tool.rotation * Vector3::z()).z < -0.999 && poses[paper].rotation.angle() < 1e-6;
            let sheet = [size.y, size.x].map(|side| 1e3 * (side - 2.0 * MARGIN));
            let desk = Self {
                tip,
                stiffness: spring.stiffness,
                travel: spring.range?[1],
                centre,
                sheet,
                paper,
                pen,
            };
            (is_level && f64::from(scenario.rate_hz) == RATE).then_some(desk)
        };
        desk().ok_or_else(|| {
            HandwritingError::Refused(format!(
                "`{}` is no scenario to write in. Like `write`, it needs {RATE} Hz, a box `paper` that is not turned, a home \
                 that points down, and a `pen` on the tool with a slide joint that has a range, a stiffness and no preload",
                scenario.name
            ))
        })
    }

    /// Where a place on the sheet is, with the paper's top at `height`.
    fn to_base(&self, [x, y]: [f64; 2], height: f64) -> Vector3<f64> {
        Vector3::new(
            self.centre.x - (y - self.sheet[1] / 2.0) / 1e3,
            self.centre.y + (x - self.sheet[0] / 2.0) / 1e3,
            height,
        )
    }

    fn to_sheet(&self, place: &Vector3<f64>) -> [f64; 2] {
        [
            self.sheet[0] / 2.0 + 1e3 * (place.y - self.centre.y),
            self.sheet[1] / 2.0 - 1e3 * (place.x - self.centre.x),
        ]
    }

    /// Writes on the sheet, with forces in newtons. Without a `height` of the paper, it first finds that by touch.
    pub fn write(
        &self,
        backend: &dyn Backend,
        writing: &Writing,
        height: Option<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Written> {
        let rig = backend.rig(state().seed, 0.0)?;
        let (setup, home) = (rig.robot.setup().clone(), backend.scenario().arm.home);
        let (upright, ([low, high], most)) =
            (setup.model.frames(&home).tool, (writing.bounds(), USABLE_TRAVEL * self.travel));
        let start = upright.transform_point(&self.tip.into()).coords;
        let refuse = |cause: String| Err(HandwritingError::Refused(cause));
        let lowest = height.unwrap_or(self.centre.z - touch::SEARCH_DEPTH) - most;
        let is_outside = |it: &crate::Point| {
            setup
                .limits
                .excursion(&tool_at(&upright, &self.tip, &self.to_base([it.x, it.y], lowest)))
                .norm()
                > 0.0
        };
        if high[FORCE] > most * self.stiffness {
            return refuse(format!(
                "the writing presses with {:.1} N, and the pen's spring allows {:.1}",
                high[FORCE],
                most * self.stiffness
            ));
        } else if height.is_some_and(|it| {
            !((it - self.centre.z).abs() <= touch::SEARCH_DEPTH
                && it < start.z - trajectory::CLEARANCE)
        }) {
            return refuse(format!(
                "the paper's height must be below the pen, and within {} m of the scenario's {} m; move `paper` and `home` there",
                touch::SEARCH_DEPTH,
                self.centre.z
            ));
        } else if [low, high].iter().any(is_outside) {
            return refuse("the text reaches outside the arm's workspace".into());
        }

        let mut env = Env::new(rig, backend.scenario().allowing(1e6));
        env.reset(&state())?;
        let mut hand = Hand { env, upright, desk: self, at: start, monitor };
        let height = height.map_or_else(|| touch::find_paper(&mut hand), Ok)?;
        let course = PenTrajectory::new(self, writing, hand.at, height);

        // The arm trails its target by a steady time, so each target is sent that much early.
        let lead = (setup.gains.lag() * RATE).round() as usize;
        let row = |(at, target): (usize, &trajectory::Target)| {
            let seen = hand.go(course.0[(at + lead).min(course.0.len() - 1)].tip)?;
            monitor.advance(usize::from(target.ends_stroke));
            Ok(Row::new(self, height, target, seen))
        };
        Ok(Written::new(course.0.iter().enumerate().map(row).collect::<Result<_>>()?, height))
    }
}

fn state() -> InitialState {
    InitialState::demonstration(Seed(0), 0)
}

/// The tool's pose that has the `upright` one's rotation, and would put the pen's unloaded `tip` at `place`.
fn tool_at(upright: &Pose, tip: &Vector3<f64>, place: &Vector3<f64>) -> Pose {
    Pose::from_parts((place - upright.rotation * tip).into(), upright.rotation)
}

/// Moves the pen in an episode.
struct Hand<'a> {
    env: Env,
    upright: Pose,
    desk: &'a WritingRig,
    /// The last target of the unloaded tip.
    at: Vector3<f64>,
    monitor: &'a dyn Monitor,
}

impl Hand<'_> {
    /// One action, and what is seen at its end.
    fn go(&mut self, place: Vector3<f64>) -> Result<&Observation> {
        self.monitor.check()?;
        if self.env.is_over() {
            return Err(HandwritingError::Refused("the writing was called off".into()));
        }
        self.at = place;
        let target = tool_at(&self.upright, &self.desk.tip, &place);
        Ok(self.env.step(Command::target(target, Gripper::Open))?)
    }
}
