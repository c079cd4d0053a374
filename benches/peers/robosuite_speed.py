"""Prints robosuite's simulated seconds per second: Lift, a Panda, 20 Hz, no resets, nothing stored.

With the argument `cameras`, each step also draws two 96x96 pictures on software OpenGL.
"""

import os
import sys
import time

import numpy as np

RATE = 20
CAMERAS = ["agentview", "robot0_eye_in_hand"]


def main(cameras: bool) -> None:
    if cameras:
        os.environ["MUJOCO_GL"] = "osmesa"
    import robosuite

    warm_up, steps = (5, 30) if cameras else (40, 400)
    options = {"has_renderer": False, "has_offscreen_renderer": cameras, "use_camera_obs": cameras}
    pictures = {"camera_names": CAMERAS, "camera_heights": 96, "camera_widths": 96}
    environment = robosuite.make("Lift", robots="Panda", control_freq=RATE, **options, **pictures)
    environment.reset()
    actions = np.random.default_rng(0).normal(0, 0.2, (warm_up + steps, 7))
    for action in actions[:warm_up]:
        observation = environment.step(action)[0]
    if cameras and not all(observation[f"{name}_image"].std() > 10 for name in CAMERAS):
        raise SystemExit("robosuite drew nothing")
    started = time.perf_counter()
    for action in actions[warm_up:]:
        environment.step(action)
    print(steps / RATE / (time.perf_counter() - started))


if __name__ == "__main__":
    main(sys.argv[1:] == ["cameras"])
