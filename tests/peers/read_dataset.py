"""Opens a dataset with LeRobot and prints every frame as JSON."""

import json
import sys

from lerobot.datasets.lerobot_dataset import LeRobotDataset

dataset = LeRobotDataset("local/dataset", root=sys.argv[1])
frames = [
    {key: it if isinstance(it, str) else it.reshape(-1).tolist() for key, it in frame.items()}
    for frame in (dataset[index] for index in range(len(dataset)))
]
windowed = LeRobotDataset("local/dataset", root=sys.argv[1], episodes=[1], delta_timestamps={"action": [0, 0.05]})
last = windowed[len(windowed) - 1]
result = {
    "episodes": dataset.num_episodes,
    "fps": dataset.fps,
    "frames": frames,
    "action_mean": dataset.meta.stats["action"]["mean"].tolist(),
    "second_episode": {"length": len(windowed), "padding": last["action_is_pad"].tolist()},
}
print(json.dumps(result))
