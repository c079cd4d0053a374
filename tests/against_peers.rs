//! Checks against LeRobot, MuJoCo and SciPy, which `.ci/run` installs. Without them these tests
//! fail.

mod common;
mod python;

use common::Lab;
use python::python;
use safetensors::SafeTensors;
use serde_json::{Value, json};
use showhow::analysis::Estimate;
use showhow::analysis::statistics::{Scatter, p_value, rank_correlation};
use showhow::base::{Described, Seed};
use showhow::dataset::{ACTION, Dataset, RotationForm};
use showhow::policy::networks::{CameraShape, Network, Observed};
use showhow::policy::{Backbone, Denoiser, Device, TrainOptions};
use showhow::robot::{ArmModel, Joints};
use showhow::scenarios::Scenario;
use showhow::sim::Simulator;
use showhow::teach::trial_states;

#[test]
#[ignore = "needs LeRobot"]
fn lerobot_reads_back_the_same_numbers() {
    let lab = Lab::new();
    lab.run("collect open-drawer --modality kinesthetic --episodes 2 --out guided");
    lab.run("collect open-drawer --modality vr --episodes 2 --out vr");
    lab.run("mix guided:1 vr:2 --out mixed");
    for name in ["guided", "mixed"] {
        let theirs = python(&lab, "read_dataset.py", &[name]);
        let dataset = Dataset::open(&lab.path(name)).unwrap();
        assert_eq!(
            (&theirs["episodes"], &theirs["fps"]),
            (&dataset.episode_count().into(), &20.into())
        );
        let mut index = 0;
        let mut sum = 0.0;
        for (number, episode) in dataset.episodes(|_| true).map(Result::unwrap).enumerate() {
            let matrices: Vec<_> = dataset
                .description()
                .features
                .keys()
                .map(|feature| (feature, episode.matrix(feature).unwrap()))
                .collect();
            for frame in 0..episode.frame_count() {
                let read = &theirs["frames"][index];
                matrices.iter().for_each(|(feature, matrix)| {
                    assert_eq!(read[feature], json!(matrix.row(frame)), "{feature}")
                });
                assert_eq!(
                    [&read["index"][0], &read["episode_index"][0], &read["frame_index"][0]],
                    [index, number, frame]
                );
                assert_eq!(
                    (&read["task"], &read["timestamp"][0]),
                    (&json!("Open the drawer by its knob."), &json!((frame as f64 / 20.0) as f32))
                );
                index += 1;
            }
            sum += episode
                .matrix(ACTION)
                .unwrap()
                .rows()
                .map(|action| f64::from(action[2]))
                .sum::<f64>();
            assert!(
                number != 1
                    || theirs["second_episode"]
                        == json!({"length": episode.frame_count(), "padding": [false, true]})
            );
        }
        assert_eq!(theirs["frames"].as_array().unwrap().len(), index);
        assert!((theirs["action_mean"][2].as_f64().unwrap() - sum / index as f64).abs() < 1e-9);
    }
}

#[test]
#[ignore = "needs LeRobot"]
fn lerobots_video_datasets_are_measured_without_their_videos_and_curated_with_them_in_step() {
    let lab = Lab::new();
    python(&lab, "foreign_dataset.py", &["write"]);
    for version in ["v3.0", "v2.1"] {
        lab.run(&format!("curate {version} --drop 1 --trim --out curated-{version}"));
    }
    lab.run("mix curated-v3.0:1 curated-v2.1:1 --out mixed");
    let greys = Vec::from_iter((2..12).chain(28..36).map(|frame| 20 + 6 * frame));
    for read in python(&lab, "foreign_dataset.py", &["curated-v3.0", "curated-v2.1", "mixed"])
        .as_array()
        .unwrap()
    {
        assert_eq!((&read["greys"], &read["tasks"]), (&json!(greys), &json!(["task 0", "task 2"])));
        // Neighbouring frames differ by 6.
        assert!(
            read["worst"].as_f64().unwrap() < 3.0
                && (read["mean"].as_f64().unwrap() - 125.0).abs() < 3.0,
            "{read}"
        );
    }

    for version in ["v3.0", "v2.1"] {
        std::fs::remove_dir_all(lab.path(version).join("videos")).unwrap();
    }
    let mut metrics = lab.run("metrics v3.0 v2.1");
    metrics["datasets"][1]["name"] = "v3.0".into();
    assert!(
        metrics["datasets"][0] == metrics["datasets"][1]
            && metrics["datasets"][0]["episodes"][2]["idle_share"] == 4.0 / 12.0
    );
    assert!(lab.refusal("convert v2.1 --out new").contains("episode_000000.mp4"));
    assert!(!lab.path("new").exists() && !lab.path("new.showhow-scratch").exists());
}

#[test]
#[ignore = "needs SciPy"]
fn statistics_and_rotation_forms_match_scipy() {
    let theirs = python(&Lab::new(), "with_scipy.py", &[]);
    let numbers = |value: &Value| serde_json::from_value::<Vec<f64>>(value.clone()).unwrap();
    for sample in theirs["samples"].as_array().unwrap() {
        let a = numbers(&sample["a"]);
        let b = numbers(&sample["b"]);
        let differences = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a - b));
        let scatter = Scatter::pooled([&a[..], &b[..2]]);
        let ours = [
            &[p_value(&differences).unwrap()][..],
            &Estimate::of_mean(&differences).interval.unwrap(),
            &[scatter.p_value(&a, &b[..2])],
            &scatter.difference(&a, &b[..2]).interval.unwrap(),
            &[rank_correlation(&a, &b).unwrap()],
        ];
        let expected = [
            numbers(&sample["paired"]),
            numbers(&sample["pooled"]),
            vec![sample["spearman"].as_f64().unwrap()],
        ];
        assert!(
            ours.concat().iter().zip(expected.concat()).all(|(a, b)| (a - b).abs() < 1e-9),
            "{ours:?} {expected:?}"
        );
    }
    assert_eq!(
        theirs["rotations"].as_object().unwrap().len(),
        <RotationForm as strum::VariantNames>::VARIANTS.len()
    );
    for (form, values) in theirs["rotations"].as_object().unwrap() {
        let read = form.parse::<RotationForm>().unwrap().read(&numbers(values)).unwrap();
        assert!(
            (read.scaled_axis() - nalgebra::Vector3::new(0.9, -1.7, 0.6)).norm() < 1e-6,
            "{form}"
        );
    }
}

/// The largest difference from MuJoCo in any joint during one second of free motion without
/// friction, rad.
fn distance_from_mujoco(physics_hz: u32) -> f64 {
    let mut model = ArmModel::panda();
    let mut scenario = Scenario::load("push-sanitizer").unwrap();
    model.joints.iter_mut().for_each(|joint| joint.friction = 0.0);
    scenario.physics_hz = physics_hz;
    let start = scenario.arm.home;
    let period = scenario.setup().control_period;
    let amplitudes = Joints::from([3.0, -3.0, 2.0, 2.0, 0.8, 0.8, 0.8]);
    let torque = |step: u32| {
        Joints::from_fn(|joint, _| {
            amplitudes[joint] * (f64::from(step) * period * (3.0 + joint as f64)).cos()
        })
    };
    let torques: Vec<Joints> = (0..physics_hz).map(torque).collect();

    let lab = Lab::new();
    std::fs::write(
        lab.path("job.json"),
        json!({"model": model, "start": start, "period": period, "torques": torques}).to_string(),
    )
    .unwrap();
    let theirs: Vec<Joints> =
        serde_json::from_value(python(&lab, "free_motion.py", &["job.json"])).unwrap();
    let mut world =
        Simulator::new(scenario).unwrap().with_model(model).world(&trial_states(Seed(0), 1)[0]);
    let mut error = 0.0f64;
    let mut travel = Joints::zeros();
    for (torques, theirs) in torques.iter().zip(&theirs) {
        world.step(torques);
        error = error.max((world.joints() - theirs).amax());
        travel = travel.sup(&(theirs - start).abs());
    }
    println!("{physics_hz} Hz: {error:e} rad, while the joints moved by {:.2?}", travel.as_slice());
    assert!(
        theirs.len() == torques.len() && travel.min() > 0.05 && world.joints().norm().is_finite()
    );
    error
}

#[test]
#[ignore = "needs MuJoCo"]
fn without_friction_free_motion_is_within_1e_4_rad_of_mujocos() {
    let errors = [400, 1000, 4000].map(distance_from_mujoco);
    // What is left comes from the two integrators, so it shrinks with the step.
    assert!(errors[0] < 1e-4 && errors[1] < errors[0] / 2.0 && errors[2] < errors[1] / 3.0);
}

fn numbers(file: &SafeTensors, name: &str) -> Vec<f32> {
    file.tensor(name)
        .unwrap()
        .data()
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f32::from_le_bytes(bytes))
        .collect()
}

/// The largest difference, as a share of the reference's largest value or of `floor`.
fn error(ours: &[f32], theirs: &[f32], floor: f32) -> f32 {
    assert!(ours.len() == theirs.len() && ours.iter().all(|value| value.is_finite()));
    ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
        / theirs.iter().map(|value| value.abs()).fold(floor, f32::max)
}

fn assert_matches_lerobot(cameras: usize) {
    let lab = Lab::new();
    let parameters = python(&lab, "networks.py", &["peer.safetensors", &cameras.to_string()]);
    let bytes = std::fs::read(lab.path("peer.safetensors")).unwrap();
    let peer = SafeTensors::deserialize(&bytes).unwrap();
    let settings = TrainOptions {
        denoiser: Denoiser::Unet,
        encoder: Backbone::Resnet18,
        picture_steps: 2,
        ..TrainOptions::default()
    };
    let network = Network::new(
        &settings,
        if cameras == 0 { 24 } else { 11 },
        7,
        CameraShape { count: cameras, size: [96, 96] },
    );
    assert_eq!(parameters, network.layout.parameter_count());

    let weights = network.layout.decode(&peer, "weights.", &Device::Cpu.open().unwrap()).unwrap();
    let observed = Observed {
        states: numbers(&peer, "states"),
        pictures: (0..cameras).map(|at| numbers(&peer, &format!("pictures.{at}"))).collect(),
    };
    let features =
        error(&network.features(&weights, observed.clone()), &numbers(&peer, "condition"), 0.0);
    let fit = network.fit(
        &weights,
        observed,
        numbers(&peer, "noisy"),
        &[0, 37, 99],
        numbers(&peer, "targets"),
        3,
    );
    let output = error(&fit.output, &numbers(&peer, "output"), 0.0);
    let bytes = network.layout.encode(&[("gradients.", &fit.gradients)]);
    let ours = SafeTensors::deserialize(&bytes).unwrap();
    // A gradient that is zero but for rounding, such as that of a bias under a softmax, has no
    // scale of its own.
    let gradients = ours
        .names()
        .into_iter()
        .map(|name| error(&numbers(&ours, name), &numbers(&peer, name), 1e-3))
        .fold(0.0, f32::max);
    println!(
        "{cameras} cameras: features {features:e}, output {output:e}, gradients {gradients:e}"
    );
    assert!(features < 1e-4 && output < 1e-4 && gradients < 1e-4);
}

#[test]
#[ignore = "needs LeRobot"]
fn the_unet_gives_lerobots_outputs_and_gradients() {
    assert_matches_lerobot(0);
}

#[test]
#[ignore = "needs LeRobot"]
fn the_resnet_encoder_gives_lerobots_outputs_and_gradients() {
    assert_matches_lerobot(2);
}
