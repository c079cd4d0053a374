//! `metrics`, `curate`, weights, pools and the search, end to end.

mod common;
mod stored;

use std::fs;

use common::Lab;
use serde_json::{Value, json};
use showhow::dataset::{ACTION, STATE};

/// Ten still frames, a reach of 40 with this much shake, and ten more still ones: state, action and
/// frame number.
fn reach(shake: f64) -> Vec<Vec<Vec<f64>>> {
    let joints = |frame: usize| {
        let phase = (frame.clamp(10, 50) - 10) as f64 / 40.0;
        vec![phase + shake * (8.0 * std::f64::consts::PI * phase).sin() / 25.0, 0.5 * phase]
    };
    (0..60).map(|frame| vec![joints(frame), joints(frame + 1), vec![frame as f64]]).collect()
}

const JOINT_FEATURES: [(&str, &str); 3] =
    [(STATE, "hip.pos knee.pos"), (ACTION, "hip.pos knee.pos"), ("frame", "number")];

#[test]
fn a_dataset_that_holds_an_arms_uptime_is_scored_as_one_that_does_not() {
    let lab = Lab::new();
    let smoothness = |uptime: f64| {
        let mut frames = reach(0.3);
        frames.iter_mut().for_each(|frame| frame[2][0] = uptime + frame[2][0] / 20.0);
        let features = [JOINT_FEATURES[0], JOINT_FEATURES[1], ("measured_time", "time")];
        lab.store(&format!("after-{uptime}"), &features, vec![("reach", frames)]);
        lab.run(&format!("metrics after-{uptime}"))["datasets"][0]["episodes"][0]["ldlj"]
            .as_f64()
            .unwrap()
    };
    let [fresh, hours, days] = [0.0, 5.0 * 3600.0, 30.0 * 86_400.0].map(smoothness);
    assert!((hours - fresh).abs() < 1e-3 && (days - fresh).abs() < 1e-3, "{fresh} {hours} {days}");
}

#[test]
fn curation_ranks_within_each_task_trims_the_ends_and_keeps_every_column() {
    let lab = Lab::new();
    // Every episode of `hard` is rougher than every episode of `easy`.
    let shakes = [
        ("easy", 0.3),
        ("hard", 0.9),
        ("easy", 0.0),
        ("hard", 0.7),
        ("easy", 0.2),
        ("hard", 0.6),
        ("easy", 0.1),
        ("hard", 0.8),
    ];
    lab.store("data", &JOINT_FEATURES, shakes.map(|(task, shake)| (task, reach(shake))).into());
    let dry = lab.run("curate data --by ldlj --keep 50% --trim --dry-run --out best");
    assert!(dry["kept"] == json!([2, 3, 5, 6]) && !lab.path("best").exists());
    assert_eq!(
        lab.run("curate data --by ldlj --keep 4 --trim --out best")["choices"],
        dry["choices"]
    );

    let before = lab.episodes("data");
    let after = lab.episodes("best");
    for (kept, source) in after.iter().zip([2, 3, 5, 6].map(|at| &before[at])) {
        assert_eq!((kept.task(), kept.frame_count()), (source.task(), 41));
        for (feature, _) in JOINT_FEATURES {
            assert!(
                kept.matrix(feature).unwrap().rows().eq(source
                    .matrix(feature)
                    .unwrap()
                    .rows()
                    .skip(10)
                    .take(41)),
                "{feature}"
            );
        }
    }
    assert_eq!(
        lab.run("curate data --episodes 1-5,7 --drop 2,4-5 --out listed")["kept"],
        json!([1, 3, 7])
    );
    lab.store(
        "paused",
        &JOINT_FEATURES,
        vec![("", reach(0.0).into_iter().chain(reach(0.0).into_iter().rev()).collect())],
    );
    let [ends, all] = ["ends", "all"]
        .map(|it| lab.run(&format!("curate paused --trim {it} --out {it}"))["frames"].clone());
    assert_eq!([ends, all], [100, 82]);

    let metrics = lab.run("metrics data best --report page.html --neighbours 20");
    let [whole, best] = [0, 1].map(|at| &metrics["datasets"][at]);
    assert!(
        whole["compared_episodes"] == 4
            && whole["episodes"][7]["sparc"].is_f64()
            && whole["action_variance"]["rotation"].is_null()
    );
    assert!(
        best["jerkiness"]["position"].is_f64()
            && best["scores"]["idle-share"]["mean"]["value"] == 0.0
    );
    assert!(
        lab.path("page-figures/sparc.svg").exists()
            && lab.run("metrics best --report page.html")["report"] == "page.html"
    );

    fs::write(lab.path("notes.html"), "mine").unwrap();
    for (line, cause) in [
        ("curate data --by sparc --keep 9 --out new", "there are 8 episodes, and 9"),
        ("curate data --episodes 8 --out new", "has no episode 8"),
        ("curate data --drop 0-7 --out new", "no episode would be left"),
        ("curate data --trim --out best", "exists already"),
        ("metrics data --report notes.html", "stays as it is"),
    ] {
        assert!(lab.refusal(line).contains(cause), "{line}");
    }
    assert!(!lab.path("new").exists() && fs::read(lab.path("notes.html")).unwrap() == b"mine");
}

#[test]
fn cut_pauses_stay_cut_through_a_mix_and_a_bad_episode_can_be_dropped() {
    let lab = Lab::new();
    lab.run("collect open-drawer --modality kinesthetic --episodes 2 --out data");
    let [ends, all] = ["ends", "all"]
        .map(|it| lab.run(&format!("curate data --trim {it} --out {it}"))["frames"].as_u64());
    lab.run("mix all --out mixed");
    assert!(all < ends && lab.run("metrics mixed")["datasets"][0]["frames"].as_u64() == all);

    fs::write(lab.path("data/data/chunk-000/file-000.parquet"), "lost").unwrap();
    assert_eq!(lab.run("curate data --drop 0 --out rescued")["kept"], json!([1]));
}

#[test]
fn weights_decide_a_mixs_counts_and_what_a_policy_learns() {
    let lab = Lab::new();
    let constant = |action: f64, episodes: usize| {
        Vec::from_iter((0..episodes).map(|_| ("", vec![vec![vec![1.0], vec![action]]; 20])))
    };
    for (name, action, episodes) in [("few", 1.0, 3), ("many", 0.0, 30)] {
        lab.store(name, &[(STATE, "where"), (ACTION, "what")], constant(action, episodes));
    }
    assert_eq!(lab.run("mix few@1 many@4 --out most")["counts"], json!([3, 12]));
    assert_eq!(lab.run("mix few@1 many@4 --episodes 9 --out nine")["counts"], json!([2, 7]));
    assert_eq!(lab.run("train few:2 many:5 --steps 1 --held-out 0 --out counted")["frames"], 140);

    // The squared error against an action of 0 is the share of the policy's actions that are 1.
    lab.store(
        "unseen",
        &[(STATE, "where"), (ACTION, "what")],
        vec![("", vec![vec![vec![1.0001], vec![0.0]]; 600])],
    );
    let share = |datasets: &str, out: &str| {
        lab.run(&format!(
            "train {datasets} --steps 600 --widths 32 --horizon 1 --action-steps 1 --held-out 0 \
             --out {out}"
        ));
        let metrics = lab.run(&format!("metrics unseen few --checkpoint {out}"));
        assert!(metrics["datasets"][1]["action_divergence"].is_null());
        metrics["datasets"][0]["action_divergence"]["position"].as_f64().unwrap()
    };
    let shares = [share("few many", "plain"), share("few@3 many@1", "weighted")];
    assert!(shares[0] < 0.15 && (shares[1] - 0.75).abs() < 0.12, "{shares:?}");

    lab.store("other", &JOINT_FEATURES, vec![("", reach(0.0))]);
    for line in ["mix few other --out new", "train few other --out new"] {
        assert!(lab.refusal(line).contains("other: cannot be used with few"));
    }
    assert!(lab.refusal("train few@1 many --out new").contains("a weight for every dataset"));
}

#[test]
fn a_sweep_reports_a_value_at_which_the_operator_cannot_do_the_task() {
    let lab = Lab::new();
    let grid = "modality = ['kinesthetic', 'vr'], episodes = [1], operator_parameter = { \
                hand_force = [5] }";
    let study = format!(
        "name = 'weak'\nscenarios = ['push-sanitizer']\ntrials = 2\nprobes = 0\npolicy = {{ \
         steps = 1 }}\ngrid = {{ {grid} }}"
    );
    fs::write(lab.path("study.toml"), study).unwrap();
    let result = lab.run("study study.toml");
    let statement = result["operator_dependence"][0]["statement"].as_str().unwrap();
    assert!(
        statement
            .contains("With hand_force = 5, the operator gave up on “kinesthetic, 1 episodes”")
    );
    assert_eq!(result["cells"].as_array().unwrap().len(), 2);
}

#[test]
fn a_search_over_pools_keeps_to_its_budget_and_confirms_on_other_seeds() {
    let lab = Lab::new();
    lab.run("collect open-drawer --modality vr --episodes 9 --out vr");
    lab.run("collect open-drawer --modality kinesthetic --episodes 2 --out guided");
    let line = "search open-drawer --pool vr --pool guided --minutes 0.6 --parts 2 --trials 1 \
                --confirm 5 --steps 3 --widths 8";
    assert!(
        lab.run(&format!("{line} --dry-run"))["forecast"]["policies"] == 14
            && !lab.path("showhow-search").exists()
    );
    let found = lab.run(line);
    // The two guided episodes cannot fill the budget alone.
    assert_eq!(
        Vec::from_iter(found["mixes"].as_array().unwrap().iter().map(|it| &it["shares"])),
        [&json!([1.0, 0.0]), &json!([0.5, 0.5])]
    );
    assert!(
        found["training_steps"] == 12
            && found["grid_training_steps"] == 24
            && found["confirmed"][1]["role"] == "even split"
    );
    // Of the 36 s, a VR episode takes about 6 and a guided one 12.
    let counts: Vec<[usize; 2]> =
        serde_json::from_value(found["confirmed"][1]["episodes"].clone()).unwrap();
    assert!(
        counts.len() == 5 && counts.iter().all(|it| [[3, 1], [2, 2]].contains(it)),
        "{counts:?}"
    );

    let configs = fs::read_dir(lab.path("showhow-search/cells"))
        .unwrap()
        .filter_map(|cell| fs::read(cell.unwrap().path().join("config.json")).ok());
    let seeds = std::collections::BTreeSet::from_iter(
        configs.map(|it| serde_json::from_slice::<Value>(&it).unwrap()["seed"].as_u64()),
    );
    assert_eq!(seeds.len(), 2 + 5);
}
