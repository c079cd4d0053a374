//! `convert`, end to end.

mod common;
mod stored;

use std::fs;

use common::Lab;
use nalgebra::{UnitQuaternion, Vector3, Vector6};
use serde_json::json;
use showhow::dataset::{ACTION, STATE};
use showhow::robot::{Pose, pose};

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
        let ours = pose::from_position_and_6d(state);
        let [now, target] =
            [ours, pose::displace(&ours, &Vector6::from_row_slice(&action[..6]).cast())]
                .map(|it| frame.inverse() * it);
        let (roll, pitch, yaw) = target.rotation.euler_angles();
        let quaternion = -now.rotation.coords;
        let in_tool = now.inverse() * target;
        let grip = 1.0 - 2.0 * f64::from(action[6]);
        vec![
            [
                (1e3 * now.translation.vector).as_slice(),
                &[quaternion.w],
                &quaternion.as_slice()[..3],
                &[1250.0 * f64::from(state[9])],
            ]
            .concat(),
            [
                (100.0 * target.translation.vector).as_slice(),
                &[roll, pitch, yaw].map(f64::to_degrees),
                &[grip],
            ]
            .concat(),
            [
                (in_tool.translation.vector / 0.05).as_slice(),
                in_tool.rotation.scaled_axis().as_slice(),
            ]
            .concat(),
            (20.0 * pose::difference(&target, &now)).as_slice().into(),
        ]
    };
    let features = [
        (STATE, "a b c d e f g open"),
        (ACTION, "a b c d e f grip"),
        ("tool", "a b c d e f"),
        ("twist", "a b c d e f"),
    ];
    lab.store(
        "theirs",
        &features,
        vec![("", states.rows().zip(actions.rows()).map(foreign).collect())],
    );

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
            "{kind}\nposition = {{ feature = '{feature}', columns = [0, 1, 2], {length} \
             }}\nrotation = {{ feature = '{feature}', columns = [3, 4, 5], {angles} }}"
        )
    };
    let vector = "unit = 'rad', form = 'rotation-vector'";
    for (name, action) in [
        (
            "absolute",
            parts(
                "kind = 'absolute'",
                ACTION,
                "unit = 'cm'",
                "unit = 'deg', form = 'roll-pitch-yaw'",
            ),
        ),
        (
            "delta",
            parts("kind = 'delta'\naxes = 'tool'", "tool", "unit = 'm', scale = 0.05", vector),
        ),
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
        assert!(
            lab.refusal("convert theirs --mapping mapping.toml --out new").contains(cause),
            "{action}"
        );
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
    let side =
        "joints = { columns = [0], unit = 'deg' }\ngripper = { column = 1, open = 0, closed = 40 }";
    fs::write(
        lab.path("mapping.toml"),
        format!("[state]\n{side}\n[action]\nkind = 'delta'\n{side}"),
    )
    .unwrap();
    assert_eq!(
        lab.run("convert theirs --mapping mapping.toml --out ours")["action"],
        json!({"kind": "state_target", "state_columns": [0, 1]})
    );
    assert_eq!(lab.episodes("ours")[0].matrix(ACTION).unwrap().row(0), [135f32.to_radians(), 0.25]);
}
