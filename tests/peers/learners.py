"""Loads our weights of ACT or BC-RNN into PyTorch's twin, and prints its loss and its gradients' largest error."""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file

sys.path.insert(0, str(Path(__file__).parents[2] / "benches/peers"))
from learners import Act, Rnn  # noqa: E402

ours, batch = load_file("ours.safetensors"), json.loads(Path("batch.json").read_text())
peer = {"act": Act, "bc-rnn": Rnn}[sys.argv[1]]((32, 32), 5, batch["horizon"], 7)


def our(kind, name):
    """Our LSTM has one matrix for its input and its state, and one bias where PyTorch's has two."""
    if not name.startswith("lstm."):
        return ours[f"{kind}.{sys.argv[1].removeprefix('bc-')}.{name}"]
    part, side, layer = name.removeprefix("lstm.").split("_")
    both = ours[f"{kind}.rnn.gates.{layer[1:]}.{part}"]
    if part == "bias":
        return both / 2 if kind == "weights" else both
    return both[:, :-32] if side == "ih" else both[:, -32:]


for name, weight in peer.named_parameters():
    weight.data = our("weights", name).contiguous()
states, shown, noise = (
    torch.tensor(batch[it]).view(3, -1, width) for it, width in [("states", 5), ("chunks", 7), ("noise", 32)]
)
loss = peer(states, shown, noise)
loss.backward()
errors = [(it.grad - our("gradients", name)).abs().max() / it.grad.abs().max() for name, it in peer.named_parameters()]
print(json.dumps({"loss": loss.item(), "error": max(errors).item()}))
