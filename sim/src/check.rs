//! Looks for faults in a scenario before any data is collected in it.

use std::collections::BTreeMap;

use nalgebra::Point3;
use rapier3d::prelude::{Cylinder, RoundShape, TypedShape};
use serde::Serialize;
use showhow_robot::{Joints, Pose, pose};
use showhow_scenarios::{Mesh, SceneState, arm};
use showhow_teach::InitialState;

use crate::Simulator;
use crate::world::{Owner, Solid};

/// Shallower overlaps are resting contact, m.
const ALLOWED_OVERLAP: f64 = 5e-4;
/// How near inverse kinematics must come to a goal: m, then rad.
const REACH_TOLERANCE: [f64; 2] = [1e-3, 1e-2];
/// A move between goals is followed in this many steps.
const PATH_STEPS: usize = 30;

/// Something wrong with an initial state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Fault {
    /// Two things start inside each other.
    Penetration {
        /// Bodies, or parts of the arm.
        between: [String; 2],
    },
    /// The arm cannot take a goal of the plan within its limits.
    Unreachable {
        /// Counted from 1.
        plan_step: usize,
    },
    /// At a goal of the plan, the arm is inside a body that cannot move.
    Collision {
        /// Counted from 1.
        plan_step: usize,
        /// The part of the arm, and the body.
        between: [String; 2],
    },
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Penetration { between: [a, b] } => {
                write!(out, "`{a}` and `{b}` start inside each other")
            }
            Self::Unreachable { plan_step } => {
                write!(out, "the goal of plan step {plan_step} is unreachable")
            }
            Self::Collision { plan_step, between: [a, b] } => {
                write!(out, "at plan step {plan_step}, `{a}` is inside `{b}`")
            }
        }
    }
}

/// A fault, over all the states that were inspected.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// What is wrong.
    pub fault: Fault,
    /// In how many states.
    pub states: usize,
    /// The largest depth or miss, m.
    pub worst: f64,
    /// The state with that figure.
    pub worst_state: InitialState,
}

/// The result of [`Simulator::inspect`].
#[derive(Clone, Debug)]
pub struct Inspection {
    /// Empty if all is well.
    pub findings: Vec<Finding>,
    /// The closest that any joint came to a limit on the way through the plan, rad.
    pub joint_margin: f64,
    /// The first state's scene at the start and at each goal. Only the arm moves in them.
    pub scenes: Vec<SceneState>,
}

impl Simulator {
    /// Looks for overlaps in each state, and follows the plan's goals by inverse kinematics, without dynamics.
    pub fn inspect(&self, states: &[InitialState]) -> Inspection {
        let (scenario, model) = (&self.0.scenario, &self.0.setup.model);
        let name = |owner| match owner {
            Owner::Arm(part) => arm::PARTS[part].to_owned(),
            Owner::Body(index) => scenario.bodies[index].name.clone(),
        };
        let mut inspection =
            Inspection { findings: Vec::new(), joint_margin: f64::INFINITY, scenes: Vec::new() };
        let mut findings = BTreeMap::<Fault, Finding>::new();
        for state in states {
            let bodies = state.body_poses(scenario);
            let overlaps = |joints: &Joints| {
                let deep = self
                    .0
                    .world(joints, &bodies)
                    .overlaps()
                    .into_iter()
                    .filter(|(_, depth)| *depth > ALLOWED_OVERLAP);
                deep.map(|([a, b], depth)| ([a.min(b), a.max(b)], depth)).collect::<Vec<_>>()
            };
            let mut joints = scenario.arm.home;
            let mut faults: Vec<_> = overlaps(&joints)
                .into_iter()
                .map(|(pair, depth)| (Fault::Penetration { between: pair.map(name) }, depth))
                .collect();
            let mut stops = vec![joints];

            for (plan_step, goal) in (1..)
                .zip(&scenario.plan)
                .filter_map(|(number, step)| Some((number, step.move_to.as_ref()?)))
            {
                let target = goal.pose(&bodies[scenario.body_index(&goal.body)]);
                joints = self.follow(&joints, &target, &mut inspection.joint_margin);
                stops.push(joints);
                let miss = pose::difference(&target, &model.frames(&joints).tool);
                let distance =
                    pose::linear(&miss).norm().max(self.0.setup.limits.excursion(&target).norm());
                if distance > REACH_TOLERANCE[0] || pose::angular(&miss).norm() > REACH_TOLERANCE[1]
                {
                    faults.push((Fault::Unreachable { plan_step }, distance));
                }
                let hits_fixture = |(pair, _): &([Owner; 2], f64)| matches!(pair, [Owner::Arm(_), Owner::Body(body)] if !scenario.can_move(&scenario.bodies[*body]));
                faults.extend(overlaps(&joints).into_iter().filter(hits_fixture).map(
                    |(pair, depth)| {
                        (Fault::Collision { plan_step, between: pair.map(name) }, depth)
                    },
                ));
            }

            // The largest figure of each fault comes last, and is the one that the map keeps.
            faults.sort_by(|a, b| a.1.total_cmp(&b.1));
            for (fault, size) in BTreeMap::from_iter(faults) {
                let finding = findings.entry(fault.clone()).or_insert(Finding {
                    fault,
                    states: 0,
                    worst: size,
                    worst_state: *state,
                });
                finding.states += 1;
                if size > finding.worst {
                    (finding.worst, finding.worst_state) = (size, *state);
                }
            }
            if inspection.scenes.is_empty() {
                let from_home = model.frames(&scenario.arm.home).tool.inverse();
                let scene = |joints| {
                    let moved = model.frames(&joints).tool * from_home;
                    let place = |(index, &pose)| {
                        if scenario.is_on_tool(index) { moved * pose } else { pose }
                    };
                    let bodies = bodies.iter().enumerate().map(place).collect();
                    SceneState { joints, gripper_width: model.hand.max_width, bodies }
                };
                inspection.scenes = stops.into_iter().map(scene).collect();
            }
        }
        Inspection { findings: findings.into_values().collect(), ..inspection }
    }

    /// The joints after a straight move to `target`. Lowers `margin` to the closest approach to a joint limit.
    fn follow(&self, start: &Joints, target: &Pose, margin: &mut f64) -> Joints {
        let (model, keep_off) = (&self.0.setup.model, self.0.setup.limits.joint_margin);
        let (lower, upper) = (
            model.per_joint(|it| it.range[0] + keep_off),
            model.per_joint(|it| it.range[1] - keep_off),
        );
        let from = model.frames(start).tool;
        (1..=PATH_STEPS).fold(*start, |joints, step| {
            let waypoint = pose::displace(
                &from,
                &(pose::difference(target, &from) * step as f64 / PATH_STEPS as f64),
            );
            let joints = model.solve(&waypoint, &joints, &lower, &upper);
            *margin = margin.min(model.joint_margin(&joints));
            joints
        })
    }

    /// The convex pieces that the physics uses: for each part of the arm, and for each body.
    pub fn collision_meshes(&self) -> [Vec<Vec<Mesh>>; 2] {
        [&self.0.solids.arm, &self.0.solids.bodies].map(|owners| {
            owners.iter().map(|solids| solids.iter().map(triangulate).collect()).collect()
        })
    }
}

fn triangulate(solid: &Solid) -> Mesh {
    let (points, triangles) = match solid.shape.as_typed_shape() {
        TypedShape::Ball(ball) => ball.to_trimesh(20, 10),
        TypedShape::Cuboid(cuboid) => cuboid.to_trimesh(),
        TypedShape::Capsule(capsule) => capsule.to_trimesh(20, 10),
        TypedShape::RoundCylinder(RoundShape { inner_shape: core, border_radius: edge }) => {
            Cylinder::new(core.half_height + edge, core.radius + edge).to_trimesh(24)
        }
        TypedShape::ConvexPolyhedron(polyhedron) => polyhedron.to_trimesh(),
        _ => unreachable!("solids are made of no other shape"),
    };
    Mesh {
        vertices: points
            .iter()
            .map(|point| solid.pose.cast() * Point3::from(point.to_array()))
            .collect(),
        triangles,
    }
}
