"""A showhow policy in a gym environment: Push-T, through openpi's own client.

pip install openpi-client gym-pusht "pymunk<7"
showhow train PUSHT_DATASET --out pusht && showhow serve pusht
python pusht.py ws://127.0.0.1:8000 200
"""

import json
import sys
from collections import deque

import gym_pusht  # noqa: F401
import gymnasium
import numpy as np
from openpi_client.websocket_client_policy import WebsocketClientPolicy


def best_reward(policy: WebsocketClientPolicy, seed: int) -> float:
    environment, settings = gymnasium.make("gym_pusht/PushT-v0", obs_type="state"), policy.get_server_metadata()
    seen = deque([environment.reset(seed=seed)[0]], maxlen=settings["observation_steps"])
    best = 0.0
    while True:
        # Oldest step first. The dataset has the block's angle as its cosine and sine.
        pusher, block, angle = np.split(np.array(seen), [2, 4], axis=1)
        request = {
            "observation.state": pusher,
            "observation.environment_state": np.hstack([block, np.cos(angle), np.sin(angle)]),
        }
        for action in policy.infer(request)["actions"][: settings["action_steps"]]:
            observation, reward, has_succeeded, is_over, _ = environment.step(action)
            seen.append(observation)
            best = max(best, float(reward))
            if has_succeeded or is_over:
                return best


if __name__ == "__main__":
    url, episodes, first_seed = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0
    policy = WebsocketClientPolicy(url)
    rewards = np.array([best_reward(policy, first_seed + episode) for episode in range(episodes)])
    error = rewards.std(ddof=1) / np.sqrt(episodes)
    print(json.dumps({"mean_best_reward": rewards.mean(), "standard_error": error, "successes": np.mean(rewards == 1)}))
