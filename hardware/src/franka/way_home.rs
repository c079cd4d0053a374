//! The way home: a straight line in joint space, checked against the table, the arm itself and the
//! workspace.

use nalgebra::{Point3, Vector3};
use showhow_robot::trajectory::{MINIMUM_JERK_PEAK_SPEED, minimum_jerk};
use showhow_robot::{Joints, Pose, Setup};
use showhow_scenarios::{Geometry, Shape, arm};

/// The top speed of any joint, unless the limits ask for less, rad/s.
const TOP_SPEED: f64 = 0.4;
/// The shortest move, s.
const SHORTEST: f64 = 0.5;
/// The way is checked each time that a joint has turned this far, rad.
const CHECK_STEP: f64 = 0.02;
/// The gap that the way must keep, m. Where its start or its end is nearer, it must come no nearer
/// than they are.
const GAP: f64 = 0.015;
/// The way may fall short of its gap by this much, m.
const SLACK: f64 = 0.003;
/// How much further out of the workspace than at its start the tool may swing, m.
const WORKSPACE_SLACK: f64 = 0.02;
/// The spacing of the balls that stand in for a shape, m.
const BALL_SPACING: f64 = 0.02;
/// The upper arm's index in [`arm::PARTS`].
const UPPER_ARM: usize = 3;
/// The forearm's index in [`arm::PARTS`].
const FOREARM: usize = 5;

/// A minimum-jerk move along a straight line in joint space.
pub struct HomePath {
    start: Joints,
    home: Joints,
    /// The time that the move takes, in s.
    pub duration: f64,
}

impl HomePath {
    /// Plans a move that takes no joint faster than the limits allow.
    pub fn new(setup: &Setup, start: Joints, home: Joints) -> Self {
        let top_speeds = setup
            .model
            .per_joint(|joint| TOP_SPEED.min(joint.max_speed * setup.limits.speed_share));
        let duration =
            MINIMUM_JERK_PEAK_SPEED * (home - start).abs().component_div(&top_speeds).max();
        Self { start, home, duration: duration.max(SHORTEST) }
    }

    /// Gives the joints after so many seconds.
    pub fn at(&self, time: f64) -> Joints {
        let share = (time / self.duration).min(1.0);
        self.start.lerp(&self.home, minimum_jerk(share))
    }

    /// Fails, naming what is in the way. The table lies under the base, or at the workspace's floor
    /// if that is lower.
    pub fn check(&self, setup: &Setup, tool_points: &[Point3<f64>]) -> Result<(), String> {
        self.check_clearance(&BallModel::new(setup, tool_points))?;
        self.check_workspace(setup)
    }

    /// Gives the postures between the two ends, at most [`CHECK_STEP`] apart in any joint.
    fn postures(&self) -> impl Iterator<Item = Joints> {
        let steps = ((self.home - self.start).amax() / CHECK_STEP).ceil() as usize;
        (1..steps).map(move |step| self.start.lerp(&self.home, step as f64 / steps as f64))
    }

    /// Fails if a part of the arm comes too near to the table or to another part.
    fn check_clearance(&self, model: &BallModel) -> Result<(), String> {
        let at_start = model.gaps(&self.start);
        let at_home = model.gaps(&self.home);
        for joints in self.postures() {
            for (index, gap) in model.gaps(&joints).iter().enumerate() {
                let least = GAP.min(at_start[index].width).min(at_home[index].width) - SLACK;
                if gap.width < least {
                    let part = arm::PARTS[gap.part];
                    let other = match gap.other {
                        Some(other) => format!("its own {}", arm::PARTS[other]),
                        None => "the table".into(),
                    };
                    return Err(format!("would take the arm's {part} into {other}"));
                }
            }
        }
        Ok(())
    }

    /// Fails if the tool swings further out of the workspace than it is at either end.
    fn check_workspace(&self, setup: &Setup) -> Result<(), String> {
        let outside =
            |joints: &Joints| setup.limits.excursion(&setup.model.frames(joints).tool).abs();
        let allowed = outside(&self.start).sup(&outside(&self.home)).add_scalar(WORKSPACE_SLACK);
        if self.postures().any(|joints| (outside(&joints) - allowed).max() > 0.0) {
            return Err("would swing the tool out of the workspace".into());
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Ball {
    centre: Point3<f64>,
    radius: f64,
}

/// The room between a part and another, or else the table. It is negative where they overlap.
struct Gap {
    part: usize,
    other: Option<usize>,
    width: f64,
}

/// The arm with its hand open, as balls in the frame of each of [`arm::PARTS`].
struct BallModel<'a> {
    setup: &'a Setup,
    balls: [Vec<Ball>; arm::PARTS.len()],
}

impl<'a> BallModel<'a> {
    fn new(setup: &'a Setup, tool_points: &[Point3<f64>]) -> Self {
        let shapes = |part| [arm::collision_shapes(part), arm::inner_shapes(part)].concat();
        let mut balls =
            std::array::from_fn(|part| Vec::from_iter(shapes(part).iter().flat_map(balls_of)));

        // The tool centre point, and what is fixed there, count as part of the hand.
        let hand = &setup.model.hand;
        let tool = setup.model.flange * hand.mount * Pose::translation(0.0, 0.0, hand.tool_offset);
        let points = tool_points.iter().copied().chain([Point3::origin()]);
        balls[arm::HAND].extend(points.map(|point| Ball { centre: tool * point, radius: 0.0 }));
        Self { setup, balls }
    }

    /// Gives every gap that can close, always in the same order.
    fn gaps(&self, joints: &Joints) -> Vec<Gap> {
        // Place each part's balls in the base frame.
        let model = &self.setup.model;
        let poses = arm::part_poses(model, joints, model.hand.max_width);
        let place = |part: usize| {
            self.balls[part]
                .iter()
                .map(move |ball| Ball { centre: poses[part] * ball.centre, ..*ball })
        };
        let placed = Vec::from_iter((0..poses.len()).map(|part| Vec::from_iter(place(part))));

        // Measure each part against the table, and against the parts that it can meet.
        let table = self.setup.limits.workspace_min.z.min(0.0);
        let mut gaps = Vec::new();
        for part in UPPER_ARM..placed.len() {
            let heights = placed[part].iter().map(|ball| ball.centre.z - ball.radius - table);
            gaps.push(Gap { part, other: None, width: heights.fold(f64::INFINITY, f64::min) });

            // The joints' ranges keep neighbours apart.
            let can_meet = |&other: &usize| {
                (other <= UPPER_ARM && part >= FOREARM) || (other == FOREARM && part >= arm::HAND)
            };
            for other in (0..part).filter(can_meet) {
                gaps.push(Gap {
                    part,
                    other: Some(other),
                    width: distance(&placed[part], &placed[other]),
                });
            }
        }
        gaps
    }
}

/// Gives the narrowest gap between two sets of balls, m.
fn distance(these: &[Ball], those: &[Ball]) -> f64 {
    let pairs = these.iter().flat_map(|a| {
        those.iter().map(move |b| (a.centre - b.centre).norm() - a.radius - b.radius)
    });
    pairs.fold(f64::INFINITY, f64::min)
}

/// Gives a row of balls along a shape's longest axis, about as large as the shape.
fn balls_of(shape: &Shape) -> Vec<Ball> {
    let (radius, half_row) = match shape.geometry {
        Geometry::Capsule { radius, height } => (radius, Vector3::z() * height / 2.0),
        Geometry::Box(size) => {
            let longest = size.imax();
            let radius = (size.norm_squared() - size[longest].powi(2)).sqrt() / 2.0;
            (radius, Vector3::ith(longest, (size[longest] - radius).max(0.0) / 2.0))
        }
        _ => unreachable!("the arm is made of capsules and boxes"),
    };
    let count = (2.0 * half_row.norm() / BALL_SPACING).ceil().max(1.0) as usize;
    let ball = |at: usize| Ball {
        centre: shape.pose() * Point3::from(half_row * (2.0 * at as f64 / count as f64 - 1.0)),
        radius,
    };
    (0..=count).map(ball).collect()
}
