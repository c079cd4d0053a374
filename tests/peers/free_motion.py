"""Drives an arm in MuJoCo with the torques in a JSON file, and prints its joint angles after each step."""

import json
import sys
from pathlib import Path

import mujoco
from mjcf import describe

job = json.loads(Path(sys.argv[1]).read_text())
options = f'gravity="0 0 0" integrator="implicit" timestep="{job["period"]}"'
model = mujoco.MjModel.from_xml_string(describe(job["model"], options))
data = mujoco.MjData(model)
data.qpos[:] = job["start"]
angles = []
for torques in job["torques"]:
    data.qfrc_applied[:] = torques
    mujoco.mj_step(model, data)
    angles.append(data.qpos.tolist())
print(json.dumps(angles))
