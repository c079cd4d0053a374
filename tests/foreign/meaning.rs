//! What another tool's columns are taken to mean.

use std::f32::consts::PI;
use std::fs;

use serde_json::{Value, json};
use showhow::dataset::mapping::Mapping;
use showhow::dataset::{ACTION, ActionMeaning, Dataset, STATE};

use crate::common::Lab;
use crate::theirs::{Theirs, names, next, reach};

/// A reach with more columns beside it.
fn widened(episode: usize, more: impl Fn(f32) -> Vec<f32>) -> Vec<Vec<f32>> {
    reach(episode, 0)
        .into_iter()
        .zip(0u8..)
        .map(|(row, frame)| [row, more(frame.into())].concat())
        .collect()
}

fn score(lab: &Lab, source: &str, key: &str) -> f64 {
    lab.run(&format!("metrics {source}"))["datasets"][0]["episodes"][0][key].as_f64().unwrap()
}

#[test]
fn a_smooth_reach_scores_as_one_whatever_stands_beside_it() {
    let noise = |frame: f32| vec![(frame * 2.1).sin(), (frame * 1.3).cos(), (frame * 2.9).sin()];
    for (state, action, columns) in [
        (STATE, ACTION, names("joint_1 joint_2 joint_3 force_x force_y force_z")),
        (STATE, ACTION, json!([["a.pos", "b.pos", "c.pos", "a.vel", "b.vel", "c.vel"]])),
        (STATE, ACTION, json!({"position": ["x", "y", "z"], "force": ["x", "y", "z"]})),
        (
            STATE,
            ACTION,
            names("hip_roll hip_pitch hip_yaw base_linear_x base_linear_y base_angular_z"),
        ),
        ("state", "actions", names("x y z fx fy fz")),
    ] {
        let lab = Lab::new();
        let values = |episode| vec![widened(episode, noise), next(&reach(episode, 0))];
        Theirs::new(&[(state, columns.clone()), (action, names("actions"))], values)
            .write(&lab.path("source"));
        assert!((score(&lab, "source", "sparc") + 1.40).abs() < 0.03, "{columns}");
    }
}

#[test]
fn deltas_under_the_states_names_are_no_targets() {
    let lab = Lab::new();
    let values = |episode| {
        let states = reach(episode, 30);
        let step = |(now, then): (&Vec<f32>, Vec<f32>)| {
            now.iter().zip(then).map(|(a, b)| 20.0 * (b - a)).collect()
        };
        vec![states.clone(), states.iter().zip(next(&states)).map(step).collect()]
    };
    Theirs::new(&[(STATE, names("x y z")), (ACTION, names("x y z"))], values)
        .write(&lab.path("deltas"));
    Theirs::plain().write(&lab.path("targets"));
    let meaning = |name| Dataset::open(&lab.path(name)).unwrap().description().action_meaning();
    assert!(
        meaning("deltas") == ActionMeaning::Undeclared
            && meaning("targets") != ActionMeaning::Undeclared
    );
    assert!(lab.run("curate deltas --trim --out trimmed")["frames"].as_u64().unwrap() <= 3 * 60);
}

#[test]
fn an_angle_that_wraps_stops_training_with_a_mapping_that_puts_it_right() {
    let lab = Lab::new();
    let columns = names("x y z roll pitch yaw");
    let angles =
        |frame: f32| vec![(0.03 * (frame / 4.0).sin()).rem_euclid(2.0 * PI) - PI, 0.0, 0.0];
    let values = |episode| vec![widened(episode, angles), next(&widened(episode, angles))];
    Theirs::new(&[(STATE, columns.clone()), (ACTION, columns)], values).write(&lab.path("source"));
    let refusal = lab.refusal("train source --steps 1 --out policy");
    fs::write(lab.path("mapping.toml"), &refusal[refusal.find("[state]").expect(&refusal)..])
        .unwrap();
    lab.run("convert source --mapping mapping.toml --out ours");
    assert!(largest_turn(&lab, "ours") < 0.01);
}

fn largest_turn(lab: &Lab, name: &str) -> f32 {
    let actions = Dataset::open(&lab.path(name))
        .unwrap()
        .episodes(|_| true)
        .next()
        .unwrap()
        .unwrap()
        .matrix(ACTION);
    actions.unwrap().rows().flat_map(|row| &row[3..6]).fold(0.0, |most, it| it.abs().max(most))
}

#[test]
fn targets_in_a_turned_frame_are_refused_until_the_mapping_states_it() {
    let lab = Lab::new();
    let columns = names("x y z a b c");
    let values =
        |episode| [0.0, PI / 2.0].map(|yaw| widened(episode, |_| vec![0.0, 0.0, yaw])).into();
    Theirs::new(&[(STATE, columns.clone()), (ACTION, columns)], values).write(&lab.path("source"));
    let side = "position = { columns = [0, 1, 2], unit = 'm' }
        rotation = { columns = [3, 4, 5], form = 'roll-pitch-yaw', unit = 'rad' }";
    let mapping = format!("[state]\n{side}\n[action]\nkind = 'absolute'\n{side}\n");
    fs::write(lab.path("mapping.toml"), &mapping).unwrap();
    let remedy = "tool = { rotation_deg = [0, 0, -90] }";
    assert!(lab.refusal("convert source --mapping mapping.toml --out ours").contains(remedy));
    fs::write(lab.path("mapping.toml"), mapping + remedy).unwrap();
    lab.run("convert source --mapping mapping.toml --out ours");
    assert!(largest_turn(&lab, "ours") < 1e-5);
}

#[test]
fn robomimics_mapping_follows_the_stated_controller_or_refuses_it() {
    let mapping = |controller: Value| {
        Mapping::for_robosuite(&json!({"env_kwargs": {"controller_configs": controller}}))
    };
    let action =
        mapping(json!({"type": "OSC_POSE", "output_max": [0.02, 0.02, 0.02, 0.1, 0.1, 0.1]}))
            .unwrap()
            .action;
    assert_eq!(
        [action.position, action.rotation].map(|it| it.unwrap().scale),
        [Some(0.02), Some(0.1)]
    );
    for (controller, cause) in [
        (json!({"type": "JOINT_VELOCITY"}), "JOINT_VELOCITY"),
        (json!({"type": "OSC_POSE", "control_delta": false}), "absolute"),
        (
            json!({"type": "BASIC", "body_parts": {"right": {"type": "OSC_POSE", "input_type": "absolute"}}}),
            "absolute",
        ),
    ] {
        assert!(mapping(controller).unwrap_err().contains(cause));
    }
}

#[test]
fn the_score_decides_where_each_episode_has_its_own_instruction() {
    let lab = Lab::new();
    let values = |episode: usize| vec![reach(episode, [9, 1, 5][episode]); 2];
    let mut source = Theirs::new(&[(STATE, names("x y z")), (ACTION, names("x y z"))], values);
    source.tasks = ["one", "two", "three"].map(String::from).into();
    source.takes.iter_mut().for_each(|take| take.task = take.number);
    source.write(&lab.path("source"));
    assert_eq!(lab.run("curate source --by duration --keep 2 --dry-run")["kept"], json!([1, 2]));
}

#[test]
fn a_fast_sensors_noise_is_no_speed_peak_and_units_in_a_header_are_converted() {
    let lab = Lab::new();
    let mut random = showhow::base::Seed(0).random();
    let along = |time: f64| 0.3 * time.powi(3) * (10.0 - 15.0 * time + 6.0 * time * time);
    let path =
        Vec::from_iter((0..3000).map(|ms| along(f64::from(ms) / 3e3) + 2e-5 * random.symmetric()));
    for (file, header, per) in
        [("si.csv", "time,x,y", 1.0), ("milli.csv", "Time (ms),X [mm],y_mm", 1e3)]
    {
        let rows = path
            .iter()
            .zip(0..)
            .map(|(x, ms)| format!("{},{},0\n", f64::from(ms) * per / 1e3, x * per));
        fs::write(lab.path(file), format!("{header}\n{}", String::from_iter(rows))).unwrap();
        assert_eq!(score(&lab, file, "speed_peaks"), 1.0);
        assert!((score(&lab, file, "duration") - 3.0).abs() < 1e-6);
    }
}

#[test]
fn nasa_tlxs_own_names_and_na_are_read_every_vote_counts_and_other_columns_are_named() {
    let lab = Lab::new();
    let table = "Participant,Modality,Mental Demand,Frustration Level,prefers_for_control,Shoe size
        A,vr,2,NA,kinesthetic,41
        B,vr,4,3,n/a,38
        B,kinesthetic,6,5,kinesthetic,38";
    fs::write(lab.path("answers.csv"), table).unwrap();
    let report = lab.run("user-study report answers.csv");
    let values = |measure: &str, level: usize| {
        let outcome = report["outcomes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["measure"] == measure)
            .unwrap();
        outcome["levels"][level]["values"].clone()
    };
    assert_eq!([values("mental", 0), values("frustration", 0)], [json!([2.0, 4.0]), json!([3.0])]);
    assert_eq!(
        [&values("prefers_for_control", 1), &report["ignored_columns"]],
        [&json!([1.0, 1.0]), &json!(["Shoe size"])]
    );
}
