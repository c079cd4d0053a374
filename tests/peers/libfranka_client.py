"""Drives the arm and the hand at a host with libfranka 0.9.2, and prints what happened as JSON."""

import json
import math
import sys

from panda_py import libfranka

host = sys.argv[1]
robot = libfranka.Robot(host, libfranka.RealtimeConfig.kIgnore)
robot.set_collision_behavior([40.0] * 7, [40.0] * 7, [40.0] * 6, [40.0] * 6)
robot.set_joint_impedance([3000.0] * 7)
result = {"version": robot.server_version()}


def run(control, command, seconds, **options):
    """Runs a motion whose commands come from the first state, the newest state and the time. Gives both its ends."""
    first, time = None, 0.0

    def callback(state, period):
        nonlocal first, time
        first = first or {"q": list(state.q_d), "pose": list(state.O_T_EE_c)}
        time += period.to_msec() / 1000
        answer = command(first, state, time)
        return libfranka.motion_finished(answer) if time >= seconds else answer

    before = robot.read_once()
    control(callback, **options)
    after = robot.read_once()
    return {"turn": after.q[0] - before.q[0], "rise": after.O_T_EE[14] - before.O_T_EE[14]}


def rise(time):
    """Goes smoothly from 0 to 1 in a second."""
    share = min(time, 1.0)
    return share - math.sin(2 * math.pi * share) / (2 * math.pi)


def bump(time):
    """The rate of `rise`."""
    return 1 - math.cos(2 * math.pi * min(time, 1.0))


def spring(first, state, time):
    target = [first["q"][0] + 0.2 * rise(time), *first["q"][1:]]
    gains = [(300, 25)] * 4 + [(50, 5)] * 3
    return libfranka.Torques(
        [k * (t - q) - d * dq for (k, d), t, q, dq in zip(gains, target, state.q, state.dq, strict=True)]
    )


def joint_positions(first, _state, time):
    return libfranka.JointPositions([first["q"][0] - 0.2 * rise(time), *first["q"][1:]])


def joint_velocities(_first, _state, time):
    return libfranka.JointVelocities([0.2 * bump(time)] + [0.0] * 6)


def poses(first, _state, time):
    pose = list(first["pose"])
    pose[14] += 0.05 * rise(time)
    return libfranka.CartesianPose(pose)


def twists(_first, _state, time):
    return libfranka.CartesianVelocities([0, 0, -0.05 * bump(time), 0, 0, 0])


def reflex_of(control, command, **options):
    """The message of a motion that must end in a reflex, from which the arm is then recovered."""
    try:
        run(control, command, 5.0, **options)
    except Exception as error:
        assert robot.read_once().robot_mode == libfranka.RobotMode.kReflex
        robot.automatic_error_recovery()
        robot.read(lambda state: max(map(abs, state.dq)) > 1e-3)
        return str(error)
    return "no reflex"


result["torques"] = run(robot.control, spring, 1.5)
result["joint_positions"] = run(robot.control_joint_position, joint_positions, 1.1)
result["joint_velocities"] = run(robot.control_joint_velocity, joint_velocities, 1.1)
result["poses"] = run(robot.control_cartesian_pose, poses, 1.1)
result["twists"] = run(robot.control_cartesian_velocity, twists, 1.1)

unfiltered = {"limit_rate": False, "cutoff_frequency": 1000.0}
result["torque_step"] = reflex_of(robot.control, lambda *_: libfranka.Torques([5.0] + [0.0] * 6), **unfiltered)
result["speed_step"] = reflex_of(
    robot.control_joint_velocity, lambda *_: libfranka.JointVelocities([0.5] + [0.0] * 6), **unfiltered
)
result["spin"] = reflex_of(robot.control, lambda *_: libfranka.Torques([0.0] * 6 + [-6.0]))
result["dive"] = reflex_of(
    robot.control_cartesian_velocity, lambda *_: libfranka.CartesianVelocities([0, 0, -0.12, 0, 0, 0])
)

hand = libfranka.Gripper(host)
result["travel_before_homing"] = hand.read_once().max_width
result["hand"] = [hand.homing(), hand.move(0.03, 0.1)]
result["width"] = hand.read_once().width
result["hand"] += [hand.grasp(0.02, 0.1, 30, 0.005, 0.005), hand.stop()]
print(json.dumps(result))
