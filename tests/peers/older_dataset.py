"""Reads a v2.1 dataset's tables as LeRobot did then, and has LeRobot's own script bring the folder to v3.0."""

import contextlib
import json
import sys
from pathlib import Path

import numpy as np
from datasets import load_dataset
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.scripts.convert_dataset_v21_to_v30 import convert_dataset

older, source = (Path(name).absolute() for name in sys.argv[1:])
with contextlib.redirect_stdout(sys.stderr):
    row = load_dataset("parquet", data_files=[str(it) for it in sorted(older.glob("data/*/*"))], split="train")[0]
    decoded = [name for name, value in row.items() if np.ndim(value) == 3]
    convert_dataset("lab/older", root=older, push_to_hub=False, force_conversion=True)
    converted, original = (LeRobotDataset("lab/data", root=it, video_backend="pyav") for it in (older, source))
    assert len(converted) == len(original)
    for frame in range(0, len(original), 23):
        for name, value in original[frame].items():
            assert np.array_equal(converted[frame][name], value), (frame, name)
print(json.dumps({"episodes": converted.num_episodes, "decoded": decoded}))
