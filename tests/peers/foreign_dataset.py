"""Writes a joint-space dataset with a video and an image, or reads one, with LeRobot.

Each picture is one grey that tells its episode and frame, as the column `grey` does.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet
from lerobot.datasets.lerobot_dataset import LeRobotDataset

JOINTS = {"dtype": "float32", "shape": (3,), "names": ["shoulder.pos", "elbow.pos", "gripper.pos"]}
PICTURE = {"shape": (64, 64, 3), "names": ["height", "width", "channels"]}
VIDEO, IMAGE = "observation.images.top", "observation.images.side"
FEATURES = {
    "observation.state": JOINTS,
    "action": JOINTS,
    "grey": {"dtype": "int64", "shape": (1,), "names": None},
    VIDEO: {"dtype": "video", **PICTURE},
    IMAGE: {"dtype": "image", **PICTURE},
}


def write(root, episodes):
    dataset = LeRobotDataset.create("local/dataset", fps=10, features=FEATURES, root=root)
    for episode in episodes:
        for frame in range(12):
            # It stands still for the first `2 + episode` frames.
            joints = np.array([max(0, frame - 2 - episode), 1, 0], np.float32)
            grey = 20 + 6 * (12 * episode + frame)
            picture = np.full(PICTURE["shape"], grey, np.uint8)
            numbers = {"observation.state": joints, "action": joints, "grey": np.array([grey])}
            dataset.add_frame({**numbers, VIDEO: picture, IMAGE: picture, "task": f"task {episode}"})
        dataset.save_episode()
    dataset.finalize()
    return dataset


def write_v21(root):
    """LeRobot no longer writes v2.1, so each episode is written alone and moved into that layout."""
    (root / "meta").mkdir(parents=True)
    paths = {
        "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
        "video_path": "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
    }
    lines = {"episodes": [], "tasks": [], "episodes_stats": []}
    for episode in range(3):
        alone = Path(f"alone-{episode}")
        stats = write(alone, [episode]).meta.stats
        place = {"episode_chunk": episode // 2, "episode_index": episode, "video_key": VIDEO}
        data, video = (root / template.format(**place) for template in paths.values())
        table = pyarrow.parquet.read_table(next(alone.glob("data/*/*.parquet")))
        for name, values in {"episode_index": episode, "task_index": episode, "index": 12 * episode}.items():
            table = table.set_column(table.column_names.index(name), name, [table[name].to_numpy() + values])
        for path in (data, video):
            path.parent.mkdir(parents=True, exist_ok=True)
        pyarrow.parquet.write_table(table, data)
        shutil.copy(next(alone.glob("videos/*/*/*.mp4")), video)
        lines["episodes"].append({"episode_index": episode, "tasks": [f"task {episode}"], "length": 12})
        lines["tasks"].append({"task_index": episode, "task": f"task {episode}"})
        lines["episodes_stats"].append({"episode_index": episode, "stats": stats})
    for name, rows in lines.items():
        text = "".join(json.dumps(row, default=np.ndarray.tolist) + "\n" for row in rows)
        (root / f"meta/{name}.jsonl").write_text(text)
    info = json.loads((alone / "meta/info.json").read_text())
    info |= {"codebase_version": "v2.1", "total_episodes": 3, "total_frames": 36, "chunks_size": 2, **paths}
    (root / "meta/info.json").write_text(json.dumps(info))


def read(root):
    dataset = LeRobotDataset("local/dataset", root=root, video_backend="pyav")
    frames = [dataset[index] for index in range(len(dataset))]
    return {
        "greys": [int(frame["grey"]) for frame in frames],
        "worst": max(abs(255 * float(it[key].mean()) - int(it["grey"])) for it in frames for key in (VIDEO, IMAGE)),
        "tasks": sorted({frame["task"] for frame in frames}),
        "mean": float(dataset.meta.stats[VIDEO]["mean"].mean()) * 255,
    }


if sys.argv[1] == "write":
    write(Path("v3.0"), range(3))
    write_v21(Path("v2.1"))
    print("null")
else:
    print(json.dumps([read(Path(root)) for root in sys.argv[1:]]))
