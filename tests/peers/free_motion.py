"""Drives an arm in MuJoCo with the torques in a JSON file, and prints its joint angles after each step."""

import json
import sys
from pathlib import Path

import mujoco

job = json.loads(Path(sys.argv[1]).read_text())


def text(numbers):
    return " ".join(map(str, numbers))


def placed(pose):
    x, y, z, w = pose["rotation"]
    return f'pos="{text(pose["translation"])}" quat="{w} {x} {y} {z}"'


def inertial(it):
    moments = text(it["tensor"][at] for at in (0, 4, 8, 1, 2, 5))
    return f'<inertial mass="{it["mass"]}" pos="{text(it["centre"])}" fullinertia="{moments}"/>'


arm = job["model"]
bodies = f"<body {placed(arm['flange'])}>{inertial(arm['hand']['inertia'])}</body>"
for joint in reversed(arm["joints"]):
    hinge = f'<joint axis="0 0 1" armature="{joint["armature"]}" damping="{joint["damping"]}"/>'
    bodies = f"<body {placed(joint['origin'])}>{inertial(joint['link'])}{hinge}{bodies}</body>"
options = f'<option gravity="0 0 0" integrator="implicit" timestep="{job["period"]}"/>'
model = mujoco.MjModel.from_xml_string(f"<mujoco>{options}<worldbody>{bodies}</worldbody></mujoco>")
data = mujoco.MjData(model)
data.qpos[:] = job["start"]
angles = []
for torques in job["torques"]:
    data.qfrc_applied[:] = torques
    mujoco.mj_step(model, data)
    angles.append(data.qpos.tolist())
print(json.dumps(angles))
