//! The Franka backend against franka-sim, which serves the FR3's protocol and enforces its motion
//! limits.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use nalgebra::Vector6;
use showhow::base::Seed;
use showhow::hardware::{Franka, FrankaSettings, RigFile};
use showhow::robot::{ArmModel, Command, Gripper, Pose, Robot, RobotError, pose};
use showhow::sim::Simulator;
use showhow::teach::Backend;

use crate::conformance::{self, apart, hold, scenario};
use crate::isolation::{Running, eventually, isolated, peer};

/// An FR3 as the peer simulates it.
fn frictionless() -> ArmModel {
    let mut model = ArmModel::fr3();
    model.joints.iter_mut().for_each(|joint| joint.friction = 0.0);
    model
}

fn settings(address: &str) -> FrankaSettings {
    FrankaSettings::new(
        address,
        &RigFile { realtime: false, speed_share: 0.85, ..RigFile::default() },
        &scenario(),
    )
}

pub fn connect() -> Franka {
    let settings = settings("127.0.0.1:1337");
    eventually(|| Franka::connect(settings.clone()))
}

/// Runs `test` beside the peer, which is given `options`.
pub fn with_peer(options: &[&str], test: impl FnOnce(Running)) {
    isolated(&[], &[], || {
        let folder = tempfile::tempdir().unwrap();
        let model = folder.path().join("arm.json");
        std::fs::write(&model, serde_json::json!(frictionless()).to_string()).unwrap();
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers/franka_server.py");
        let mut server = std::process::Command::new(peer("franka/bin/python"));
        test(Running(
            server
                .arg("-B")
                .arg(script)
                .arg(model)
                .args(options)
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        ));
    });
}

fn at_home() -> (Franka, Pose) {
    let mut arm = connect();
    arm.move_home(&scenario().arm.home).unwrap();
    let pose = arm.observe().unwrap().pose;
    (arm, pose)
}

/// Starts the tool moving sideways at 20 cm/s, and gives the last target.
fn sweep(arm: &mut Franka, from: &Pose) -> Pose {
    let target = |step: u32| pose::displace(from, &(Vector6::y() * 0.01 * f64::from(step)));
    for step in 1..=10 {
        arm.act(Command::target(target(step), Gripper::Open)).unwrap();
    }
    target(10)
}

#[test]
#[ignore = "needs franka-sim"]
fn the_franka_conforms() {
    with_peer(&[], |_server| {
        let mut arm = connect();
        assert_eq!(
            (arm.backend(), &arm.setup().model, arm.setup().control_period),
            ("franka", &ArmModel::fr3(), 1e-3)
        );
        conformance::check(&mut arm);
    });
}

#[test]
#[ignore = "needs franka-sim"]
fn the_same_commands_give_the_simulators_path_within_5_mm() {
    let path = |robot: &mut dyn Robot| {
        robot.move_home(&scenario().arm.home).unwrap();
        let start = robot.setup().model.frames(&scenario().arm.home).tool;
        let step = |step: u32| {
            let [wave, double] =
                [1.0, 2.0].map(|rate| (1.0 - (rate * f64::from(step) * 0.08).cos()) / 2.0);
            let offset =
                Vector6::new(0.1 * wave, 0.12 * double, -0.1 * wave, 0.2 * wave, 0.0, 0.5 * double);
            hold(robot, Command::target(pose::displace(&start, &offset), Gripper::Open), 1).pose
        };
        Vec::from_iter((0..80).map(step))
    };
    with_peer(&[], |_server| {
        let mut scenario = scenario();
        scenario.physics_hz = 1000;
        let simulator = Simulator::new(scenario).unwrap().with_model(frictionless());
        let ours = path(&mut *simulator.rig(Seed(0), 0.0).unwrap().robot);
        let theirs = path(&mut connect());
        let worst = ours.iter().zip(&theirs).map(|(a, b)| apart(a, b)[0]).fold(0.0, f64::max);
        println!("The paths are at most {:.2} mm apart.", 1e3 * worst);
        assert!(worst < 0.005 && apart(&theirs[0], &theirs[25])[0] > 0.12);
    });
}

#[test]
#[ignore = "needs franka-sim"]
fn a_stall_holds_the_arm_a_panic_stops_it_and_a_vanished_server_is_an_error() {
    with_peer(&[], |server| {
        let (mut arm, start) = at_home();
        let last = sweep(&mut arm, &start);
        std::thread::sleep(Duration::from_secs(2));
        let held = arm.observe().unwrap();
        assert!(apart(&held.pose, &last)[0] < 0.02 && held.joint_speeds.amax() < 0.01, "{held:?}");

        // A panic unwinds into the driver, which brakes short of the last target, 0.1 m on. This
        // one skips the panic hook: printing a backtrace takes so long that the arm arrives first,
        // as in any other stall.
        let panicked = std::thread::spawn(move || {
            sweep(&mut arm, &last);
            std::panic::resume_unwind(Box::new("on purpose"))
        });
        assert_eq!(panicked.join().unwrap_err().downcast_ref(), Some(&"on purpose"));
        let mut arm = connect();
        let stopped = arm.observe().unwrap();
        // The peer's own hold chatters, so rest is judged by position.
        std::thread::sleep(Duration::from_millis(300));
        println!("It stopped after {:.4} m.", apart(&stopped.pose, &last)[0]);
        assert!((0.05..0.1).contains(&apart(&stopped.pose, &last)[0]), "{stopped:?}");
        assert!(apart(&arm.observe().unwrap().pose, &stopped.pose)[0] < 0.001);

        let command = Command::target(stopped.pose, Gripper::Open);
        hold(&mut arm, command, 3);
        drop(server);
        let started = Instant::now();
        assert!(
            matches!(arm.act(command), Err(RobotError::Fault(_)))
                && arm.observe().is_err()
                && arm.recover().is_err()
        );
        drop(arm);
        assert!(started.elapsed() < Duration::from_secs(5));
    });
}

#[test]
#[ignore = "needs franka-sim"]
fn a_reflex_refuses_every_command_until_a_recovery_which_itself_moves_nothing() {
    with_peer(&["count lost packets"], |_server| {
        // The peer trips when this process is frozen. A busy machine may trip it sooner.
        let mut arm = connect();
        let command = Command::target(
            pose::displace(&arm.observe().unwrap().pose, &(Vector6::y() * 0.05)),
            Gripper::Open,
        );
        let freeze =
            format!("sleep 0.05; kill -STOP {0}; sleep 0.3; kill -CONT {0}", std::process::id());
        drop(arm.act(command));
        let mut freezer = std::process::Command::new("sh").args(["-c", &freeze]).spawn().unwrap();
        let reflex = (0..100).find_map(|_| arm.act(command).err()).expect("no reflex");
        freezer.wait().unwrap();
        assert!(
            matches!(&reflex, RobotError::Reflex(cause) if cause.contains("communication_constraints")),
            "{reflex}"
        );
        assert!(matches!(arm.move_home(&scenario().arm.home), Err(RobotError::Reflex(_))));

        std::thread::sleep(Duration::from_secs(1));
        arm.recover().unwrap();
        let before = arm.observe().unwrap();
        std::thread::sleep(Duration::from_millis(500));
        assert!(apart(&arm.observe().unwrap().pose, &before.pose)[0] < 0.001);
        let back =
            Command::target(pose::displace(&before.pose, &(Vector6::y() * -0.05)), Gripper::Open);
        eventually(|| {
            arm.act(back).inspect_err(|_| arm.recover().unwrap()).and_then(|_| {
                match arm.observe()? {
                    now if now.pose.translation.y < before.pose.translation.y - 0.02 => Ok(()),
                    _ => Err(RobotError::Fault("not there yet".into())),
                }
            })
        });
    });
}

#[test]
fn an_arm_that_is_not_there_is_an_error_that_names_it() {
    let port =
        std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let settings = settings(&port);
    assert!(Franka::connect(settings).err().unwrap().to_string().starts_with(&port));
}
