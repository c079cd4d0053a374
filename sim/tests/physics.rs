//! The simulated arm and objects against what mechanics says they should do.

mod common;

use common::{attempt, simulator, state};
use nalgebra::{Matrix6, SMatrix, Vector3, Vector6};
use showhow_base::{Described, Seed};
use showhow_robot::{ArmModel, Command, Gripper, Joints, Motion, Pose, pose};
use showhow_scenarios::{Modality, Scenario};
use showhow_sim::Simulator;
use showhow_teach::{Backend, Observation, Script, Trajectory, run_episode};

/// Moves the tool through these poses in straight lines of 1.5 s, with a rest of 0.5 s at each.
fn drive(simulator: &Simulator, gripper: Gripper, poses: &[Pose]) -> Trajectory {
    let scenario = simulator.scenario();
    let home = ArmModel::panda().frames(&scenario.arm.home).tool;
    let leg = |(from, to): (&Pose, &Pose)| {
        (1..=40)
            .map(|step| {
                Command::target(from.lerp_slerp(to, f64::from(step.min(30)) / 30.0), gripper)
            })
            .collect::<Vec<_>>()
    };
    let commands = [&home].into_iter().chain(poses).zip(poses).flat_map(leg).collect();
    run_episode(
        &mut simulator.rig(Seed(0), 0.0).unwrap(),
        scenario,
        &state(0),
        &mut Script(commands),
    )
    .unwrap()
}

fn pointing_down(position: Vector3<f64>) -> Pose {
    Pose::new(position, Vector3::x() * std::f64::consts::PI)
}

fn start_of(simulator: &Simulator, body: &str) -> Vector3<f64> {
    state(0).body_poses(simulator.scenario())[simulator.scenario().body_index(body)]
        .translation
        .vector
}

fn pose_of(simulator: &Simulator, seen: &Observation, body: &str) -> Pose {
    seen.objects.as_ref().unwrap()[simulator.scenario().body_index(body)].pose
}

#[test]
fn without_friction_the_pressing_force_is_within_5_percent_of_the_law() {
    let mut model = ArmModel::panda();
    model.joints.iter_mut().for_each(|joint| joint.friction = 0.0);
    let simulator = simulator("open-drawer").with_model(model.clone()).with_wrist_sensor(true);
    let top = start_of(&simulator, "cabinet") + Vector3::new(0.04, 0.0, 0.319);
    for depth in [0.012, 0.025, 0.04] {
        let above = pointing_down(top + Vector3::z() * 0.05);
        let below = pointing_down(top - Vector3::z() * depth);
        let pressed = drive(&simulator, Gripper::Closed, &[above, below, below]);
        let (robot, Motion::Target(target)) =
            (pressed.last.robot, pressed.frames.last().unwrap().applied.motion)
        else {
            panic!("not a target")
        };

        // At rest, (J' Kx J + Kq)(q_d - q) = J' w, with Polymetis's gains.
        let frames = model.frames(&robot.joints);
        let flange = frames.jacobian(&frames.flange);
        let tool = frames.jacobian(&frames.tool);
        let stiffness = flange.transpose()
            * Matrix6::from_diagonal(&Vector6::new(750.0, 750.0, 750.0, 15.0, 15.0, 15.0))
            * flange
            + SMatrix::from_diagonal(&Joints::from([40.0, 30.0, 50.0, 25.0, 35.0, 25.0, 10.0]));
        let compliance = tool * stiffness.try_inverse().unwrap() * tool.transpose();
        let predicted =
            (compliance.try_inverse().unwrap() * pose::difference(&target, &robot.pose)).z;
        let measured = robot.wrist_wrench.unwrap().z;
        println!("{depth} m deep: {measured:.2} N against {predicted:.2} N");
        assert!(predicted < -700.0 * depth && (measured / predicted - 1.0).abs() < 0.05);
    }
}

#[test]
fn each_joint_breaks_away_at_its_stated_torque() {
    let simulator = simulator("open-drawer");
    for (joint, friction) in [0.27, 0.44, 0.32, 0.64, 0.42, 0.15, 0.28].into_iter().enumerate() {
        let travel = |torque: f64| {
            let mut world = simulator.world(&state(0));
            let start = world.joints()[joint];
            (0..400).for_each(|_| world.step(&Joints::ith(joint, torque)));
            (world.joints()[joint] - start) * torque.signum()
        };
        for sign in [1.0, -1.0] {
            let stuck = travel(sign * 0.95 * friction);
            let moved = travel(sign * 1.05 * friction);
            println!("joint {joint}: {stuck:e} rad at 95% and {moved:e} rad at 105%");
            assert!(stuck.abs() < 1e-4 && moved > 2e-3);
        }
    }
}

#[test]
fn a_joint_stops_at_the_end_of_its_range() {
    let mut world = simulator("open-drawer").world(&state(0));
    (0..1200).for_each(|_| world.step(&Joints::ith(6, 2.0)));
    assert!((world.joints()[6] - 2.8973).abs() < 0.01);
}

#[test]
fn a_held_glass_slips_under_a_millimetre_during_the_turn() {
    let simulator = simulator("flip-glass");
    for (number, modality) in [Modality::Kinesthetic, Modality::Vr, Modality::Spacemouse]
        .into_iter()
        .cycle()
        .take(12)
        .enumerate()
    {
        let flip = attempt(&simulator, "expert", modality, number);
        let in_the_air = flip.observations().filter(|seen| {
            seen.progress.stages > 0 && pose_of(&simulator, seen, "glass").translation.z > 0.15
        });
        let in_hand: Vec<Pose> = in_the_air
            .map(|seen| seen.robot.pose.inverse() * pose_of(&simulator, seen, "glass"))
            .collect();
        let slip = in_hand
            .iter()
            .map(|held| pose::linear(&pose::difference(held, &in_hand[0])).norm())
            .fold(0.0, f64::max);
        println!("{modality}: {:.2} mm", 1e3 * slip);
        assert!(flip.outcome.success && in_hand.len() > 40 && slip < 1e-3);
    }
}

#[test]
fn only_friction_holds_a_glass_so_a_heavy_one_slips_and_a_released_one_falls() {
    let mut scenario = Scenario::load("flip-glass").unwrap();
    let simulator = Simulator::new(scenario.clone()).unwrap();
    let commands = |trajectory: Trajectory| {
        trajectory
            .frames
            .into_iter()
            .map(|frame| (frame.observation.progress.stages, frame.requested))
    };
    let let_go = |(stages, command)| {
        if stages >= 2 { Command { gripper: Gripper::Open, ..command } } else { command }
    };
    let mut script: Vec<Command> =
        commands(attempt(&simulator, "expert", Modality::Vr, 0)).map(let_go).collect();
    let turned = script.iter().rposition(|command| command.gripper == Gripper::Closed).unwrap() + 1;
    script.truncate(turned);
    // It opens while the hand passes the gap between the risers.
    let Motion::Target(mut gap) = script[turned - 1].motion else { panic!("not a target") };
    gap.translation.vector =
        (start_of(&simulator, "riser") + start_of(&simulator, "target")) / 2.0 + Vector3::z() * 0.2;
    script.extend(
        [Command::target(gap, Gripper::Closed); 40]
            .into_iter()
            .chain([Command::target(gap, Gripper::Open); 40]),
    );
    let dropped = run_episode(
        &mut simulator.rig(Seed(0), 0.0).unwrap(),
        &scenario,
        &state(0),
        &mut Script(script),
    )
    .unwrap();
    assert!(dropped.last.progress.failed && dropped.last.gripper == Gripper::Open);

    // Two fingers at 30 N with a friction of 0.75 carry 45 N.
    let glass = scenario.body_index("glass");
    scenario.bodies[glass].mass = Some(5.5);
    scenario.time_limit = 12.0;
    let heavy = Simulator::new(scenario).unwrap();
    let lift = attempt(&heavy, "expert", Modality::Vr, 0);
    assert!(
        lift.outcome.stages == 1
            && lift.observations().all(|seen| pose_of(&heavy, seen, "glass").translation.z < 0.145)
    );
}

#[test]
fn resting_objects_do_not_creep() {
    for name in
        ["open-drawer", "flip-glass", "push-sanitizer", "../examples/cube-in-cup/scenario.toml"]
    {
        let mut world = simulator(name).world(&state(0));
        let [settled, later] = [1, 30].map(|seconds| {
            (0..400 * seconds).for_each(|_| world.step(&Joints::zeros()));
            world.snapshot().bodies
        });
        for (before, after) in settled.iter().zip(later) {
            let drift = pose::difference(&after.pose, &before.pose);
            assert!(
                pose::linear(&drift).norm() < 2e-5 && pose::angular(&drift).norm() < 5e-4,
                "{name}: {drift}"
            );
        }
    }
}

#[test]
fn the_pump_needs_about_20_newtons_and_an_off_centre_press_fails() {
    let simulator = simulator("push-sanitizer").with_wrist_sensor(true);
    let press = |aside: f64| {
        let top = start_of(&simulator, "pump") + Vector3::new(0.0, aside, 0.009);
        drive(
            &simulator,
            Gripper::Closed,
            &[0.03, -0.02, -0.045].map(|height| pointing_down(top + Vector3::z() * height)),
        )
    };
    let centred = press(0.0);
    let force_at = |stages| {
        -centred
            .observations()
            .find(|seen| seen.progress.stages == stages)
            .unwrap()
            .robot
            .wrist_wrench
            .unwrap()
            .z
    };
    assert!(
        (11.0..14.0).contains(&force_at(2)) && (18.5..21.5).contains(&force_at(3)),
        "{} and {}",
        force_at(2),
        force_at(3)
    );

    // The fingertip catches the rim, starts the stroke, and slides off.
    let off_centre = press(0.026);
    let pump = off_centre.last.objects.unwrap()[simulator.scenario().body_index("pump")];
    assert!(
        off_centre.outcome.stages == 2 && pump.joint < 0.002,
        "{:?}, {pump:?}",
        off_centre.outcome
    );
}

#[test]
fn a_push_from_the_side_tips_the_bottle() {
    let simulator = simulator("push-sanitizer");
    let neck = start_of(&simulator, "pump") - Vector3::z() * 0.005;
    let pushed = drive(
        &simulator,
        Gripper::Closed,
        &[-0.08, 0.08].map(|aside| pointing_down(neck + Vector3::y() * aside)),
    );
    assert!(pushed.last.progress.failed);
}

#[test]
fn the_wrench_estimate_is_biased_by_about_2_newtons_and_blind_to_a_guided_press() {
    let simulator = simulator("push-sanitizer").with_wrist_sensor(true);
    let teleoperated = attempt(&simulator, "expert", Modality::Vr, 0);
    let free: Vec<f64> = teleoperated
        .observations()
        .filter(|seen| seen.progress.stages == 0)
        .map(|seen| seen.robot.wrench.xyz().norm())
        .collect();
    assert!((1.0..3.0).contains(&(free.iter().sum::<f64>() / free.len() as f64)));

    let guided = attempt(&simulator, "expert", Modality::Kinesthetic, 0);
    let pressed = guided.observations().find(|seen| seen.progress.stages == 3).unwrap().robot;
    assert!(pressed.wrist_wrench.unwrap().z < -18.0 && pressed.wrench.z.abs() < 6.0);
}

#[test]
fn a_hinged_lid_from_a_urdf_falls_to_its_stop() {
    let folder = tempfile::tempdir().unwrap();
    let link = |name, size, centre| {
        let inertia = r#"<mass value="0.1"/><inertia ixx="1e-4" ixy="0" ixz="0" iyy="1e-4" iyz="0" izz="2e-4"/>"#;
        let origin = format!(r#"<origin xyz="{centre}"/>"#);
        format!(
            r#"<link name="{name}"><inertial>{origin}{inertia}</inertial><collision>{origin}<geometry><box size="{size}"/></geometry></collision></link>"#
        )
    };
    let hinge = r#"<joint name="hinge" type="revolute"><parent link="base"/><child link="lid"/><origin xyz="0 0 0.2"/>
        <axis xyz="0 1 0"/><limit lower="0" upper="0.7" effort="0" velocity="0"/><dynamics damping="0.01"/></joint>"#;
    let urdf = format!(
        r#"<robot name="box">{}{}{hinge}</robot>"#,
        link("lid", "0.1 0.1 0.01", "0.05 0 0"),
        link("base", "0.1 0.1 0.1", "0 0 0.05")
    );
    std::fs::write(folder.path().join("box.urdf"), urdf).unwrap();
    let text = format!(
        "{}\n[[urdf]]\nname = 'box'\nfile = 'box.urdf'\nposition = [0.4, 0.4, 0]\nfree = true",
        Scenario::BUILT_IN[0].1
    );
    let simulator = Simulator::new(Scenario::parse(&text, folder.path()).unwrap()).unwrap();
    let mut world = simulator.world(&state(0));
    (0..800).for_each(|_| world.step(&Joints::zeros()));
    let lid = world.snapshot().bodies[simulator.scenario().body_index("box/lid")];
    assert!(
        (lid.joint - 0.7).abs() < 0.01
            && (lid.pose.translation.vector - Vector3::new(0.4, 0.4, 0.2)).norm() < 2e-3,
        "{lid:?}"
    );
}
