//! The columns of a dataset, and their values for a frame. Collection and evaluation both read them from here.

use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use serde_json::Value;
use showhow_dataset::{
    self as dataset, ACTION, ActionMeaning, Description, ENVIRONMENT_STATE, Feature, Matrix, Provenance, STATE, Sidecar,
};
use showhow_robot::{Command, Delta, Joints, Motion, Pose, pose};
use showhow_scenarios::{JointKind, Scenario, SceneState};

use crate::{Frame, Observation, Trajectory};

/// The measured joint angles.
pub const JOINTS: &str = "joint_positions";
/// The wrist sensor's wrench, in recordings made with one.
pub const WRIST_WRENCH: &str = "wrist_wrench";
/// The arm's estimate of the wrench that the tool exerts.
pub const WRENCH_ESTIMATE: &str = "wrench_estimate";
/// How many stages of the task have been reached.
pub const STAGE: &str = "stage";
/// Every body's position and quaternion.
pub const SCENE: &str = "scene_state";
/// The column of the state that holds the fingers' opening.
const WIDTH_COLUMN: usize = 9;

/// The numbers of one feature, each with its name and unit.
struct Columns {
    labels: Option<Vec<(String, &'static str)>>,
    values: Vec<f32>,
}

impl Columns {
    fn add(&mut self, prefix: &str, labels: &[(&str, &'static str)], values: &[f64]) {
        self.values.extend(values.iter().map(|&value| value as f32));
        if let Some(known) = &mut self.labels {
            known.extend(
                labels
                    .iter()
                    .map(|(name, unit)| (format!("{prefix}{}{name}", if prefix.is_empty() { "" } else { "." }), *unit)),
            );
        }
    }
}

const POSITION: [(&str, &str); 3] = [("x", "m"), ("y", "m"), ("z", "m")];
const ROTATION: [(&str, &str); 6] =
    [("r11", "1"), ("r21", "1"), ("r31", "1"), ("r12", "1"), ("r22", "1"), ("r32", "1")];
const SHIFT: [(&str, &str); 3] = [("dx", "m"), ("dy", "m"), ("dz", "m")];
const TURN: [(&str, &str); 3] = [("drx", "rad"), ("dry", "rad"), ("drz", "rad")];
const FINGERS: [(&str, &str); 2] = [("gripper_width", "m"), ("gripper_closed", "1")];
const GRIP: [(&str, &str); 1] = [("gripper", "1")];
const WRENCH: [(&str, &str); 6] = [("fx", "N"), ("fy", "N"), ("fz", "N"), ("tx", "Nm"), ("ty", "Nm"), ("tz", "Nm")];

/// The name and unit of each column of the state, and of the action.
pub(crate) fn pose_labels() -> [Vec<(String, &'static str)>; 2] {
    [[&POSITION[..], &ROTATION, &FINGERS], [&SHIFT, &TURN, &GRIP]]
        .map(|parts| parts.concat().into_iter().map(|(name, unit)| (name.into(), unit)).collect())
}

/// The stored form of a command's motion: from the measured pose to the target, or zero when guiding.
pub fn action_delta(command: &Command, measured: &Pose) -> Delta {
    match &command.motion {
        Motion::Target(target) => pose::difference(target, measured),
        Motion::Guide => Delta::zeros(),
    }
}

/// Adds a feature that an observation alone gives. `None` if there is none of that name, or the rig cannot supply it.
fn add_observed(columns: &mut Columns, feature: &str, scenario: &Scenario, observation: &Observation) -> Option<()> {
    let robot = &observation.robot;
    let add_pose = |columns: &mut Columns, prefix: &str, pose: &Pose| {
        let values = pose::to_continuous(pose);
        columns.add(prefix, &POSITION, &values[..3]);
        columns.add(prefix, &ROTATION, &values[3..]);
    };
    match feature {
        STATE => {
            add_pose(columns, "", &robot.pose);
            columns.add("", &FINGERS, &[robot.gripper_width, observation.gripper.value()]);
        }
        ENVIRONMENT_STATE => {
            for name in &scenario.observe {
                let index = scenario.body_index(name);
                let object = &observation.objects.as_ref()?[index];
                add_pose(columns, name, &object.pose);
                columns.add(name, &SHIFT, (object.pose.translation.vector - robot.pose.translation.vector).as_slice());
                if let Some(joint) = &scenario.bodies[index].joint {
                    columns.add(
                        name,
                        &[("joint", if joint.kind == JointKind::Slide { "m" } else { "rad" })],
                        &[object.joint],
                    );
                }
            }
        }
        SCENE => {
            for (body, object) in scenario.bodies.iter().zip(observation.objects.as_ref()?) {
                columns.add(&body.name, &POSITION, object.pose.translation.vector.as_slice());
                columns.add(
                    &body.name,
                    &["qx", "qy", "qz", "qw"].map(|name| (name, "1")),
                    object.pose.rotation.coords.as_slice(),
                );
            }
        }
        JOINTS => columns.add(
            "",
            &["q1", "q2", "q3", "q4", "q5", "q6", "q7"].map(|name| (name, "rad")),
            robot.joints.as_slice(),
        ),
        WRIST_WRENCH => columns.add("", &WRENCH, robot.wrist_wrench?.as_slice()),
        WRENCH_ESTIMATE => columns.add("", &WRENCH, robot.wrench.as_slice()),
        "measured_time" => columns.add("", &[("time", "s")], &[robot.time]),
        "picture_age" => {
            observation.picture_ages.iter().for_each(|(camera, age)| columns.add("", &[(camera, "s")], &[*age]));
        }
        STAGE => columns.add("", &[("stages_reached", "1")], &[observation.progress.stages as f64]),
        _ => return None,
    }
    (!columns.values.is_empty()).then_some(())
}

fn observed(feature: &str, scenario: &Scenario, observation: &Observation, labelled: bool) -> Option<Columns> {
    let mut columns = Columns { labels: labelled.then(Vec::new), values: Vec::new() };
    add_observed(&mut columns, feature, scenario, observation).map(|()| columns)
}

/// The numbers of an observed feature, if the rig supplies it.
pub fn values(feature: &str, scenario: &Scenario, observation: &Observation) -> Option<Vec<f32>> {
    observed(feature, scenario, observation, false).map(|columns| columns.values)
}

/// The names of those numbers.
pub fn names(feature: &str, scenario: &Scenario, observation: &Observation) -> Option<Vec<String>> {
    Some(observed(feature, scenario, observation, true)?.labels?.into_iter().map(|(name, _)| name).collect())
}

/// Every stored feature of a frame. Only recordings keep the wrist sensor, so that any two datasets of a scenario mix.
fn stored(scenario: &Scenario, frame: &Frame, labelled: bool) -> Vec<(&'static str, Columns)> {
    let commanded = [(ACTION, &frame.applied), ("requested_action", &frame.requested)].map(|(feature, command)| {
        let mut columns = Columns { labels: labelled.then(Vec::new), values: Vec::new() };
        let delta = action_delta(command, &frame.observation.robot.pose);
        columns.add("", &SHIFT, &delta.as_slice()[..3]);
        columns.add("", &TURN, &delta.as_slice()[3..]);
        columns.add("", &GRIP, &[command.gripper.value()]);
        (feature, columns)
    });
    [STATE, ENVIRONMENT_STATE, JOINTS, WRENCH_ESTIMATE, "measured_time", "picture_age", STAGE, SCENE]
        .into_iter()
        .chain((frame.applied.motion == Motion::Guide).then_some(WRIST_WRENCH))
        .filter_map(|feature| Some((feature, observed(feature, scenario, &frame.observation, labelled)?)))
        .chain(commanded)
        .collect()
}

/// Describes a dataset of frames like `frame`, made with the settings `origin`.
pub(crate) fn describe(scenario: &Scenario, frame: &Frame, robot_type: &str, origin: Value) -> Description {
    let action = if frame.applied.motion == Motion::Guide { ActionMeaning::Guided } else { ActionMeaning::PoseDelta };
    let (mut features, mut units) = (std::collections::BTreeMap::new(), std::collections::BTreeMap::new());
    for (feature, columns) in stored(scenario, frame, true) {
        let (names, its_units): (Vec<_>, Vec<_>) =
            columns.labels.into_iter().flatten().map(|(name, unit)| (name, unit.to_owned())).unzip();
        features.insert(feature.into(), Feature::vector(&names));
        units.insert(feature.into(), its_units);
    }
    let (frame, scenario_json) = (Some("base".into()), serde_json::json!(scenario));
    let sidecar = Sidecar {
        format_version: dataset::FORMAT_VERSION,
        action,
        frame,
        units,
        scenario: scenario_json,
        pauses_cut: false,
        origin,
    };
    Description { fps: scenario.rate_hz.into(), robot_type: Some(robot_type.into()), features, sidecar: Some(sidecar) }
}

/// A trajectory in its stored form.
///
/// # Panics
/// If it has no frames.
pub fn to_stored(scenario: &Scenario, trajectory: &Trajectory, provenance: Option<Provenance>) -> dataset::Episode {
    let mut matrices = std::collections::BTreeMap::<_, Matrix>::new();
    // A real arm's clock counts from its power-up, which 32 bits cannot hold to a millisecond.
    let start = trajectory.frames[0].observation.robot.time;
    let from_start = |mut frame: Frame| {
        frame.observation.robot.time -= start;
        stored(scenario, &frame, false)
    };
    for (feature, columns) in trajectory.frames.iter().cloned().flat_map(from_start) {
        let matrix = matrices.entry(feature).or_default();
        matrix.width = columns.values.len();
        matrix.values.extend(columns.values);
    }
    dataset::Episode::new(
        &scenario.instruction,
        matrices.into_iter().map(|(name, matrix)| (name.into(), matrix)),
        provenance,
    )
}

/// A scene from its stored numbers.
fn scene_from(joints: &[f32], gripper_width: f32, bodies: &[[f32; 7]]) -> SceneState {
    let body = |&[x, y, z, i, j, k, w]: &[f32; 7]| {
        Pose::from_parts(
            Vector3::new(x, y, z).cast().into(),
            UnitQuaternion::new_normalize(Quaternion::new(w, i, j, k).cast()),
        )
    };
    let joints = Joints::from_iterator(joints.iter().map(|&angle| angle.into()));
    SceneState { joints, gripper_width: gripper_width.into(), bodies: bodies.iter().map(body).collect() }
}

/// The arm at each frame of a stored episode, if it holds that, with the bodies if it holds them too.
pub fn arm_states(episode: &dataset::Episode) -> Option<Vec<SceneState>> {
    let (state, joints) = (episode.matrix(STATE)?, episode.matrix(JOINTS).filter(|it| it.width == 7)?);
    let scene = episode.matrix(SCENE).unwrap_or_default();
    let frame = |at| Some(scene_from(joints.row(at), *state.row(at).get(WIDTH_COLUMN)?, scene.row(at).as_chunks().0));
    (0..episode.frame_count()).map(frame).collect()
}

/// The whole scene at each frame of a stored episode, if it holds that.
pub fn scene_states(episode: &dataset::Episode) -> Option<Vec<SceneState>> {
    arm_states(episode).filter(|states| states.iter().all(|state| !state.bodies.is_empty()))
}

impl Observation {
    /// The scene at this step, where the workcell can see it. It is rounded as a dataset rounds it, so that a picture
    /// drawn from a dataset is the one that was taken.
    pub fn scene_state(&self) -> Option<SceneState> {
        let stored = |Pose { translation, rotation }: Pose| {
            [translation.x, translation.y, translation.z, rotation.i, rotation.j, rotation.k, rotation.w]
                .map(|it| it as f32)
        };
        let bodies = Vec::from_iter(self.objects.as_ref()?.iter().map(|object| stored(object.pose)));
        Some(scene_from(self.robot.joints.cast().as_slice(), self.robot.gripper_width as f32, &bodies))
    }
}
