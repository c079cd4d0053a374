//! `metrics`, `curate`, `convert`, weights, pools and the search, end to end.

mod common;

use std::fs;

use common::Lab;
use nalgebra::{UnitQuaternion, Vector3, Vector6};
use serde_json::{Value, json};
use showhow::dataset::{ACTION, Dataset, Description, Episode, Feature, Matrix, STATE, Writer};
use showhow::robot::{Pose, pose};

impl Lab {
    fn episodes(&self, name: &str) -> Vec<Episode> {
        Dataset::open(&self.path(name)).unwrap().episodes(|_| true).map(Result::unwrap).collect()
    }

    /// A dataset without a sidecar, as another tool would store it.
    fn store(&self, name: &str, features: &[(&str, &str)], episodes: Vec<(&str, Vec<Vec<Vec<f64>>>)>) {
        let vector = |names: &str| Feature::vector(&Vec::from_iter(names.split(' ').map(String::from)));
        let described = features.iter().map(|(feature, names)| (feature.to_string(), vector(names))).collect();
        let mut writer = Writer::open(
            &self.path(name),
            Description { fps: 20.0, robot_type: None, features: described, sidecar: None },
        )
        .unwrap();
        for (task, frames) in episodes {
            let matrix = |at: usize| Matrix {
                width: frames[0][at].len(),
                values: frames.iter().flat_map(|it| &it[at]).map(|&it| it as f32).collect(),
            };
            writer
                .append(&Episode::new(
                    task,
                    features.iter().enumerate().map(|(at, it)| (it.0.into(), matrix(at))),
                    None,
                ))
                .unwrap();
        }
    }
}

/// Ten still frames, a reach of 40 with this much shake, and ten more still ones: state, action and frame number.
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
    assert_eq!(lab.run("curate data --by ldlj --keep 4 --trim --out best")["choices"], dry["choices"]);

    let (before, after) = (lab.episodes("data"), lab.episodes("best"));
    for (kept, source) in after.iter().zip([2, 3, 5, 6].map(|at| &before[at])) {
        assert_eq!((kept.task(), kept.frame_count()), (source.task(), 41));
        for (feature, _) in JOINT_FEATURES {
            assert!(
                kept.matrix(feature).unwrap().rows().eq(source.matrix(feature).unwrap().rows().skip(10).take(41)),
                "{feature}"
            );
        }
    }
    assert_eq!(lab.run("curate data --episodes 1-5,7 --drop 2,4-5 --out listed")["kept"], json!([1, 3, 7]));
    lab.store(
        "paused",
        &JOINT_FEATURES,
        vec![("", reach(0.0).into_iter().chain(reach(0.0).into_iter().rev()).collect())],
    );
    let [ends, all] =
        ["ends", "all"].map(|it| lab.run(&format!("curate paused --trim {it} --out {it}"))["frames"].clone());
    assert_eq!([ends, all], [100, 82]);

    let metrics = lab.run("metrics data best --report page.html --neighbours 20");
    let [whole, best] = [0, 1].map(|at| &metrics["datasets"][at]);
    assert!(
        whole["compared_episodes"] == 4
            && whole["episodes"][7]["sparc"].is_f64()
            && whole["action_variance"]["rotation"].is_null()
    );
    assert!(best["jerkiness"]["position"].is_f64() && best["scores"]["idle-share"]["mean"]["value"] == 0.0);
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
fn a_foreign_dataset_converts_back_to_the_numbers_that_it_was_made_from() {
    let lab = Lab::new();
    lab.run("collect flip-glass --modality vr --episodes 1 --out ours");
    let [states, actions] = [STATE, ACTION].map(|it| lab.episodes("ours")[0].matrix(it).unwrap());
    let frame = Pose::from_parts(
        Vector3::new(0.5, -0.2, 0.1).into(),
        UnitQuaternion::from_euler_angles(0.0, 0.0, 90f64.to_radians()),
    );
    let foreign = |(state, action): (&[f32], &[f32])| {
        let ours = pose::from_continuous(state);
        let [now, target] =
            [ours, pose::displace(&ours, &Vector6::from_row_slice(&action[..6]).cast())].map(|it| frame.inverse() * it);
        let (roll, pitch, yaw) = target.rotation.euler_angles();
        let (quaternion, in_tool, grip) =
            (-now.rotation.coords, now.inverse() * target, 1.0 - 2.0 * f64::from(action[6]));
        vec![
            [
                (1e3 * now.translation.vector).as_slice(),
                &[quaternion.w],
                &quaternion.as_slice()[..3],
                &[1250.0 * f64::from(state[9])],
            ]
            .concat(),
            [(100.0 * target.translation.vector).as_slice(), &[roll, pitch, yaw].map(f64::to_degrees), &[grip]]
                .concat(),
            [(in_tool.translation.vector / 0.05).as_slice(), in_tool.rotation.scaled_axis().as_slice()].concat(),
            (20.0 * pose::difference(&target, &now)).as_slice().into(),
        ]
    };
    let features = [
        (STATE, "a b c d e f g open"),
        (ACTION, "a b c d e f grip"),
        ("tool", "a b c d e f"),
        ("twist", "a b c d e f"),
    ];
    lab.store("theirs", &features, vec![("", states.rows().zip(actions.rows()).map(foreign).collect())]);

    let mapping = |action: &str| {
        let text = format!(
            "frame = {{ position = [0.5, -0.2, 0.1], rotation_deg = [0, 0, 90] }}
            [state]
            position = {{ columns = ['a', 'b', 'c'], unit = 'mm' }}
            rotation = {{ columns = [3, 4, 5, 6], form = 'quaternion-wxyz' }}
            gripper = {{ column = 'open', open = 100, closed = 0 }}
            [action]
            gripper = {{ column = 'grip', open = 1, closed = -1 }}
            {action}"
        );
        fs::write(lab.path("mapping.toml"), text).unwrap();
    };
    let parts = |kind: &str, feature: &str, length: &str, angles: &str| {
        format!(
            "{kind}\nposition = {{ feature = '{feature}', columns = [0, 1, 2], {length} }}\nrotation = {{ feature = '{feature}', columns = [3, 4, 5], {angles} }}"
        )
    };
    let vector = "unit = 'rad', form = 'rotation-vector'";
    for (name, action) in [
        ("absolute", parts("kind = 'absolute'", ACTION, "unit = 'cm'", "unit = 'deg', form = 'roll-pitch-yaw'")),
        ("delta", parts("kind = 'delta'\naxes = 'tool'", "tool", "unit = 'm', scale = 0.05", vector)),
        ("velocity", parts("kind = 'velocity'\naxes = 'world'", "twist", "unit = 'm'", vector)),
    ] {
        mapping(&action);
        assert_eq!(
            lab.run(&format!("convert theirs --mapping mapping.toml --out {name}"))["action"]["kind"],
            "pose_delta"
        );
        let converted = lab.episodes(name).remove(0);
        for (feature, expected) in [(STATE, &states), (ACTION, &actions)] {
            let worst = converted
                .matrix(feature)
                .unwrap()
                .values
                .iter()
                .zip(&expected.values)
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f32::max);
            assert!(worst < 2e-4, "{name} {feature}: {worst}");
        }
        assert_eq!(converted.matrix("source.action"), lab.episodes("theirs")[0].matrix(ACTION));
    }
    // It has our columns, so a policy that learns from it may drive the arm.
    lab.run("train absolute delta --steps 2 --out policy");
    assert_eq!(lab.run("eval policy push-sanitizer --trials 1")["trials"], 1);
    for (action, cause) in [
        (parts("kind = 'delta'", "tool", "unit = 'm'", vector), "needs `axes`"),
        (parts("kind = 'absolute'", "tools", "unit = 'm'", vector), "no numeric feature `tools`"),
        (parts("kind = 'absolute'", "tool", "unit = 'deg'", vector), "the `unit` m, cm or mm"),
    ] {
        mapping(&action);
        assert!(lab.refusal("convert theirs --mapping mapping.toml --out new").contains(cause), "{action}");
    }
}

#[test]
fn joint_deltas_become_targets_in_radians() {
    let lab = Lab::new();
    lab.store(
        "theirs",
        &[(STATE, "hip claw"), (ACTION, "0 1")],
        vec![("", vec![vec![vec![90.0, 0.0], vec![45.0, 10.0]]; 3])],
    );
    let side = "joints = { columns = [0], unit = 'deg' }\ngripper = { column = 1, open = 0, closed = 40 }";
    fs::write(lab.path("mapping.toml"), format!("[state]\n{side}\n[action]\nkind = 'delta'\n{side}")).unwrap();
    assert_eq!(
        lab.run("convert theirs --mapping mapping.toml --out ours")["action"],
        json!({"kind": "state_target", "state_columns": [0, 1]})
    );
    assert_eq!(lab.episodes("ours")[0].matrix(ACTION).unwrap().row(0), [135f32.to_radians(), 0.25]);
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
    lab.store("unseen", &[(STATE, "where"), (ACTION, "what")], vec![("", vec![vec![vec![1.0001], vec![0.0]]; 600])]);
    let share = |datasets: &str, out: &str| {
        lab.run(&format!(
            "train {datasets} --steps 600 --widths 32 --horizon 1 --action-steps 1 --held-out 0 --out {out}"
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
fn a_search_over_pools_keeps_to_its_budget_and_confirms_on_other_seeds() {
    let lab = Lab::new();
    lab.run("collect open-drawer --modality vr --episodes 9 --out vr");
    lab.run("collect open-drawer --modality kinesthetic --episodes 2 --out guided");
    let line = "search open-drawer --pool vr --pool guided --minutes 0.6 --parts 2 --trials 1 --confirm 5 --steps 3 --widths 8";
    assert!(
        lab.run(&format!("{line} --dry-run"))["forecast"]["policies"] == 14 && !lab.path("showhow-search").exists()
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
    let counts: Vec<[usize; 2]> = serde_json::from_value(found["confirmed"][1]["episodes"].clone()).unwrap();
    assert!(counts.len() == 5 && counts.iter().all(|it| [[3, 1], [2, 2]].contains(it)), "{counts:?}");

    let configs = fs::read_dir(lab.path("showhow-search/cells"))
        .unwrap()
        .filter_map(|cell| fs::read(cell.unwrap().path().join("config.json")).ok());
    let seeds = std::collections::BTreeSet::from_iter(
        configs.map(|it| serde_json::from_slice::<Value>(&it).unwrap()["seed"].as_u64()),
    );
    assert_eq!(seeds.len(), 2 + 5);
}
