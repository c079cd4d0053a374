"""With LeRobot, writes a dataset whose action shows only in its pictures, or dumps any dataset's pictures as bytes."""

import json
import sys
from pathlib import Path

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

HEIGHT, WIDTH, SIDE = 48, 64, 12
CAMERA = "observation.images.top"


def write(kind):
    """A red square jumps about on a ramp of blue. The action is its place, and the state says nothing."""
    features = {
        "observation.state": {"dtype": "float32", "shape": (2,), "names": ["a", "b"]},
        "action": {"dtype": "float32", "shape": (2,), "names": ["column", "row"]},
        CAMERA: {"dtype": kind, "shape": (HEIGHT, WIDTH, 3), "names": ["height", "width", "channels"]},
    }
    dataset, random = LeRobotDataset.create("local/dataset", 30, features, root=kind), np.random.default_rng(0)
    for _ in range(5):
        for _ in range(41):
            column, row = random.integers(4, [WIDTH - SIDE - 4, HEIGHT - SIDE - 4])
            picture = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
            picture[:, :, 2] = np.arange(WIDTH) * 2
            picture[row : row + SIDE, column : column + SIDE] = [230, 40, 40]
            numbers = {"observation.state": np.zeros(2, np.float32), "action": np.array([column, row], np.float32)}
            dataset.add_frame({**numbers, CAMERA: picture, "task": "point at the square"})
        dataset.save_episode()
    dataset.finalize()


def dump(root):
    dataset = LeRobotDataset("local/dataset", root=root)
    frames = [dataset[index] for index in range(len(dataset))]
    for key in dataset.meta.camera_keys:
        pictures = np.stack([(255 * frame[key]).round().byte().permute(1, 2, 0).numpy() for frame in frames])
        Path(f"{root}.{key}").write_bytes(pictures.tobytes())
    return {key: dataset.meta.stats[key]["mean"].reshape(3).tolist() for key in dataset.meta.camera_keys}


print(json.dumps([{"write": write, "dump": dump}[sys.argv[1]](it) for it in sys.argv[2:]]))
