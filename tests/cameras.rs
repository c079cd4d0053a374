//! Pictures in datasets, and policies that learn from them.

mod common;
mod python;

use std::fs;

use common::Lab;
use python::python;
use serde_json::json;
use showhow::base::Seed;
use showhow::dataset::{ACTION, Dataset, Image, join};
use showhow::policy::{Device, TrainedPolicy};
use showhow::teach::{Blindfolded, ObservationWindow, Policy};

const WRIST: &str = "observation.images.wrist";
const EXTERNAL: &str = "observation.images.external";

fn pictures_in(dataset: &Dataset, feature: &str) -> Vec<Image> {
    let size = dataset.description().features[feature].picture_size().unwrap();
    dataset
        .episodes(|_| true)
        .flat_map(|episode| dataset.pictures(&episode.unwrap(), feature, size).unwrap())
        .collect()
}

fn bytes(pictures: &[Image]) -> Vec<u8> {
    pictures.iter().flat_map(|picture| picture.pixels.as_flattened()).copied().collect()
}

impl Lab {
    fn dataset(&self, name: &str) -> Dataset {
        Dataset::open(&self.path(name)).unwrap()
    }

    fn pictures(&self, name: &str, feature: &str) -> Vec<Image> {
        pictures_in(&self.dataset(name), feature)
    }

    fn numbers(&self, name: &str, feature: &str) -> Vec<Vec<f32>> {
        let dataset = self.dataset(name);
        let matrices = Vec::from_iter(
            dataset.episodes(|it| it == feature).map(|it| it.unwrap().matrix(feature).unwrap()),
        );
        matrices.iter().flat_map(|matrix| matrix.rows().map(<[f32]>::to_vec)).collect()
    }
}

#[test]
fn pictures_drawn_later_are_those_taken_during_the_replay() {
    let lab = Lab::new();
    let collect = "collect open-drawer --modality kinesthetic --episodes";
    lab.run(&format!("{collect} 2 --out plain"));
    for episodes in [1, 2] {
        lab.run(&format!("{collect} {episodes} --out filmed --cameras --picture-size 48x40"));
    }
    lab.run("render plain --out large");
    lab.run("render large --out later --picture-size 48x40");
    assert_eq!(
        lab.dataset("large").description().cameras(),
        [EXTERNAL, WRIST].map(|it| (it.to_owned(), [96, 96]))
    );
    assert!(lab.dataset("filmed/recordings").description().cameras().is_empty());
    assert_eq!(lab.numbers("plain", ACTION), lab.numbers("filmed", ACTION));
    for feature in [EXTERNAL, WRIST] {
        assert!(lab.pictures("filmed", feature) == lab.pictures("later", feature), "{feature}");
    }
    let stats = |name: &str| fs::read(lab.path(name).join("meta/stats.json")).unwrap();
    assert!(stats("filmed") == stats("later"));

    // The hand closes in on the red knob, which ends up in the middle of its camera.
    let wrist = lab.pictures("filmed", WRIST);
    let knob = |picture: &Image| {
        let is_red = |[red, green, _]: [u8; 3]| red > 60 && red / 3 > green / 2 + 5 && green < 70;
        Vec::from_iter(
            (0..picture.pixels.len()).filter(|&at| is_red(picture.pixels[at])).map(|at| at % 48),
        )
    };
    let first = knob(&wrist[0]);
    let last = knob(&wrist[wrist.len() - 1]);
    assert!(
        last.len() > 3 * first.len().max(5) && last.iter().all(|column| (18..30).contains(column)),
        "{last:?}"
    );
}

#[test]
fn a_camera_policy_has_no_object_poses_and_the_same_weights_on_any_threads() {
    let lab = Lab::new();
    lab.run(
        "collect push-sanitizer --modality vr --episodes 2 --out data --cameras --picture-size 40",
    );
    let train = |out: &str, more: &str| {
        let trained =
            lab.run(&format!("train data --out {out} --steps 4 --batch 6 --held-out 0.5 {more}"));
        (trained["inputs"].clone(), fs::read(lab.path(out).join("weights.safetensors")).unwrap())
    };
    let (inputs, weights) = train("one", "--inputs cameras --threads 1");
    assert_eq!(inputs, json!(["observation.state", EXTERNAL, WRIST]));
    assert!(train("two", "--inputs cameras --threads 2").1 == weights);
    assert_eq!(
        train("state", "--threads 2").0,
        json!(["observation.state", "observation.environment_state"])
    );
    let resnet =
        "--inputs cameras --encoder resnet18 --cameras wrist --picture-steps 2 --picture-size 32";
    assert_eq!(train("resnet", resnet).0, json!(["observation.state", WRIST]));
    for policy in ["one", "resnet"] {
        assert_eq!(
            lab.run(&format!("eval {policy} push-sanitizer --trials 2 --time-limit 1"))["trials"],
            2
        );
    }

    lab.run("collect push-sanitizer --modality vr --episodes 1 --out plain");
    for (line, cause) in [
        ("train plain --out new --inputs cameras", "showhow render"),
        ("train data plain --out new --inputs cameras", "`observation.images.external` is missing"),
        ("train data --out new --inputs cameras --cameras top", "choose from `external`, `wrist`"),
        ("train data --out new --inputs cameras --picture-steps 3", "`picture_steps` is 3"),
        ("eval state push-sanitizer --blank-cameras", "--inputs cameras"),
        (
            "collect open-drawer --modality vr --episodes 1 --out new --picture-size 64",
            "need --cameras",
        ),
        (
            "collect open-drawer --modality mouse --operator simulated --episodes 1 --out new",
            "only a person",
        ),
        (
            "collect open-drawer --modality kinesthetic --operator human --episodes 1 --out new",
            "`mouse` or `keyboard`",
        ),
    ] {
        let message = lab.refusal(line);
        assert!(message.contains(cause) && !lab.path("new").exists(), "{line}: {message}");
    }
    let mut without_ffmpeg = lab.command("render data --out new --picture-format video");
    let message =
        String::from_utf8(without_ffmpeg.env("PATH", "").output().unwrap().stderr).unwrap();
    assert!(
        message.contains("apt install ffmpeg") && !lab.path("new.showhow-scratch").exists(),
        "{message}"
    );
}

#[test]
fn a_study_sets_a_camera_policy_beside_a_state_policy_on_the_same_demonstrations() {
    let lab = Lab::new();
    let study = r#"
        name = "both"
        scenarios = ["push-sanitizer"]
        trials = 2
        probes = 0
        policy = { steps = 3, batch = 4, widths = [16], picture_size = [32, 32] }
        grid = { modality = ["vr"], episodes = [1], policy = [{ inputs = "state" }, { inputs = "cameras" }] }
    "#;
    fs::write(lab.path("both.toml"), study).unwrap();
    let cells = &lab.run("study both.toml")["cells"];
    let within = |path: &serde_json::Value| format!("showhow-study/{}", path.as_str().unwrap());
    let [state, cameras] = [0, 1].map(|at| within(&cells[at]["datasets"][0][0]));
    assert_eq!(lab.numbers(&state, ACTION), lab.numbers(&cameras, ACTION));
    let policy =
        TrainedPolicy::load(&lab.path(&within(&cells[1]["checkpoint"])), Device::Cpu).unwrap();
    assert_eq!(policy.spec().cameras, [EXTERNAL, WRIST].map(|it| (it.to_owned(), [32, 32])));
}

#[test]
#[ignore = "needs LeRobot and ffmpeg"]
fn lerobot_gets_the_same_frames_from_our_images_and_videos_also_after_mixing_and_curating() {
    let lab = Lab::new();
    lab.run(
        "collect open-drawer --modality spacemouse --episodes 3 --out image --cameras \
             --picture-size 45x33",
    );
    lab.run(
        "collect open-drawer --modality spacemouse --episodes 3 --out video --cameras \
             --picture-size 45x33 --picture-format video",
    );
    lab.run("curate video --drop 0 --trim --out trimmed");
    lab.run("mix trimmed:1 video:1 --out mixed");
    let mut gaps = lab.dataset("trimmed");
    gaps.keep_frames(1, &[3, 4, 30, 31, 32, 70]);
    join(&[gaps], json!({}), &lab.path("gaps"), || Ok::<_, showhow::dataset::DatasetError>(()))
        .unwrap();

    // The time and the scene tell which of the collected frames each one is.
    let keys = |name| {
        Vec::from_iter(
            lab.numbers(name, "measured_time").into_iter().zip(lab.numbers(name, "scene_state")),
        )
    };
    let names = ["image", "video", "trimmed", "mixed", "gaps"];
    let collected = keys("image");
    let means = python(&lab, "pictures.py", &[&["dump"], &names[..]].concat());
    for feature in [EXTERNAL, WRIST] {
        let taken = lab.pictures("image", feature);
        for name in names {
            let original =
                |key| taken[collected.iter().position(|other| other == key).unwrap()].clone();
            let expected = Vec::from_iter(keys(name).iter().map(original));
            assert!(lab.pictures(name, feature) == expected, "{name} {feature}");
            assert!(
                fs::read(lab.path(&format!("{name}.{feature}"))).unwrap() == bytes(&expected),
                "{name} {feature}"
            );
        }
        let red = bytes(&taken).iter().step_by(3).map(|&it| f64::from(it) / 255.0).sum::<f64>()
            / (taken.len() * 45 * 33) as f64;
        assert!((means[1][feature][0].as_f64().unwrap() - red).abs() < 0.005);
    }

    let file = lab.path("video/videos").join(WRIST).join("chunk-000/file-001.mp4");
    let whole = fs::read(&file).unwrap();
    for damaged in [&whole[..whole.len() / 2], b"ffconcat version 1.0\nfile file-000.mp4\n"] {
        fs::write(&file, damaged).unwrap();
        assert!(
            lab.refusal("train video --out new --inputs cameras")
                .contains("file-001.mp4: truncated or damaged")
        );
    }
}

#[test]
#[ignore = "needs LeRobot and ffmpeg"]
fn policies_learn_from_lerobots_images_and_videos_and_fail_without_them() {
    let lab = Lab::new();
    let top = "observation.images.top";
    python(&lab, "pictures.py", &["write", "image", "video"]);
    python(&lab, "pictures.py", &["dump", "image", "video"]);
    // Two decoders of a lossy video differ in how they spread its colours over the pixels.
    for (kind, tolerance) in [("image", 0.0), ("video", 2.0)] {
        let ours = lab.pictures(kind, top);
        let theirs = fs::read(lab.path(&format!("{kind}.{top}"))).unwrap();
        assert_eq!((ours.len(), bytes(&ours).len()), (205, theirs.len()));
        for (picture, theirs) in ours.iter().zip(theirs.chunks(48 * 64 * 3)) {
            let differences = picture
                .pixels
                .as_flattened()
                .iter()
                .zip(theirs)
                .map(|(a, b)| f64::from(a.abs_diff(*b)));
            assert!(differences.sum::<f64>() / theirs.len() as f64 <= tolerance, "{kind}");
        }

        let settings =
            "--steps 500 --batch 32 --widths 64 --horizon 1 --action-steps 1 --crop 1 --held-out 0";
        lab.run(&format!("train {kind}:4 --out {kind}-policy {settings}"));
        let policy =
            TrainedPolicy::load(&lab.path(&format!("{kind}-policy")), Device::Cpu).unwrap();
        let query = |at: usize| ObservationWindow {
            step: 0,
            inputs: vec![0.0; 4],
            pictures: vec![vec![ours[at].clone()]],
            seed: Seed(0).at(at),
        };
        let queries = Vec::from_iter((164..205).map(query));
        let places = lab.numbers(kind, ACTION);
        let pixels_off = |policy: &dyn Policy| {
            let chunks = policy.predict(&queries).unwrap();
            let pairs = chunks
                .iter()
                .zip(&places[164..])
                .flat_map(|(chunk, place)| chunk.actions.values.iter().zip(place));
            pairs.map(|(given, shown)| (given - shown).abs()).sum::<f32>() / 82.0
        };
        let seeing = pixels_off(&policy);
        let blind = pixels_off(&Blindfolded(&policy));
        assert!(seeing < 2.0 && blind > 6.0, "{kind}: {seeing} and {blind} pixels off");
    }
}
