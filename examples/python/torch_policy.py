"""Your own PyTorch policy in showhow's scenes: it learns from a dataset, and is served as openpi serves.

pip install torch pandas pyarrow websockets msgpack
showhow collect open-drawer --modality vr --episodes 50 --out drawer
python torch_policy.py drawer 8000
showhow eval ws://127.0.0.1:8000 open-drawer
"""

import sys
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import pandas
import torch
from torch import nn
from websockets.sync.server import ServerConnection, serve

FEATURES, HORIZON = ["observation.state", "observation.environment_state"], 16


def array(packed: dict[bytes, Any]) -> Any:
    return np.frombuffer(packed[b"data"], packed[b"dtype"]).reshape(packed[b"shape"])


def pack(values: Any) -> dict[bytes, Any]:
    return {b"__ndarray__": True, b"data": values.tobytes(), b"dtype": values.dtype.str, b"shape": values.shape}


observed, chunks = [], []
for file in sorted(Path(sys.argv[1]).glob("data/*/*.parquet")):
    frames = pandas.read_parquet(file)
    ahead = np.minimum(np.arange(len(frames))[:, None] + np.arange(HORIZON), len(frames) - 1)
    observed.append(np.hstack([np.stack(frames[feature]) for feature in FEATURES]))
    chunks.append(np.stack(frames["action"])[ahead])
inputs, targets = torch.tensor(np.vstack(observed)), torch.tensor(np.vstack(chunks))
centre, spread, scale = inputs.mean(0), inputs.std(0).clamp(min=0.02), targets.std(0).clamp(min=1e-3)

torch.manual_seed(0)
layers = [nn.Linear(len(centre), 256), nn.Mish(), nn.Linear(256, 256), nn.Mish(), nn.Linear(256, HORIZON * 7)]
network = nn.Sequential(*layers, nn.Unflatten(-1, (HORIZON, 7)))
optimiser = torch.optim.AdamW(network.parameters(), lr=1e-3)
for batch in torch.randint(len(inputs), (2000, 128)):
    optimiser.zero_grad()
    (network((inputs[batch] - centre) / spread) - targets[batch] / scale).square().mean().backward()
    optimiser.step()


def attend(connection: ServerConnection) -> None:
    connection.send(msgpack.packb({"action": {"kind": "pose_delta"}, "action_steps": 8}))
    for message in connection:
        request = msgpack.unpackb(message)
        seen = torch.tensor(np.hstack([array(request[feature]) for feature in FEATURES]))
        actions = network((seen - centre) / spread) * scale
        connection.send(msgpack.packb({"actions": pack(actions.detach().numpy())}))


with serve(attend, "127.0.0.1", int(sys.argv[2])) as server:
    print(f"Serving at ws://127.0.0.1:{server.socket.getsockname()[1]}", file=sys.stderr, flush=True)
    server.serve_forever()
