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


def our_name(name):
    if not name.startswith("lstm."):
        return f"{sys.argv[1].removeprefix('bc-')}.{name}"
    part, side, layer = name.removeprefix("lstm.").split("_")
    return f"rnn.{'input' if side == 'ih' else 'hidden'}.{layer[1:]}.{part}"


# PyTorch's LSTM has a second bias, which adds nothing that the first cannot.
shared = {name: weight for name, weight in peer.named_parameters() if "bias_hh" not in name}
assert 2 * len(shared) == len(ours)
for name, weight in peer.named_parameters():
    weight.data = ours[f"weights.{our_name(name)}"] if name in shared else weight.data.zero_()
states, shown, noise = (
    torch.tensor(batch[it]).view(3, -1, width) for it, width in [("states", 5), ("chunks", 7), ("noise", 32)]
)
loss = peer(states, shown, noise)
loss.backward()
errors = [
    (it.grad - ours[f"gradients.{our_name(name)}"]).abs().max() / it.grad.abs().max() for name, it in shared.items()
]
print(json.dumps({"loss": loss.item(), "error": max(errors).item()}))
