"""Times the verbs that run unattended, on a small input and on one ten times its size, with the PATH's showhow."""

import json
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

# A word in braces grows with the input. Each line can use what those before it wrote.
LINES = {
    "`collect`, 20 VR episodes": "collect open-drawer --modality vr --episodes {20} --out vr",
    "`collect`, 4 kinesthetic episodes": "collect open-drawer --modality kinesthetic --episodes {4} --out guided",
    "`replay`, those": "replay guided --out replayed",
    "`render`, those": "render guided --out drawn",
    "`metrics --report`, the VR episodes": "metrics vr --report quality.html",
    "`curate --by sparc --trim`, those": "curate vr --by sparc --keep 50% --trim --out curated",
    "`mix`, both sets": "mix vr guided --out mixed",
    "`convert --format v2.1`, the VR episodes": "convert vr --format v2.1 --out older",
    "`train --steps 100`, those": "train vr --steps 100 --out policy",
    "`eval`, 4 trials that run out of time": "eval policy open-drawer --trials {4}",
    "`check`, 50 states": "check open-drawer --states {50}",
    "`study`, 1 replicate of 2 small policies": "study study.toml",
    "`study --list-cells`, 600 policies": "study wide.toml --list-cells --out wide",
    "`handwriting fit`, 400 demonstrations": "handwriting fit letters --out alphabet",
    "`handwriting compare --steps 0`, those": "handwriting compare letters --steps 0 --out compared",
    "`handwriting draw`, 10 letters": "handwriting draw {text} --scale 0.5",
    "`user-study report`, 100 participants": "user-study report answers.csv",
}


def write_inputs(folder: Path, factor: int) -> None:
    """All of it is synthetic."""
    study = "name = 's'\nscenarios = ['lift-cube']\ntrials = 2\nprobes = 0\npolicy = { steps = 100, widths = [64] }\n"
    grid = "grid = { modality = ['vr', 'spacemouse'], episodes = %s }\nreplicates = %d"
    (folder / "study.toml").write_text(study + grid % ([5], factor))
    (folder / "wide.toml").write_text(study + grid % (json.dumps(list(range(1, 31))), 10 * factor))
    answers = [f"{at // 3},{'abc'[at % 3]},{at % 97},{1 + at * at % 7}" for at in range(300 * factor)]
    (folder / "answers.csv").write_text("\n".join(["participant,modality,practice_seconds,mental", *answers]))
    (folder / "letters").mkdir()
    for letter in "ABCDEFGH":
        rows = ["participant,x_mm,y_mm,time,force_N"]
        for writer, step in ((writer, step) for writer in range(50 * factor) for step in range(100)):
            radius = 9 + math.sin(writer + step / 20)
            rows.append(f"{writer},{radius * math.cos(step / 16):.2f},{radius * math.sin(step / 16):.2f},{step / 40},1")
        (folder / "letters" / f"{letter}_Uppercase.csv").write_text("\n".join(rows))


def run(line: str, folder: Path, factor: int) -> tuple[float, int]:
    """Seconds, and the peak memory in MB."""
    sizes = {"{text}": "handwrites " * factor} | {f"{{{size}}}": str(size * factor) for size in (4, 20, 50)}
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    words = [sizes.get(word, word) for word in line.split()]
    _, status, usage = os.wait4(subprocess.Popen(["showhow", *words], cwd=folder, stdout=quiet, stderr=quiet).pid, 0)
    if status:
        raise SystemExit(f"failed: {line}")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 // 10**6


def main() -> None:
    print("| Command and its small input | Time (s) | Memory (MB) |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        folders = {1: Path(small), 10: Path(large)}
        for factor, folder in folders.items():
            write_inputs(folder, factor)
        for name, line in LINES.items():
            seconds, memory = zip(*(run(line, folder, factor) for factor, folder in folders.items()), strict=True)
            print(f"| {name} | {seconds[0]:.2f}, {seconds[1]:.2f} | {memory[0]}, {memory[1]} |", flush=True)


if __name__ == "__main__":
    main()
