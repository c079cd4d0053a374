"""Times showhow and its peers by turns, in float32 and on the same threads, and prints Markdown tables."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import metrics
import numpy as np
import torch
from mixtures import Problem
from models import Model, action_chunk, build, training_step
from torch.utils.flop_counter import FlopCounterMode

ROUNDS, ROUND_SECONDS = 3, 1.0
MLP, UNET = (256, 256, 256), (64, 128, 256)
STEPS = {
    "MLP 3 x 256, batch 256": Model("mlp", MLP, 256),
    "MLP 4 x 360, batch 200 (untuned)": Model("mlp", (360,) * 4, 200),
    "U-Net 64, 128, 256, batch 64": Model("unet", UNET, 64),
    "U-Net 88, 200, batch 50 (untuned)": Model("unet", (88, 200), 50),
    "Compact CNN + MLP, two 96x96, batch 32": Model("mlp", MLP, 32, 2, (96, 96)),
    "Compact CNN + MLP, one 120x160, batch 20 (untuned)": Model("mlp", MLP, 20, 1, (120, 160)),
    "ResNet-18 + U-Net, two 96x96, batch 32": Model("unet", UNET, 32, 2, (96, 96), True),
    "ResNet-18 + U-Net, one 76x108, batch 14 (untuned)": Model("unet", UNET, 14, 1, (76, 108), True),
    "Learner: ACT 2 x 64, batch 64": Model("mlp", (64, 64), 64, method="act"),
    "Learner: ACT 3 x 112, batch 40 (untuned)": Model("mlp", (112,) * 3, 40, method="act"),
    "Learner: BC-RNN 2 x 64, batch 128": Model("mlp", (64, 64), 128, method="bc-rnn"),
    "Learner: BC-RNN 2 x 128, batch 128": Model("mlp", (128, 128), 128, method="bc-rnn"),
    "Learner: BC-RNN 2 x 400, batch 100 (untuned)": Model("mlp", (400, 400), 100, method="bc-rnn"),
}
CHUNKS = {"MLP 3 x 256": Model("mlp", MLP, 1), "U-Net 64, 128, 256": Model("unet", UNET, 1)}
# Points, dimensions, components, inputs and queries.
MIXTURES = [(8500, 5, 20, 1, 200), (85_000, 5, 20, 1, 2000), (10_000, 12, 7, 3, 500)]
# About 60,000 frames each.
DATASETS = {("open-drawer", "vr"): 525, ("flip-glass", "spacemouse"): 250}


def output(*command: object, cores: set[int] | None = None) -> str:
    pin = (lambda: os.sched_setaffinity(0, cores)) if cores else None
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, preexec_fn=pin)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def times(call: Callable[[], object]) -> list[float]:
    """The seconds of each call in one round, after one call that is not timed."""
    call()
    seconds: list[float] = []
    while sum(seconds) < ROUND_SECONDS:
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return seconds


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.compiled = (False,) if options.eager else (False, True)
        self.peer_device = {"cpu": "cpu", "metal": "mps"}.get(options.device, "cuda")
        features = [f"--features={options.features if options.device == 'cpu' else options.device}"]
        built = output(
            "cargo", "build", "--release", "--workspace", "--bins", "--bench=peers", "--message-format=json", *features
        )
        messages = map(json.loads, built.splitlines())
        self.programs = {it["target"]["name"]: it["executable"] for it in messages if it.get("executable")}

    def ours(self, job: str, subject: Model | Path, seconds: float) -> Any:
        argument = subject if isinstance(subject, Path) else json.dumps(subject.for_showhow())
        return json.loads(
            output(self.programs["peers"], job, argument, self.options.device, self.options.threads, seconds)
        )

    def by_turns(self, job: str, subject: Model | Path, peers: list[Callable[[], object]]) -> list[float]:
        """Median milliseconds: ours, then each peer's."""
        samples: list[list[float]] = [[] for _ in range(1 + len(peers))]
        for _ in range(ROUNDS):
            samples[0] += self.ours(job, subject, ROUND_SECONDS)["seconds"]
            for seconds, peer in zip(samples[1:], peers, strict=True):
                seconds += times(peer)
        return [1e3 * median(seconds) for seconds in samples]

    def training(self) -> None:
        peers = [title for it in self.compiled for title in ("Compiled (ms)" if it else "Eager (ms)", "Ratio")]
        header("Training step", "Ours (ms)", "GFLOP/s", *peers)
        for name, model in STEPS.items():
            if self.options.match not in name:
                continue
            torch.compiler.reset()
            steps = [training_step(*build(model, self.peer_device), compiled) for compiled in self.compiled]
            with FlopCounterMode(display=False) as counter:
                steps[0]()
            ours, *theirs = self.by_turns("step", model, steps)
            against = [cell for peer in theirs for cell in (f"{peer:.1f}", f"{peer / ours:.2f}")]
            # PyTorch does not count the operations of its LSTM.
            rate = "-" if model.method == "bc-rnn" else f"{counter.get_total_flops() / ours / 1e6:.0f}"
            row(name, f"{ours:.1f}", rate, *against)

    def chunks(self) -> None:
        header("One action chunk", "Ours (ms)", "LeRobot (ms)", "Ratio")
        for name, model in CHUNKS.items():
            ours, peer = self.by_turns("chunk", model, [action_chunk(*build(model, self.peer_device))])
            row(name, f"{ours:.2f}", f"{peer:.1f}", f"{peer / ours:.1f}")

    def cameras(self) -> None:
        self.simulation(cameras=True)

    def simulation(self, cameras: bool = False) -> None:
        flags, episodes = (["--cameras"], 5) if cameras else ([], 20)
        header("Simulated seconds per second, one core", "Ours", "robosuite", "Ratio")
        core = {min(os.sched_getaffinity(0))}
        peer = [Path(os.environ["SHOWHOW_PEERS"], "robosuite/bin/python"), Path(__file__).parent / "robosuite_speed.py"]
        for scenario in ("open-drawer", "flip-glass", "push-sanitizer"):
            ours, theirs = [], []
            for seed in range(ROUNDS):
                with tempfile.TemporaryDirectory() as folder:
                    options = ["--modality=vr", f"--episodes={episodes}", f"--seed={seed}", f"--out={folder}", "--json"]
                    command = [self.programs["showhow"], "collect", scenario, *options, *flags]
                    result = json.loads(output(*command, cores=core))
                ours.append(result["simulated_seconds"] / result["wall_seconds"])
                theirs.append(float(output(*peer, "cameras" if cameras else "", cores=core).split()[-1]))
            row(
                f"`{' '.join(['collect', scenario, *flags])}`",
                f"{median(ours):.1f}",
                f"{median(theirs):.3g}",
                f"{median(ours) / median(theirs):.1f}",
            )

    def dataset(self, scenario: str, modality: str) -> Path:
        folder: Path = self.options.data / f"{scenario}-{modality}"
        options = [f"--modality={modality}", f"--episodes={DATASETS[scenario, modality]}", f"--out={folder}"]
        output(self.programs["showhow"], "collect", scenario, *options)
        return folder

    def metrics(self) -> None:
        header("Metric", "Data", "Frames", "Ours (ms)", "Peer (ms)", "Ratio", "Relative difference")
        for folder in (self.dataset(*key) for key in DATASETS):
            states, actions = (metrics.episodes(folder, feature) for feature in (metrics.STATE, metrics.ACTION))
            speeds = [np.linalg.norm(np.diff(it[:, :3], axis=0), axis=1) * metrics.RATE for it in states]
            points = metrics.neighbour_space(np.vstack(states))
            peers = {
                "action-variance": partial(metrics.action_variance, points, np.vstack(actions), self.options.threads),
                "sparc": partial(lambda speeds: sum(map(metrics.sparc, speeds)), speeds),
            }
            for job, peer in peers.items():
                difference = abs(self.ours(job, folder, 0)["result"] / peer() - 1)
                ours, theirs = self.by_turns(job, folder, [peer])
                figures = [f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}", f"{difference:.0e}"]
                row(job, folder.name, len(points), *figures)

    def mixtures(self) -> None:
        header("Points, dimensions, K, inputs, queries", "Job", "Ours (ms)", "Peer (ms)", "Ratio")
        for shape in MIXTURES:
            problem = Problem(*shape)
            predict = partial(problem.regression(problem.fit()).predict, problem.inputs, problem.queries)
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "problem.json")
                path.write_text(json.dumps(problem.for_showhow()))
                for job, peer in (("em", problem.fit), ("gmr", predict)):
                    ours, theirs = self.by_turns(job, path, [peer])
                    row(", ".join(map(str, shape)), job.upper(), f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}")

    def memory(self) -> None:
        header("`showhow metrics`, frames", "Seconds", "Peak memory (MB)")
        for frames in (100_000, 1_000_000):
            with tempfile.TemporaryDirectory() as folder:
                metrics.enlarge(self.dataset("open-drawer", "vr"), Path(folder), frames)
                # A fresh interpreter starts it, since a child inherits its parent's peak.
                measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
                measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
                printed = output(sys.executable, "-c", measure, self.programs["showhow"], "metrics", folder, "--json")
            text, kilobytes = printed.rsplit(maxsplit=1)
            result = json.loads(text)
            row(result["datasets"][0]["frames"], f"{result['wall_seconds']:.1f}", int(kilobytes) * 1024 // 10**6)


def main() -> None:
    tables = ["training", "chunks", "simulation", "cameras", "metrics", "memory", "mixtures"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--match", default="", help="only the training rows whose name holds this")
    parser.add_argument("--data", type=Path, default=Path("showhow-tables"), help="where datasets are kept")
    parser.add_argument("--features", default="", help="cargo features, to reuse a build that has them")
    parser.add_argument("--eager", action="store_true", help="leave torch.compile out")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--device", choices=["cpu", "vulkan", "cuda", "metal"], default="cpu")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    comparison = Comparison(options)
    for table in options.tables:
        getattr(comparison, table)()


if __name__ == "__main__":
    main()
