"""The metrics as a SciPy or NumPy user would write them, and a large dataset to measure memory on."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.spatial import cKDTree

NEIGHBOURS, RATE = 200, 20
STATE, ACTION = "observation.state", "action"


def episodes(dataset: Path, feature: str) -> list[Any]:
    return [np.array(pq.read_table(file)[feature].to_pylist()) for file in sorted(dataset.glob("data/*/*.parquet"))]


def neighbour_space(states: Any) -> Any:
    """Position, rotation matrix and gripper, normalised as the manual says."""
    position, gripper = states[:, :3], states[:, 9:]
    rotation = np.hstack([states[:, 3:9], np.cross(states[:, 3:6], states[:, 6:9])]) / np.sqrt(2)
    spreads = [
        np.sqrt(position.var(0).sum()),
        max(np.sqrt(rotation.var(0).sum()), 0.3),
        np.maximum(np.maximum(gripper.std(0), 0.05 * abs(gripper.mean(0))), 1e-12),
    ]
    return np.hstack([part / spread for part, spread in zip((position, rotation, gripper), spreads, strict=True)])


def action_variance(points: Any, actions: Any, threads: int) -> float:
    _, nearest = cKDTree(points, leafsize=32).query(points, NEIGHBOURS, workers=threads)
    # One column at a time is faster than gathering whole rows.
    squares = [np.mean((column - column[nearest].mean(1)) ** 2) for column in actions.T[:6].astype(np.float32)]
    return float(sum(squares[:3]))


def sparc(speed: Any) -> float:
    size = 2 ** (int(np.ceil(np.log2(len(speed)))) + 4)
    spectrum = np.abs(np.fft.rfft(speed, size))
    band = spectrum[: int(10 * size / RATE) + 1] / spectrum.max()
    above = np.flatnonzero(band >= 0.05)
    rises = np.diff(band[above[0] : above[-1] + 1])
    return -float(np.sqrt(1 / len(rises) ** 2 + rises**2).sum())


def enlarge(dataset: Path, out: Path, frames: int) -> None:
    """Repeats the episodes, each time shifted by a few millimetres, in one file and up to so many frames."""
    states, actions, random = episodes(dataset, STATE), episodes(dataset, ACTION), np.random.default_rng(0)
    copies = -(-frames // sum(map(len, states)))
    moved = [state + np.pad(random.normal(0, 0.005, 3), (0, 8)) for state in states * copies]
    lengths = np.array([len(state) for state in moved])
    numbers = np.arange(len(lengths))
    columns = {"episode_index": np.repeat(numbers, lengths), "task_index": np.zeros(lengths.sum(), int)}
    for feature, rows in {STATE: np.vstack(moved), ACTION: np.vstack(actions * copies)}.items():
        columns[feature] = pa.FixedSizeListArray.from_arrays(rows.astype(np.float32).ravel(), rows.shape[1])
    listed = {"episode_index": numbers, "length": lengths, "data/chunk_index": 0 * numbers}
    for folder, table in {"data": columns, "meta/episodes": {**listed, "data/file_index": 0 * numbers}}.items():
        (out / folder / "chunk-000").mkdir(parents=True)
        pq.write_table(pa.table(table), out / folder / "chunk-000/file-000.parquet")
    for name in ("tasks.parquet", "showhow.json"):
        shutil.copy(dataset / "meta" / name, out / "meta")
    info = json.loads((dataset / "meta/info.json").read_text())
    features = {feature: info["features"][feature] for feature in (STATE, ACTION)}
    totals = {"total_episodes": len(lengths), "total_frames": int(lengths.sum())}
    (out / "meta/info.json").write_text(json.dumps({**info, **totals, "features": features}))
