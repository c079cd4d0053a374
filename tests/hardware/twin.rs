//! The twin itself: libfranka and our own driver on its protocol, and its command line.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use showhow::robot::{ArmModel, Robot};
use showhow::sim::twin::{Mode, TwinSettings};

use crate::bench::{Bench, rig};
use crate::common::{Lab, json_of};
use crate::conformance::{self, scenario};
use crate::isolation::peer;
use crate::person::Person;

#[test]
#[ignore = "needs panda-python"]
fn libfranka_moves_the_twins_arm_and_hand_and_trips_its_reflexes() {
    let bench = Bench::new(
        scenario(),
        TwinSettings { is_hand_homed: false, pace: 2.0, ..TwinSettings::default() },
    );
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers/libfranka_client.py");
    let result =
        json_of(Command::new(peer("panda/bin/python")).arg("-B").arg(script).arg(&bench.host));
    println!("{result:#}");
    assert_eq!(result["version"], 5);
    for (motion, figure, expected, tolerance) in [
        ("torques", "turn", 0.2, 0.005),
        ("joint_positions", "turn", -0.2, 0.001),
        ("joint_velocities", "turn", 0.2, 0.001),
        ("poses", "rise", 0.05, 0.001),
        ("twists", "rise", -0.05, 0.001),
    ] {
        assert!(
            (result[motion][figure].as_f64().unwrap() - expected).abs() < tolerance,
            "{motion}"
        );
    }
    for (motion, error) in [
        ("torque_step", "controller_torque_discontinuity"),
        ("speed_step", "joint_motion_generator_velocity_discontinuity"),
        ("spin", "joint_velocity_violation"),
        ("dive", "_reflex"),
    ] {
        assert!(result[motion].as_str().unwrap().contains(error), "{motion}");
    }
    // The grasp expects an object, and finds none.
    assert_eq!(result["hand"], serde_json::json!([true, true, false, true]));
    assert!(
        result["travel_before_homing"] == 0.0
            && (result["width"].as_f64().unwrap() - 0.03).abs() < 0.001
    );
    let end = bench.twin.status();
    assert!(
        end.mode == Mode::Idle && end.tool.translation.z < 0.2 && end.gripper_width < 0.001,
        "{end:?}"
    );
}

#[test]
fn the_twin_conforms() {
    let bench = Bench::new(scenario(), TwinSettings::default());
    let mut arm = bench.connect(&rig("speed_share = 0.85"));
    assert_eq!((arm.backend(), &arm.setup().model), ("twin", &ArmModel::panda()));
    conformance::check(&mut arm);
}

#[test]
fn the_verb_serves_until_ctrl_c_and_does_what_is_typed() {
    // Another twin holds a free address until this one takes it.
    let lab = Lab::new();
    let taken = Bench::new(scenario(), TwinSettings::default());
    let line = format!("twin push-sanitizer --host {} --write-rig rig.toml", taken.host);
    assert!(lab.refusal(&line).contains("choose another host"));
    drop(taken);
    assert!(
        lab.refusal(&format!("{line} --joints 0,1.5,0,-1.5,0,1.5,0")).contains("would be inside")
    );

    let mut twin = Person::with(lab.command(&line).stdin(Stdio::piped()));
    twin.answer("simulated Panda", "Arrange demonstration state 3\n")
        .answer("Done", "push 1,5 0 0\n");
    twin.answer("give 3 numbers", "stop\n").answer("stopped by its button", "");
    let doctor = lab.command("doctor --robot franka").output().unwrap();
    let found = String::from_utf8_lossy(&doctor.stdout);
    assert!(
        doctor.status.code() == Some(1) && found.contains("the stop button is pressed"),
        "{found}"
    );

    // Bytes that are no message lose their connection, and nothing else.
    let host = line.split(' ').nth(3).unwrap();
    std::net::TcpStream::connect((host, 1337)).unwrap().write_all(&[0xff; 64]).unwrap();
    twin.provoke("release\nstatus\n", "The tool is at").showhow.signal("INT");
    assert_eq!(twin.result()["simulated"], true);
}
