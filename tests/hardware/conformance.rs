//! What every `Robot` must do.

use nalgebra::Vector6;
use showhow::base::{Described, Seed};
use showhow::robot::{
    Command, Delta, Gripper, Joints, Motion, Pose, Robot, RobotError, RobotState, pose,
};
use showhow::scenarios::Scenario;
use showhow::sim::Simulator;
use showhow::teach::Backend;

/// The sanitizer's, whose bottle stands well below the hand.
pub fn scenario() -> Scenario {
    Scenario::load("push-sanitizer").unwrap()
}

/// The state after `steps` of one command.
pub fn hold(robot: &mut dyn Robot, command: Command, steps: usize) -> RobotState {
    (0..steps).for_each(|_| assert_eq!(robot.act(command).unwrap().gripper, command.gripper));
    robot.observe().unwrap()
}

/// In metres and in radians.
pub fn apart(a: &Pose, b: &Pose) -> [f64; 2] {
    [pose::linear, pose::angular].map(|part| part(&pose::difference(a, b)).norm())
}

pub fn check(robot: &mut dyn Robot) {
    let home = scenario().arm.home;
    let setup = robot.setup().clone();
    for bad in [Joints::zeros(), home * f64::NAN] {
        assert!(matches!(robot.move_home(&bad), Err(RobotError::InvalidHome)));
    }
    robot.move_home(&home).unwrap();
    let start = robot.observe().unwrap();
    assert!(
        (start.joints - home).amax() < 0.02
            && start.joint_speeds.amax() < 0.05
            && start.gripper_width > 0.07
    );
    assert!(apart(&start.pose, &setup.model.frames(&start.joints).tool)[0] < 1e-9);

    // It reaches a target, and its clock advances by one period for each command.
    let target = pose::displace(&start.pose, &Vector6::new(0.03, -0.03, 0.02, 0.0, 0.1, 0.1));
    let there = hold(robot, Command::target(target, Gripper::Closed), 40);
    let [distance, angle] = apart(&there.pose, &target);
    let periods = (there.time - start.time) / setup.action_period;
    assert!(
        distance < 0.004 && angle < 0.03 && there.gripper_width < 0.005,
        "{distance} {angle} {there:?}"
    );
    assert!((39.5..44.0).contains(&periods), "{periods}");

    // A target that is not finite is refused with its gripper command, and the arm stays.
    let invalid = pose::displace(&target, &(Delta::x() * f64::NAN));
    assert!(matches!(
        robot.act(Command::target(invalid, Gripper::Open)),
        Err(RobotError::InvalidTarget)
    ));
    let guide = Command { motion: Motion::Guide, gripper: Gripper::Closed };
    assert_eq!(robot.act(guide).unwrap(), guide);
    let guided = hold(robot, guide, 10);
    assert!(apart(&guided.pose, &there.pose)[0] < 0.005 && guided.gripper_width < 0.005);

    // A wild target is cut down to the limits, and what was applied is returned.
    let mut now = guided;
    let wild = pose::displace(&target, &Vector6::new(0.0, 0.0, 9.0, 0.0, 0.0, 0.0));
    for _ in 0..30 {
        let Motion::Target(applied) =
            robot.act(Command::target(wild, Gripper::Open)).unwrap().motion
        else {
            panic!()
        };
        assert!(apart(&applied, &now.pose)[0] < setup.limits.max_offset + 0.01);
        now = robot.observe().unwrap();
        assert!(
            setup.limits.excursion(&now.pose).norm() < 0.03
                && setup.model.joint_margin(&now.joints) > 0.0
        );
        assert!(
            now.joint_speeds
                .iter()
                .zip(&setup.model.joints)
                .all(|(speed, it)| speed.abs() < it.max_speed)
        );
    }
    assert!(
        now.pose.translation.z > start.pose.translation.z + 0.25 && now.gripper_width > 0.07,
        "{now:?}"
    );

    robot.move_home(&home).unwrap();
    assert!((robot.observe().unwrap().joints - home).amax() < 0.02);
}

#[test]
fn the_simulator_conforms() {
    check(&mut *Simulator::new(scenario()).unwrap().rig(Seed(0), 0.0).unwrap().robot);
}
