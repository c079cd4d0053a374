"""Prints one of the manual's tables of results. It needs NumPy and pyarrow."""

import argparse
import json
import subprocess
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np
import pyarrow.parquet

TASKS = ("open-drawer", "flip-glass", "push-sanitizer")
MODALITIES = ("kinesthetic", "vr", "spacemouse")
COLORS = ("#0072b2", "#d55e00", "#009e73")
RATE = 20
# Defaults are chosen on seeds that no published result uses.
TUNING_SEEDS = (1000, 1001)


def showhow(*arguments: object) -> Any:
    command = ["cargo", "run", "--release", "--quiet", "--", *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles: str) -> None:
    row(*titles)
    row(*["---"] * len(titles))


def speeds(dataset: Path) -> list[Any]:
    """The tool's speed in each episode, m/s."""
    tables = (pyarrow.parquet.read_table(file) for file in sorted(dataset.glob("data/*/*.parquet")))
    paths = (np.array(table["observation.state"].to_pylist())[:, :3] for table in tables)
    return [np.linalg.norm(np.diff(path, axis=0), axis=1) * RATE for path in paths]


def speed_figure(profiles: dict[tuple[str, str], Any]) -> str:
    """One panel for each task, at 45 pixels a second and 250 pixels for 1 m/s."""
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for panel, task in enumerate(TASKS):
        floor = 150 * panel + 135
        parts.append(f'<path d="M60 {floor - 110}V{floor}H735" fill="none" stroke="black"/>')
        parts.append(f'<text x="735" y="{floor - 95}" text-anchor="end" font-weight="bold">{task}</text>')
        parts += [f'<text x="{60 + 45 * time}" y="{floor + 15}">{time} s</text>' for time in range(0, 15, 2)]
        parts += [f'<text x="5" y="{floor + 4 - 25 * tenth}">{tenth / 10} m/s</text>' for tenth in (0, 2, 4)]
        for index, (modality, color) in enumerate(zip(MODALITIES, COLORS, strict=True)):
            samples = enumerate(profiles[task, modality])
            points = " ".join(f"{60 + 45 * step / RATE:.0f},{floor - 250 * speed:.1f}" for step, speed in samples)
            parts.append(f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="1.5"/>')
            parts.append(
                f'<text x="735" y="{floor - 78 + 15 * index}" text-anchor="end" fill="{color}">{modality}</text>'
            )
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="750" height="460" font-family="sans-serif" font-size="13">'
    return "\n".join([svg, *parts, "</svg>\n"])


def operator(out: Path) -> None:
    """Success, time and speed of both profiles, and speeds.svg."""
    header(
        "Profile",
        "Task",
        "Modality",
        "Attempts that succeed",
        "Duration (s)",
        "Peak speed (m/s)",
        "Speed peaks",
        "Operator time (s)",
        "Hand work (J)",
    )
    first_profiles: dict[tuple[str, str], Any] = {}
    for (profile, count), task, modality in product((("expert", 100), ("novice", 40)), TASKS, MODALITIES):
        folder = out / f"{profile}-{task}-{modality}"
        options = [f"--modality={modality}", f"--profile={profile}", f"--episodes={count}", f"--out={folder}"]
        result = showhow("collect", task, *options)
        episodes = speeds(folder / "recordings" if modality == "kinesthetic" else folder)
        first_profiles.setdefault((task, modality), episodes[0])
        durations = [(len(speed) + 1) / RATE for speed in episodes]
        smooth = [np.convolve(speed, np.ones(3) / 3, "valid") for speed in episodes]
        peaks = [int(np.sum((it[1:-1] > it[:-2]) & (it[1:-1] >= it[2:]) & (it[1:-1] > 0.02))) for it in smooth]
        row(
            profile,
            task,
            modality,
            f"{count} of {result['attempts']}",
            f"{mean(durations):.1f} ± {stdev(durations):.1f}",
            f"{mean(float(speed.max()) for speed in episodes):.2f}",
            f"{mean(peaks):.1f}",
            f"{result['simulated_seconds'] / count:.1f}",
            f"{result['hand_work'] / count:.1f}",
        )
    (out / "speeds.svg").write_text(speed_figure(first_profiles))


def replay(out: Path) -> None:
    """The four methods on the same recordings of Push Sanitizer."""
    options = ["--modality=kinesthetic", "--episodes=100", "--wrist-sensor", f"--out={out / 'recorded'}"]
    showhow("collect", "push-sanitizer", *options)
    header(
        "Method", "Succeed", "Passes, mean", "Passes, most", "Tracking error (mm)", "Peak force (N)", "Jerkiness (mm)"
    )
    for method in ("pose", "compensated", "iterative", "force"):
        result = showhow("replay", out / "recorded", f"--method={method}", "--max-passes=3", f"--out={out / method}")
        it = result["replay"]
        figures = [f"{1e3 * it['tracking_error']:.1f}", f"{it['peak_force']:.1f}", f"{1e3 * it['jerkiness']:.3f}"]
        row(
            f"`{method}`",
            f"{result['episodes']} of {result['attempts']}",
            f"{it['passes']:.2f}",
            it["most_passes"],
            *figures,
        )


def defaults(out: Path) -> None:
    """Success in and out of distribution, for each action space and prediction target."""
    header("Seed", "Actions", "Target", *TASKS, "Mean")
    data = ", ".join(f'{{ modality = "{modality}", episodes = 20 }}' for modality in MODALITIES)
    everything = product(TUNING_SEEDS[:1], ("delta", "relative", "absolute"), ("v", "noise"))
    best_two = product(TUNING_SEEDS[1:], ("delta", "relative"), ("v",))
    for seed, actions, prediction in [*everything, *best_two]:
        policy = f'policy = {{ actions = "{actions}", prediction = "{prediction}" }}'
        lines = ['name = "defaults"', f"scenarios = {json.dumps(TASKS)}", "trials = 100", policy]
        (out / "defaults.toml").write_text("\n".join([*lines, f'condition = [{{ name = "mix", data = [{data}] }}]']))
        cells = showhow("study", out / "defaults.toml", f"--seed={seed}", f"--out={out / 'defaults'}")["cells"]
        sets = ("in_distribution", "out_of_distribution")
        rates = [" / ".join(f"{cell[states]['success_rate']:.0%}" for states in sets) for cell in cells]
        row(seed, f"`{actions}`", f"`{prediction}`", *rates, f"{mean(cell['success_rate'] for cell in cells):.0%}")


def main() -> None:
    tables: dict[str, Callable[[Path], None]] = {table.__name__: table for table in (operator, replay, defaults)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--out", type=Path, default=Path("showhow-tables"), help="the folder for datasets and policies")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    tables[options.table](options.out)


if __name__ == "__main__":
    main()
