"""Prints robosuite's simulated seconds per second: Lift, a Panda, 20 Hz, no cameras, no resets, nothing stored."""

import time

import numpy as np
import robosuite

RATE, WARM_UP, STEPS = 20, 40, 400


def main() -> None:
    options = {"has_renderer": False, "has_offscreen_renderer": False, "use_camera_obs": False}
    environment = robosuite.make("Lift", robots="Panda", control_freq=RATE, **options)
    environment.reset()
    actions = np.random.default_rng(0).normal(0, 0.2, (WARM_UP + STEPS, 7))
    for action in actions[:WARM_UP]:
        environment.step(action)
    started = time.perf_counter()
    for action in actions[WARM_UP:]:
        environment.step(action)
    print(STEPS / RATE / (time.perf_counter() - started))


if __name__ == "__main__":
    main()
