//! The features of a dataset: their columns, and their values at a frame. Collection and
//! evaluation both take them from here.

use std::collections::BTreeMap;

use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use serde_json::{Value, json};
use showhow_dataset::pose_columns::{self, Label, POSITION, ROTATION, SHIFT};
use showhow_dataset::{
    ACTION, ActionMeaning, Description, ENVIRONMENT_STATE, Episode, FORMAT_VERSION, Feature,
    Matrix, Provenance, STATE, Sidecar,
};
use showhow_robot::{Command, Delta, Joints, Motion, Pose, pose};
use showhow_scenarios::{JointKind, Scenario, SceneState};

use crate::observation::{Frame, Observation, Sensors, Trajectory};

/// The feature that holds the measured joint angles.
pub const JOINTS: &str = "joint_positions";
/// The feature that holds the wrist sensor's wrench, in recordings made with one.
pub const WRIST_WRENCH: &str = "wrist_wrench";
/// The feature that holds the arm's estimate of the wrench that the tool exerts.
pub const WRENCH_ESTIMATE: &str = "wrench_estimate";
/// The feature that counts the stages of the task that have been reached.
pub const STAGE: &str = "stage";
/// The feature that holds every body's position and quaternion.
pub const SCENE: &str = "scene_state";
const MEASURED_TIME: &str = "measured_time";
const PICTURE_AGE: &str = "picture_age";
const REQUESTED_ACTION: &str = "requested_action";

/// The column of the state that holds the fingers' opening.
const WIDTH_COLUMN: usize = 9;
const QUATERNION: [Label; 4] = [("qx", "1"), ("qy", "1"), ("qz", "1"), ("qw", "1")];
const WRENCH: [Label; 6] =
    [("fx", "N"), ("fy", "N"), ("fz", "N"), ("tx", "Nm"), ("ty", "Nm"), ("tz", "Nm")];

/// One number of a feature.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its name, such as `cube.x`.
    pub name: String,
    /// Its SI unit, or `1`.
    pub unit: &'static str,
}

fn plain(labels: &[Label]) -> Vec<Column> {
    labels.iter().map(|&(name, unit)| Column { name: name.into(), unit }).collect()
}

fn of_body(body: &str, labels: &[Label]) -> Vec<Column> {
    labels.iter().map(|&(name, unit)| Column { name: format!("{body}.{name}"), unit }).collect()
}

/// Declares the columns of an observed feature. It gives `None` if there is no such feature, or
/// these sensors cannot supply it. [`values`] gives the numbers in the same order.
pub fn columns(feature: &str, scenario: &Scenario, sensors: &Sensors) -> Option<Vec<Column>> {
    let observed_body = |name: &String| {
        let joint = scenario.bodies[scenario.body_index(name)].joint.as_ref();
        let unit = joint.map(|joint| if joint.kind == JointKind::Slide { "m" } else { "rad" });
        let mut labels = [&POSITION[..], &ROTATION, &SHIFT].concat();
        labels.extend(unit.map(|unit| ("joint", unit)));
        of_body(name, &labels)
    };
    let columns: Vec<Column> = match feature {
        STATE => plain(&pose_columns::state()),
        ENVIRONMENT_STATE if sensors.object_poses => {
            scenario.observe.iter().flat_map(observed_body).collect()
        }
        SCENE if sensors.object_poses => {
            let labels = [&POSITION[..], &QUATERNION].concat();
            scenario.bodies.iter().flat_map(|body| of_body(&body.name, &labels)).collect()
        }
        JOINTS => (1..=7).map(|joint| Column { name: format!("q{joint}"), unit: "rad" }).collect(),
        WRIST_WRENCH if sensors.wrist_wrench => plain(&WRENCH),
        WRENCH_ESTIMATE => plain(&WRENCH),
        MEASURED_TIME => plain(&[("time", "s")]),
        PICTURE_AGE => {
            let cameras = sensors.live_cameras.iter();
            cameras.map(|camera| Column { name: camera.clone(), unit: "s" }).collect()
        }
        STAGE => plain(&[("stages_reached", "1")]),
        _ => return None,
    };
    (!columns.is_empty()).then_some(columns)
}

/// Gives the numbers of an observed feature, if the observation holds them.
pub fn values(feature: &str, scenario: &Scenario, observation: &Observation) -> Option<Vec<f32>> {
    let robot = &observation.robot;
    let mut values = Vec::new();
    let mut add = |numbers: &[f64]| values.extend(numbers.iter().map(|&number| number as f32));
    match feature {
        STATE => {
            add(&pose::to_position_and_6d(&robot.pose));
            add(&[robot.gripper_width, observation.gripper.value()]);
        }
        ENVIRONMENT_STATE => {
            for index in scenario.observe.iter().map(|name| scenario.body_index(name)) {
                let object = &observation.objects.as_ref()?[index];
                add(&pose::to_position_and_6d(&object.pose));
                add((object.pose.translation.vector - robot.pose.translation.vector).as_slice());
                if scenario.bodies[index].joint.is_some() {
                    add(&[object.joint]);
                }
            }
        }
        SCENE => {
            for object in observation.objects.as_ref()? {
                add(object.pose.translation.vector.as_slice());
                add(object.pose.rotation.coords.as_slice());
            }
        }
        JOINTS => add(robot.joints.as_slice()),
        WRIST_WRENCH => add(robot.wrist_wrench?.as_slice()),
        WRENCH_ESTIMATE => add(robot.wrench.as_slice()),
        MEASURED_TIME => add(&[robot.time]),
        PICTURE_AGE => observation.pictures.iter().for_each(|picture| add(&[picture.age])),
        STAGE => add(&[observation.progress.stages as f64]),
        _ => return None,
    }
    (!values.is_empty()).then_some(values)
}

/// Gives the stored form of a command's motion: from the measured pose to the target, or zero when
/// guiding.
pub fn action_delta(command: &Command, measured: &Pose) -> Delta {
    match &command.motion {
        Motion::Target(target) => pose::difference(target, measured),
        Motion::Guide => Delta::zeros(),
    }
}

/// Lists the observed features that are stored where the rig supplies them. Only recordings keep
/// the wrist sensor, so that any two datasets of a scenario mix.
fn stored_features(is_guided: bool) -> impl Iterator<Item = &'static str> {
    [STATE, ENVIRONMENT_STATE, JOINTS, WRENCH_ESTIMATE, MEASURED_TIME, PICTURE_AGE, STAGE, SCENE]
        .into_iter()
        .chain(is_guided.then_some(WRIST_WRENCH))
}

/// Describes a dataset from a rig with these sensors, made with the settings `origin`.
pub(crate) fn describe(
    scenario: &Scenario,
    sensors: &Sensors,
    action: ActionMeaning,
    robot_type: &str,
    origin: Value,
) -> Description {
    let observed = stored_features(action == ActionMeaning::Guided)
        .filter_map(|feature| Some((feature, columns(feature, scenario, sensors)?)));
    let actions = [ACTION, REQUESTED_ACTION].map(|it| (it, plain(&pose_columns::action())));

    let mut features = BTreeMap::new();
    let mut units = BTreeMap::new();
    for (feature, columns) in observed.chain(actions) {
        let names = Vec::from_iter(columns.iter().map(|column| column.name.clone()));
        features.insert(feature.into(), Feature::vector(&names));
        units.insert(feature.into(), columns.iter().map(|column| column.unit.into()).collect());
    }
    let sidecar = Sidecar {
        format_version: FORMAT_VERSION,
        action,
        frame: Some("base".into()),
        units,
        scenario: json!(scenario),
        pauses_cut: false,
        origin,
    };
    Description {
        fps: scenario.rate_hz.into(),
        robot_type: Some(robot_type.into()),
        features,
        sidecar: Some(sidecar),
    }
}

/// Brings a trajectory into its stored form.
///
/// # Panics
/// If it has no frames.
pub fn to_stored(
    scenario: &Scenario,
    trajectory: &Trajectory,
    provenance: Option<Provenance>,
) -> Episode {
    let mut matrices = BTreeMap::<_, Matrix>::new();
    let mut append = |feature, row: Vec<f32>| {
        let matrix = matrices.entry(feature).or_default();
        matrix.width = row.len();
        matrix.values.extend(row);
    };
    let start = trajectory.frames[0].observation.robot.time;
    for Frame { observation, requested, applied } in &trajectory.frames {
        // A real arm's clock counts from its power-up, which 32 bits cannot hold to a millisecond.
        let mut observation = observation.clone();
        observation.robot.time -= start;

        for feature in stored_features(applied.motion == Motion::Guide) {
            if let Some(row) = values(feature, scenario, &observation) {
                append(feature, row);
            }
        }
        for (feature, command) in [(ACTION, applied), (REQUESTED_ACTION, requested)] {
            let action =
                action_delta(command, &observation.robot.pose).push(command.gripper.value());
            append(feature, action.cast().as_slice().into());
        }
    }
    let matrices = matrices.into_iter().map(|(name, matrix)| (name.into(), matrix));
    Episode::new(&scenario.instruction, matrices, provenance)
}

/// Builds a scene from its stored numbers.
fn scene_from(joints: &[f32], gripper_width: f32, bodies: &[[f32; 7]]) -> SceneState {
    let body = |&[x, y, z, i, j, k, w]: &[f32; 7]| {
        Pose::from_parts(
            Vector3::new(x, y, z).cast().into(),
            UnitQuaternion::new_normalize(Quaternion::new(w, i, j, k).cast()),
        )
    };
    let joints = Joints::from_iterator(joints.iter().map(|&angle| angle.into()));
    SceneState {
        joints,
        gripper_width: gripper_width.into(),
        bodies: bodies.iter().map(body).collect(),
    }
}

/// Reads the arm at each frame of a stored episode, with the bodies if it holds them too.
pub fn arm_states(episode: &Episode) -> Option<Vec<SceneState>> {
    let states = episode.matrix(STATE)?;
    let joints = episode.matrix(JOINTS).filter(|joints| joints.width == 7)?;
    let scenes = episode.matrix(SCENE).unwrap_or_default();
    let at_frame = |frame| {
        let gripper_width = *states.row(frame).get(WIDTH_COLUMN)?;
        let (bodies, _) = scenes.row(frame).as_chunks();
        Some(scene_from(joints.row(frame), gripper_width, bodies))
    };
    (0..episode.frame_count()).map(at_frame).collect()
}

/// Reads the whole scene at each frame of a stored episode, if it holds that.
pub fn scene_states(episode: &Episode) -> Option<Vec<SceneState>> {
    arm_states(episode).filter(|states| states.iter().all(|state| !state.bodies.is_empty()))
}

impl Observation {
    /// Gives the scene at this step, where the workcell can see it. It is rounded as a dataset
    /// rounds it, so that a picture drawn from a dataset is the one that was taken.
    pub fn scene_state(&self) -> Option<SceneState> {
        let stored = |Pose { translation, rotation }: Pose| {
            [
                translation.x,
                translation.y,
                translation.z,
                rotation.i,
                rotation.j,
                rotation.k,
                rotation.w,
            ]
            .map(|it| it as f32)
        };
        let bodies =
            Vec::from_iter(self.objects.as_ref()?.iter().map(|object| stored(object.pose)));
        Some(scene_from(
            self.robot.joints.cast().as_slice(),
            self.robot.gripper_width as f32,
            &bodies,
        ))
    }
}
