"""Prints the actions that a LeRobot checkpoint gives for query.json. With `new`, LeRobot first makes one."""

import json
import sys
from pathlib import Path

import torch
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.policies.diffusion.configuration_diffusion import DiffusionConfig
from lerobot.policies.diffusion.modeling_diffusion import DiffusionPolicy
from lerobot.policies.factory import make_pre_post_processors

folder, query = sys.argv[1], json.loads(Path("query.json").read_text())
seen = {feature: torch.tensor(steps) for feature, steps in query["inputs"].items()}
for feature, steps in query["pictures"].items():
    seen[feature] = torch.tensor(steps).view(-1, 32, 48, 3).permute(0, 3, 1, 2) / 255

if sys.argv[2:] == ["new"]:
    torch.manual_seed(0)
    kinds = {"observation.state": FeatureType.STATE, "observation.environment_state": FeatureType.ENV}
    inputs = {it: PolicyFeature(kinds.get(it, FeatureType.VISUAL), tuple(seen[it].shape[1:])) for it in seen}
    settings = {"horizon": 16, "n_action_steps": 8, "down_dims": (16, 32), "crop_shape": (28, 42), "device": "cpu"}
    settings |= {"noise_scheduler_type": "DDIM", "num_inference_steps": 7, "use_separate_rgb_encoder_per_camera": False}
    settings |= {"use_group_norm": True, "pretrained_backbone_weights": None}
    config = DiffusionConfig(
        input_features=inputs, output_features={"action": PolicyFeature(FeatureType.ACTION, (7,))}, **settings
    )
    shapes = {it: (3, 1, 1) if "images" in it else seen[it].shape[1:] for it in seen} | {"action": (7,)}
    lowest = {"min": -1.5, "max": 0.5, "mean": 0.0, "std": 0.2}
    statistics = {it: {figure: low + torch.rand(shapes[it]) for figure, low in lowest.items()} for it in shapes}
    for part in (DiffusionPolicy(config), *make_pre_post_processors(config, dataset_stats=statistics)):
        part.save_pretrained(folder)

policy = DiffusionPolicy.from_pretrained(folder, strict=True)
before, after = make_pre_post_processors(policy.config, pretrained_path=folder)
noise = torch.tensor(query["noise"]).view(1, 16, 7)
older, newest = (before({feature: steps[step] for feature, steps in seen.items()}) for step in (0, 1))
# The older observation's chunk is dropped, so that the next call has both in its queue.
policy.select_action(older, noise=noise)
policy._queues["action"].clear()
print(json.dumps([after(policy.select_action(dict(newest), noise=noise))[0].tolist() for _ in range(8)]))
