//! Looks for faults in a scenario before any data is collected in it.

use std::collections::BTreeMap;

use showhow_robot::{Joints, Pose, pose};
use showhow_scenarios::{Mesh, SceneState, arm};
use showhow_teach::InitialState;

use crate::backend::Simulator;
use crate::fault::{Fault, FaultSummary};
use crate::model::SimulatorModel;
use crate::world::{Overlap, Owner, Solid};

/// An overlap shallower than this is a resting contact, in m.
const ALLOWED_OVERLAP: f64 = 5e-4;
/// Inverse kinematics must come this near to a goal's position, in m.
const POSITION_TOLERANCE: f64 = 1e-3;
/// Inverse kinematics must come this near to a goal's orientation, in rad.
const ANGLE_TOLERANCE: f64 = 1e-2;
/// A move between goals is followed in this many steps.
const PATH_STEPS: usize = 30;

/// The result of [`Simulator::inspect`].
#[derive(Clone, Debug)]
pub struct Inspection {
    /// The faults that were found. It is empty if all is well.
    pub findings: Vec<FaultSummary>,
    /// The closest that any joint came to a limit on the way through the plan, in rad.
    pub joint_margin: f64,
    /// The first state's scene at the start and at each goal. Only the arm moves in them.
    pub scenes: Vec<SceneState>,
}

impl Simulator {
    /// Looks for overlaps in each state, and follows the plan's goals by inverse kinematics,
    /// without dynamics.
    pub fn inspect(&self, states: &[InitialState]) -> Inspection {
        let mut summaries = BTreeMap::new();
        let mut joint_margin = f64::INFINITY;
        let mut scenes = Vec::new();
        for state in states {
            let dry_run = DryRun::through_plan(&self.sim_model, state);
            joint_margin = joint_margin.min(dry_run.joint_margin);
            if scenes.is_empty() {
                scenes = dry_run.scenes();
            }
            add_to_summaries(&mut summaries, dry_run.faults, state);
        }
        Inspection { findings: summaries.into_values().collect(), joint_margin, scenes }
    }

    /// Gives the convex pieces that the physics uses: for each part of the arm, and for each body.
    pub fn collision_meshes(&self) -> [Vec<Vec<Mesh>>; 2] {
        let meshes = |solids: &Vec<Solid>| solids.iter().map(Solid::to_mesh).collect();
        let solids = &self.sim_model.solids;
        [solids.arm.iter().map(meshes).collect(), solids.bodies.iter().map(meshes).collect()]
    }
}

/// Counts the `faults` of one state, each with its depth or miss, into the `summaries`.
fn add_to_summaries(
    summaries: &mut BTreeMap<Fault, FaultSummary>,
    mut faults: Vec<(Fault, f64)>,
    state: &InitialState,
) {
    // The largest size of each fault comes last, and is the one that the map keeps.
    faults.sort_by(|(_, first), (_, second)| first.total_cmp(second));
    for (fault, size) in BTreeMap::from_iter(faults) {
        let summary = summaries.entry(fault.clone()).or_insert(FaultSummary {
            fault,
            states: 0,
            worst: size,
            worst_state: *state,
        });
        summary.states += 1;
        if size > summary.worst {
            summary.worst = size;
            summary.worst_state = *state;
        }
    }
}

/// One pass through the plan from one initial state, by inverse kinematics alone.
struct DryRun<'a> {
    sim_model: &'a SimulatorModel,
    body_poses: Vec<Pose>,
    /// The arm's posture now.
    joints: Joints,
    /// The arm's posture at the start and at each goal so far.
    postures: Vec<Joints>,
    /// The closest that any joint has come to a limit, in rad.
    joint_margin: f64,
    /// Each fault so far with its depth or miss, in m.
    faults: Vec<(Fault, f64)>,
}

impl<'a> DryRun<'a> {
    fn through_plan(sim_model: &'a SimulatorModel, state: &InitialState) -> Self {
        let scenario = &sim_model.scenario;
        let mut dry_run = Self {
            sim_model,
            body_poses: state.body_poses(scenario),
            joints: scenario.arm.home,
            postures: vec![scenario.arm.home],
            joint_margin: f64::INFINITY,
            faults: Vec::new(),
        };
        dry_run.check_penetrations();
        for (plan_step, step) in (1..).zip(&scenario.plan) {
            let Some(goal) = &step.move_to else { continue };
            let target = goal.pose(&dry_run.body_poses[scenario.body_index(&goal.body)]);
            dry_run.move_to(&target);
            dry_run.check_reach(plan_step, &target);
            dry_run.check_collisions(plan_step);
        }
        dry_run
    }

    /// Moves the tool along a straight line toward `target`, as far as the joint limits allow.
    fn move_to(&mut self, target: &Pose) {
        let model = &self.sim_model.setup.model;
        let keep_off = self.sim_model.setup.limits.joint_margin;
        let lower = model.per_joint(|joint| joint.range[0] + keep_off);
        let upper = model.per_joint(|joint| joint.range[1] - keep_off);

        let start = model.frames(&self.joints).tool;
        let way = pose::difference(target, &start);
        for step in 1..=PATH_STEPS {
            let waypoint = pose::displace(&start, &(way * step as f64 / PATH_STEPS as f64));
            self.joints = model.solve(&waypoint, &self.joints, &lower, &upper);
            self.joint_margin = self.joint_margin.min(model.joint_margin(&self.joints));
        }
        self.postures.push(self.joints);
    }

    /// Records any two things that are inside each other.
    fn check_penetrations(&mut self) {
        for Overlap { owners, depth } in self.deep_overlaps() {
            let between = self.names(owners);
            self.faults.push((Fault::Penetration { between }, depth));
        }
    }

    /// Records a `target` that the tool has missed, or that lies outside the workspace.
    fn check_reach(&mut self, plan_step: usize, target: &Pose) {
        let setup = &self.sim_model.setup;
        let miss = pose::difference(target, &setup.model.frames(&self.joints).tool);
        let distance = pose::linear(&miss).norm().max(setup.limits.excursion(target).norm());
        if distance > POSITION_TOLERANCE || pose::angular(&miss).norm() > ANGLE_TOLERANCE {
            self.faults.push((Fault::Unreachable { plan_step }, distance));
        }
    }

    /// Records each part of the arm that is inside a body that cannot move.
    fn check_collisions(&mut self, plan_step: usize) {
        let scenario = &self.sim_model.scenario;
        for Overlap { owners, depth } in self.deep_overlaps() {
            if let [Owner::Arm(_), Owner::Body(body)] = owners
                && !scenario.can_move(&scenario.bodies[body])
            {
                let between = self.names(owners);
                self.faults.push((Fault::Collision { plan_step, between }, depth));
            }
        }
    }

    /// Gives the overlaps that are more than a resting contact.
    fn deep_overlaps(&self) -> Vec<Overlap> {
        let mut overlaps = self.sim_model.world(&self.joints, &self.body_poses).overlaps();
        overlaps.retain(|overlap| overlap.depth > ALLOWED_OVERLAP);
        overlaps
    }

    fn names(&self, owners: [Owner; 2]) -> [String; 2] {
        owners.map(|owner| match owner {
            Owner::Arm(part) => arm::PARTS[part].to_owned(),
            Owner::Body(index) => self.sim_model.scenario.bodies[index].name.clone(),
        })
    }

    /// Gives the scene at the start and at each goal.
    fn scenes(&self) -> Vec<SceneState> {
        self.postures.iter().map(|&joints| self.scene_at(joints)).collect()
    }

    fn scene_at(&self, joints: Joints) -> SceneState {
        let scenario = &self.sim_model.scenario;
        let model = &self.sim_model.setup.model;

        // Bodies that are mounted on the tool follow it, and the others stay.
        let tool_at_home = model.frames(&scenario.arm.home).tool;
        let tool_motion = model.frames(&joints).tool * tool_at_home.inverse();
        let mut bodies = self.body_poses.clone();
        for (index, pose) in bodies.iter_mut().enumerate() {
            if scenario.is_on_tool(index) {
                *pose = tool_motion * *pose;
            }
        }
        SceneState { joints, gripper_width: model.hand.max_width, bodies }
    }
}
