//! The driver on the twin: no start, limit or load moves the arm, and a stop stops it.

use nalgebra::{Vector3, Vector6};
use showhow::base::{Described, Random, Seed};
use showhow::hardware::{Franka, FrankaSettings};
use showhow::robot::{ArmModel, Command, Gripper, Joints, Motion, Robot, RobotError, pose};
use showhow::scenarios::Scenario;
use showhow::sim::twin::{Mode, Request, Status, TwinSettings};

use crate::bench::{AT_REST, Bench, CAUTIOUS, hurried, load, rig};
use crate::conformance::{apart, scenario};

const GUIDE: Command = Command { motion: Motion::Guide, gripper: Gripper::Open };

/// The sanitizer's scenario with nothing that the arm can touch.
fn empty_room() -> Scenario {
    let mut scenario = scenario();
    scenario
        .bodies
        .iter_mut()
        .filter(|body| body.parent.is_none())
        .for_each(|body| body.position.x += 5.0);
    scenario
}

/// Anywhere in the joint range. Every fourth has a joint within the last 0.04 rad of it.
fn posture(number: usize, random: &mut Random) -> Joints {
    let model = ArmModel::panda();
    let mut joints = Joints::from_fn(|joint, _| {
        let [low, high] = model.joints[joint].range;
        low.midpoint(high) + (high - low) / 2.0 * random.symmetric()
    });
    if number.is_multiple_of(4) {
        let joint = random.below(7);
        let end = random.below(2);
        let depth = 0.04 * random.symmetric().abs();
        joints[joint] = model.joints[joint].range[end] + if end == 0 { depth } else { -depth };
    }
    joints
}

fn hindrance<T: std::fmt::Debug>(result: Result<T, RobotError>) -> String {
    let Err(RobotError::Hindered(cause)) = result else { panic!("{result:?}") };
    cause
}

fn speed(status: &Status) -> f64 {
    status.tool_speed
}

#[test]
fn from_any_pose_an_untouched_arm_that_is_connected_loosened_or_held_stays_at_rest() {
    let bench = Bench::new(empty_room(), hurried());
    let mut random = Seed(16).random();
    let mut fastest = 0.0f64;
    let mut outside = 0;
    for number in 0..200 {
        let joints = posture(number, &mut random);
        for limits in ["", CAUTIOUS] {
            bench.request(Request::Place(joints));
            bench.clear();
            let mut arm = bench.connect(&rig(limits));
            (0..6).for_each(|_| assert_eq!(arm.act(GUIDE).unwrap(), GUIDE));

            // Each change of mode: to a target where it stands, to a stop, and loose again.
            let here = arm.observe().unwrap().pose;
            (0..4).for_each(|_| assert!(arm.act(Command::target(here, Gripper::Open)).is_ok()));
            arm.stop();
            arm.act(GUIDE).unwrap();
            outside += usize::from(arm.setup().limits.excursion(&here).norm() > 0.0);
            drop(arm);
            fastest = fastest.max(bench.most(0.0, speed));
            assert!(fastest < 0.02, "{fastest} m/s from {joints:?} under `{limits}`");
        }
    }
    println!(
        "The fastest tool: {:.3} mm/s. {outside} of 400 starts were outside the workspace.",
        1e3 * fastest
    );
    assert!(outside > 200);
}

#[test]
fn a_hand_leads_the_arm_out_of_the_workspace_and_back_in_and_no_wall_throws_it() {
    let bench = Bench::new(empty_room(), TwinSettings { pace: 4.0, ..hurried() });
    let mut arm = bench.connect(&rig(CAUTIOUS));
    arm.check_floats().unwrap();
    let mut lead = |goal: Vector3<f64>| {
        let start = bench.now();
        bench.request(Request::Lead(goal));
        while bench.events.try_iter().all(|event| !event.contains("lets go")) {
            arm.act(GUIDE).unwrap();
            assert!(bench.now() < start + 20.0, "{:?}", bench.twin.status());
        }
        let force = bench.most(start, |status| status.force.norm());
        let released = bench.now();
        (0..20).for_each(|_| assert!(arm.act(GUIDE).is_ok()));
        let drift = (bench.twin.status().tool.translation.vector - goal).norm();
        assert!(bench.most(released + 0.5, speed) < AT_REST && drift < 0.015, "{drift} m");
        force
    };
    lead(Vector3::new(0.45, 0.0, 0.25));
    let outward = lead(Vector3::new(0.45, 0.0, 0.05));
    let inward = lead(Vector3::new(0.45, 0.0, 0.25));
    assert!(outward > 12.0 && inward < outward - 4.0, "{outward} N out, and {inward} N in");
}

#[test]
fn a_wrong_payload_is_refused_before_any_torque_and_a_slight_one_before_the_arm_is_fast() {
    // Another program has left 2 kg behind, and the rig file says nothing.
    let bench = Bench::new(scenario(), TwinSettings { declared_payload: load(2.0), ..hurried() });
    let refusal =
        Franka::connect(FrankaSettings::new(&bench.host, &rig(""), &scenario())).err().unwrap();
    assert!(refusal.to_string().contains("2.00 kg"), "{refusal}");

    // The rig file names what is not there.
    let mut arm = bench.connect(&rig("payload = { mass = 1, centre = [0, 0, 0.05] }"));
    assert!(
        hindrance(arm.act(GUIDE)).contains("`payload`")
            && hindrance(arm.check_floats()).contains("`payload`")
    );
    assert!(hindrance(arm.move_home(&scenario().arm.home)).contains("`payload`"));
    assert_eq!(bench.most(0.0, |status| f64::from(status.mode == Mode::Moving)), 0.0);
    drop(arm);
    bench.connect(&rig("payload = { mass = 0 }")).check_floats().unwrap();

    // The hand carries a camera that nobody has named. The torque sensors cannot tell it from their
    // bias.
    let bench =
        Bench::new(scenario(), TwinSettings { payload: load(0.2), ..TwinSettings::default() });
    assert!(hindrance(bench.connect(&rig("")).check_floats()).contains("drifts"));
    assert!(bench.most(0.0, speed) < 0.02, "{}", bench.most(0.0, speed));
    bench.connect(&rig("payload = { mass = 0.2, centre = [0, 0, 0.05] }")).check_floats().unwrap();
}

#[test]
fn the_way_home_keeps_to_the_speed_share_and_presses_no_harder_than_a_target_may() {
    let home = scenario().arm.home;
    let mut start = scenario().arm.home;
    start[0] = 0.8;
    let bench =
        Bench::new(scenario(), TwinSettings { joints: Some(start), pace: 5.0, ..hurried() });
    let mut arm = bench.connect(&rig("speed_share = 0.05\nmax_offset = 0.02"));
    arm.move_home(&home).unwrap();
    assert!(bench.most(0.0, |status| status.joint_speeds.amax()) < 1.1 * 0.05 * 2.175);
    assert!((bench.twin.status().joints - home).amax() < 0.02);

    // A hand holds the tool where it is.
    drop(arm);
    bench.request(Request::Place(start));
    let mut arm = bench.connect(&rig("max_offset = 0.01"));
    arm.act(GUIDE).unwrap();
    bench.request(Request::Push(Vector3::new(-14.0, 14.0, 0.0)));
    assert!(hindrance(arm.move_home(&home)).contains("held back"));
}

#[test]
fn a_way_home_through_the_table_or_the_arm_is_refused_and_any_other_touches_nothing() {
    let scenario = Scenario::load("write").unwrap();
    let mut random = Seed(5).random();
    let bench = Bench::new(scenario.clone(), hurried());
    let mut causes = Vec::new();
    let mut arrivals = 0;
    for number in 1..400 {
        let joints = posture(number, &mut random);
        if bench.twin.request(Request::Place(joints)).is_err() {
            continue;
        }
        bench.clear();
        let mut arm = bench.connect(&rig(""));
        // The way is checked first, so only a few need to be gone in full.
        match arm.move_home_unless(&scenario.arm.home, || arrivals >= 6) {
            Ok(()) => arrivals += 1,
            Err(RobotError::Stopped) => continue,
            Err(RobotError::Hindered(cause)) => {
                assert!(
                    cause.contains("straight way home") && bench.most(0.0, speed) < 1e-3,
                    "{cause}"
                );
                causes.push(cause);
            }
            Err(error) => panic!("{error} from {joints:?}"),
        }
        assert!(bench.most(0.0, |status| status.force.norm()) < 0.1, "{joints:?}");
    }
    let count = |words: &str| causes.iter().filter(|cause| cause.contains(words)).count();
    let counts = ["the table", "its own", "the workspace"].map(count);
    assert!(arrivals == 6 && counts.iter().all(|&count| count > 0), "{counts:?}");
}

/// Sends targets along y at this speed for half a second.
fn sweep(arm: &mut Franka, speed: f64) {
    let start = arm.observe().unwrap().pose;
    let target =
        |step: u32| pose::displace(&start, &(Vector6::y() * speed * 0.05 * f64::from(step)));
    (1..=10)
        .for_each(|step| assert!(arm.act(Command::target(target(step), Gripper::Open)).is_ok()));
}

#[test]
fn a_stop_a_stall_and_a_dropped_driver_bring_a_fast_arm_to_rest_within_half_a_second() {
    let bench = Bench::new(empty_room(), TwinSettings::default());
    for (limits, speed) in [("", 0.2), ("", 1.0), ("speed_share = 0.85", 1.0)] {
        for ending in ["stop", "stall", "drop"] {
            bench.request(Request::Place(scenario().arm.home));
            let mut arm = bench.connect(&rig(limits));
            sweep(&mut arm, speed);
            let before = bench.twin.status();
            match ending {
                "stop" => arm.stop(),
                "drop" => drop(arm),
                _ => {}
            }
            let time = bench.stopping_time(before.time);
            let distance = apart(&bench.twin.status().tool, &before.tool)[0];
            println!(
                "{ending} at {:.2} m/s: {time:.2} s and {:.0} mm",
                before.tool_speed,
                1e3 * distance
            );
            assert!(
                before.tool_speed > 0.15
                    && time < 0.5
                    && !matches!(bench.twin.status().mode, Mode::Reflex(_))
            );
        }
    }
}
