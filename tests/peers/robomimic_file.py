"""Writes made-up demonstrations with h5py, laid out as robomimic's dataset_states_to_obs.py lays them out."""

import json
import sys

import h5py
import numpy as np

random, lengths = np.random.default_rng(0), [4 + number for number in range(12)]
settings = {"robots": ["Panda"]} | ({} if "without-rate" in sys.argv else {"control_freq": 20})
with h5py.File(sys.argv[1], "w") as file:
    data = file.create_group("data")
    data.attrs["env_args"] = json.dumps({"env_name": "Lift", "env_kwargs": settings})
    for number, length in enumerate(lengths):
        demo = data.create_group(f"demo_{number}")
        demo.attrs["num_samples"], demo.attrs["model_file"] = length, "<mujoco/>" * 5000
        demo["actions"] = np.tile([1, 0, -0.5, 0, 0, 0.2, 1], (length, 1))
        demo["rewards"], demo["dones"] = np.zeros(length), (np.arange(length) == length - 1).astype(int)
        rows = {
            "robot0_eef_pos": [0.1, 0.2, number],
            "robot0_eef_quat": [0, 0, 0, 1],
            "robot0_gripper_qpos": [0.03, -0.03],
        }
        for key, row in (rows | {"object": range(10), "robot0_joint_pos": range(7)}).items():
            demo[f"obs/{key}"] = np.tile(np.float64(row), (length, 1))
        pictures = random.integers(0, 256, (length, 16, 24, 3), dtype=np.uint8)
        demo.create_dataset("obs/agentview_image", data=pictures, compression="gzip")
    file["mask/better"] = np.array(["demo_10", "demo_2"], dtype="S")
print(json.dumps({"lengths": lengths, "last_picture": pictures[-1].reshape(-1, 3).tolist()}))
