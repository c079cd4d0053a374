//! The verbs, end to end.

mod common;
mod files;

use std::fs;
use std::path::Path;
use std::process::Child;
use std::time::Duration;

use common::{Lab, json_of};
use showhow::base::Described;
use showhow::dataset::{ACTION, Dataset};
use showhow::scenarios::Scenario;

const SMALL_STUDY: &str = r#"
name = "<script>alert(1)</script>"
scenarios = ["open-drawer"]
trials = 4
replicates = 2
probes = 1
policy = { steps = 600, widths = [64], batch = 63 }
condition = [
  { name = "<b>vr", data = [{ modality = "vr", episodes = 3 }] },
  { name = "mix", data = [{ modality = "kinesthetic", episodes = 2 }, { modality = "vr", seconds = 15 }], curation = { by = "sparc", keep = 3, trim = "ends" } },
]
"#;

/// Waits until `is_ready`, or until the child has ended.
fn wait_for(child: &mut Child, is_ready: impl Fn() -> bool) {
    while !is_ready() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
}

#[test]
fn a_study_gives_the_same_files_on_one_thread_and_on_two_with_kills_in_between() {
    let lab = Lab::new();
    fs::write(lab.path("study.toml"), SMALL_STUDY).unwrap();
    let result = lab.run("study study.toml --out whole --threads 1");
    let [first, mixed] = [2, 3].map(|at| &result["cells"][at]);
    assert!(
        mixed["condition"] == "mix"
            && mixed["data"]["episodes"] == 4
            && mixed["seed"] != first["seed"]
    );
    assert!(
        mixed["probes"].as_array().unwrap().len() == 5
            && mixed["quality"]["action-divergence"].is_object()
    );
    let page = fs::read_to_string(result["report"].as_str().unwrap()).unwrap();
    assert!(
        page.contains("&lt;script&gt;")
            && page.contains("&lt;b&gt;vr")
            && !page.contains("<script")
            && !page.contains("src=\"http")
    );

    for kind in ["collect", "data", "train", "eval", "metrics"] {
        let mut child = lab.command("study study.toml --out pieces --threads 2").spawn().unwrap();
        let is_of_kind = |entry: std::io::Result<fs::DirEntry>| {
            entry.unwrap().file_name().to_string_lossy().starts_with(kind)
        };
        wait_for(&mut child, || {
            fs::read_dir(lab.path("pieces/cells")).is_ok_and(|mut cells| cells.any(is_of_kind))
        });
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success(), "it ended before the kill at {kind}");
    }
    lab.run("study study.toml --out pieces --threads 2");
    lab.assert_same_files("whole", "pieces");

    // A finished cell is not computed again.
    let first_episode = lab
        .path("whole")
        .join(result["cells"][0]["datasets"][0][0].as_str().unwrap())
        .join("data/chunk-000/file-000.parquet");
    let weights = lab
        .path("whole")
        .join(result["cells"][0]["checkpoint"].as_str().unwrap())
        .join("training.safetensors");
    let written =
        || [&first_episode, &weights].map(|path| fs::metadata(path).unwrap().modified().unwrap());
    let before = written();
    let again = lab.run("study study.toml --out whole");
    assert!(again["cells"] == result["cells"] && again["forecast"]["finished"] == 4);
    assert_eq!(written(), before);
}

#[test]
fn a_collection_killed_again_and_again_keeps_each_finished_episode() {
    let lab = Lab::new();
    let collect =
        |out: &str| format!("collect open-drawer --modality kinesthetic --episodes 10 --out {out}");
    lab.run(&collect("whole"));
    let finished =
        || Dataset::open(&lab.path("pieces")).map_or(0, |dataset| dataset.episode_count());
    for round in 0..8 {
        // Each kill comes a little later into the writing of an episode.
        let before = finished();
        let written = format!(
            "pieces/{}data/chunk-000/file-{before:03}.parquet",
            if round % 2 == 0 { "recordings/" } else { "" }
        );
        let mut child = lab.command(&collect("pieces")).spawn().unwrap();
        wait_for(&mut child, || lab.path(&written).exists());
        std::thread::sleep(Duration::from_micros(700 * round));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(
            Dataset::open(&lab.path("pieces"))
                .unwrap()
                .episodes(|_| true)
                .map(Result::unwrap)
                .count()
                >= before
        );
    }
    assert_eq!(lab.run(&collect("pieces"))["episodes"], 10);
    lab.assert_same_files("whole", "pieces");
}

#[cfg(unix)]
#[test]
fn training_stops_cleanly_on_ctrl_c_and_resumes_to_the_same_weights() {
    let lab = Lab::new();
    lab.run("collect open-drawer --modality vr --episodes 3 --out data");
    let train = |out: &str| {
        format!("train data --denoiser unet --widths 16,32 --batch 16 --steps 1000 --out {out}")
    };
    lab.run(&train("whole"));
    let mut child = lab.command(&train("pieces")).spawn().unwrap();
    wait_for(&mut child, || lab.path("pieces/config.json").exists());
    std::thread::sleep(Duration::from_millis(150));
    assert!(
        std::process::Command::new("kill")
            .args(["-INT", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!((1..1000).contains(&lab.run(&train("pieces"))["resumed_from"].as_u64().unwrap()));
    lab.assert_same_files("whole", "pieces");
}

#[test]
fn a_small_policy_opens_the_drawer_far_more_often_than_a_blind_replay() {
    let lab = Lab::new();
    let study = "name = 'small'\nscenarios = ['open-drawer']\ntrials = 40\npolicy = { steps = \
                 2000 }\n[[condition]]\nname = 'vr'\ndata = [{ modality = 'vr', episodes = 40 }]";
    fs::write(lab.path("study.toml"), study).unwrap();
    let result = lab.run("study study.toml");
    let rate =
        |result: &serde_json::Value| result["in_distribution"]["success_rate"].as_f64().unwrap();
    assert!(
        rate(&result["cells"][0]) >= 0.8 && rate(&result["blind_replay"][0]) <= 0.3,
        "{result:#}"
    );
    let checkpoint = result["cells"][0]["checkpoint"].as_str().unwrap();
    let step = &result["cells"][0]["step"];
    let evaluated =
        lab.run(&format!("eval showhow-study/{checkpoint} open-drawer --trials 40 --step {step}"));
    assert_eq!(evaluated["simulated_seconds"], result["cells"][0]["simulated_seconds"]);

    // A checkpoint leans on no default that a later version may change.
    let config = fs::read(lab.path(&format!("showhow-study/{checkpoint}/config.json"))).unwrap();
    let settings = &serde_json::from_slice::<serde_json::Value>(&config).unwrap()["settings"];
    assert_eq!([&settings["widths"][0], &settings["horizon"], &settings["batch"]], [256, 16, 256]);
}

#[test]
fn recordings_can_be_replayed_again_and_survive_a_replay_that_fails() {
    let lab = Lab::new();
    let collected = lab.run(
        "collect push-sanitizer --modality kinesthetic --episodes 3 --wrist-sensor --out data",
    );
    assert!(
        collected["replay"]["passes"].as_f64().unwrap() >= 2.0
            && collected["hand_work"].as_f64().unwrap() > 0.0
    );
    for (method, episodes) in [("pose", 0), ("iterative", 3), ("force", 3)] {
        let replayed = lab.run(&format!("replay data --method {method} --out {method}"));
        assert_eq!(
            (&replayed["episodes"], &replayed["attempts"]),
            (&episodes.into(), &3.into()),
            "{method}"
        );
    }
    assert_eq!(lab.run("mix data:1 force --out mixed")["episodes"], 4);
    assert!(lab.refusal("train data/recordings --out policy").contains("holds raw recordings"));

    assert!(
        lab.refusal(
            "collect push-sanitizer --modality kinesthetic --episodes 1 --replay pose --out plain"
        )
        .contains("`pose` replay failed")
    );
    assert!(lab.run("replay plain --out rescued")["episodes"].as_u64().unwrap() >= 10);
    assert!(lab.refusal("replay plain --method force --out none").contains("wrist sensor"));
}

#[test]
fn action_noise_is_stored_in_the_actions_and_system_noise_only_moves_the_arm() {
    let lab = Lab::new();
    // The root mean square step between frames, of the measured position and of the target.
    let roughness = |option: &str| {
        lab.run(&format!(
            "collect open-drawer --modality vr --episodes 1 --{option} --out {option}"
        ));
        let episode =
            Dataset::open(&lab.path(option)).unwrap().episodes(|_| true).next().unwrap().unwrap();
        let states = episode.matrix("observation.state").unwrap();
        let actions = episode.matrix(ACTION).unwrap();
        [0.0, 1.0].map(|share| {
            let heights: Vec<f32> = states
                .rows()
                .zip(actions.rows())
                .map(|(state, action)| state[2] + share * action[2])
                .collect();
            (heights.windows(3).map(|it| (it[0] - 2.0 * it[1] + it[2]).powi(2)).sum::<f32>()
                / heights.len() as f32)
                .sqrt()
        })
    };
    let [clean, system, action] =
        ["seed=0", "system-noise=0.004", "action-noise=0.004"].map(roughness);
    assert!(
        system[0] > 1.5 * clean[0] && system[1] < 2.0 * clean[1] && action[1] > 5.0 * clean[1],
        "{clean:?} {system:?} {action:?}"
    );
}

#[test]
fn bad_input_gets_an_error_that_names_the_cause() {
    let lab = Lab::new();
    lab.run("collect open-drawer --modality spacemouse --episodes 2 --out data");
    lab.run("train data --steps 5 --out policy");
    fs::write(lab.path("typo.toml"), Scenario::BUILT_IN[0].1.replace("friction", "fricton"))
        .unwrap();
    for (line, cause) in [
        ("train nowhere --out new", "nowhere: no dataset here"),
        ("train data --steps 6 --out policy", "trained with other settings"),
        ("train data --out data", "holds other files"),
        (
            "train data --horizon 4 --action-steps 8 --out new",
            "`action_steps` is 8, and must be from 1 to 4",
        ),
        (
            "eval policy flip-glass",
            "does not fit the scenario `flip-glass`: its `observation.environment_state` is \
             [drawer.x",
        ),
        ("eval data open-drawer", "no checkpoint here"),
        ("eval policy typo.toml", "unknown field `fricton`"),
        ("collect open-drawer --modality vr --episodes 3 --out data", "made with another modality"),
        (
            "collect open-drawer --modality kinesthetic --replay force --episodes 1 --out new",
            "wrist sensor",
        ),
        ("replay data --out new", "holds no kinesthetic recordings"),
        ("mix data:3 --out new", "has 2 episodes, and 3 were asked for"),
    ] {
        let message = lab.refusal(line);
        assert!(message.contains(cause), "{line}: {message}");
    }
    for (file, line) in [
        ("policy/weights.safetensors", "eval policy open-drawer"),
        ("data/data/chunk-000/file-001.parquet", "train data --out new"),
    ] {
        let bytes = fs::read(lab.path(file)).unwrap();
        fs::write(lab.path(file), &bytes[..bytes.len() - 100]).unwrap();
        assert!(lab.refusal(line).contains(&format!("{file}: truncated or damaged")));
    }
    assert!(!lab.path("new").exists());
}

#[test]
fn the_manuals_fourth_task_runs_and_needs_its_cup_to_be_concave() {
    let lab = Lab::new();
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/cube-in-cup");
    let text = fs::read_to_string(example.join("scenario.toml")).unwrap();
    assert!(include_str!("../docs/own-task.md").contains(&text));
    fs::copy(example.join("cup.obj"), lab.path("cup.obj")).unwrap();
    fs::write(lab.path("scenario.toml"), &text).unwrap();
    let checked = lab.run("check scenario.toml --states 20");
    assert!(
        checked["demonstration_succeeded"] == true
            && checked["convex_pieces"].as_u64().unwrap() > 5
    );
    assert!(fs::read(lab.path("showhow-check/shapes.png")).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(
        lab.run("collect scenario.toml --modality kinesthetic --episodes 2 --out data")["episodes"],
        2
    );

    fs::write(
        lab.path("solid.toml"),
        text.replace("unit = \"mm\"", "unit = \"mm\", convex = true"),
    )
    .unwrap();
    assert_eq!(lab.run("check solid.toml --states 2")["demonstration_succeeded"], false);
    // The dataset holds the mesh.
    fs::remove_file(lab.path("cup.obj")).unwrap();
    assert_eq!(lab.run("replay data --method pose --out again")["episodes"], 2);
}

#[test]
#[ignore = "reads SHOWHOW_TEST_DATA"]
fn outside_data_from_people_trains_with_a_falling_held_out_error_and_may_not_move_an_arm() {
    let lab = Lab::new();
    let pusht = Path::new(&std::env::var_os("SHOWHOW_TEST_DATA").unwrap()).join("pusht_human");
    let trained = json_of(lab.command("train --steps 1000 --out policy").arg(&pusht));
    let error = |at: usize| trained["history"][at]["held_out_error"].as_f64().unwrap();
    assert!(error(5) < error(1) && error(5) < 0.7 * error(0), "{trained:#}");
    assert_eq!(
        trained["frames"].as_u64().unwrap() + trained["held_out_frames"].as_u64().unwrap(),
        25_650
    );
    assert!(lab.refusal("eval policy open-drawer").contains("may not move an arm"));

    assert_eq!(json_of(lab.command("mix --out copy").arg(&pusht))["episodes"], 206);
    let actions = |root: &Path| {
        Dataset::open(root)
            .unwrap()
            .episodes(|_| true)
            .map(|it| it.unwrap().matrix(ACTION))
            .collect::<Vec<_>>()
    };
    assert_eq!(actions(&lab.path("copy")), actions(&pusht));
}
