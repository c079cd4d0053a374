"""Saves LeRobot's weights with one batch, and the outputs and gradients that LeRobot computes for it."""

import sys
from pathlib import Path

import torch
from safetensors.torch import save_file

sys.path.insert(0, str(Path(__file__).parents[2] / "benches/peers"))
from models import Model, build  # noqa: E402

torch.manual_seed(0)
cameras = int(sys.argv[2])
peer, batch = build(Model("unet", (64, 128, 256), 3, cameras, (96, 96), resnet=True), "cpu")
for module in peer.modules():
    if isinstance(module, torch.nn.GroupNorm):
        torch.nn.init.normal_(module.weight, 1, 0.2)
        torch.nn.init.normal_(module.bias, 0, 0.2)


def margin(encoder, picture):
    """How close any ReLU is to its kink, or any pooling window to a tie."""
    margins = []

    def note(module, inputs):
        if isinstance(module, torch.nn.ReLU):
            margins.append(inputs[0].abs().min())
        elif isinstance(module, torch.nn.MaxPool2d):
            windows = torch.nn.functional.unfold(inputs[0].transpose(0, 1), 3, padding=1, stride=2)
            best, second = windows.topk(2, dim=1).values.unbind(1)
            margins.append((best - second)[best > 0].min())

    with torch.no_grad(), torch.nn.modules.module.register_module_forward_pre_hook(note):
        encoder(picture[None])
    return min(margins)


# At a kink the gradient is not defined, and rounding picks a side. So each picture is drawn until it is clear of all.
for camera in range(cameras):
    for example in batch["observation.images"]:
        for picture in example[:, camera]:
            while margin(peer.rgb_encoder[camera], picture) < 7e-6:
                picture.normal_()

condition = peer._prepare_global_conditioning(batch)
targets = torch.randn_like(batch["action"])
output = peer.unet(batch["action"], torch.tensor([0, 37, 99]), global_cond=condition)
(output - targets).square().mean().backward()

states = [batch[name] for name in ("observation.state", "observation.environment_state") if name in batch]
tensors = {"states": torch.cat(states, dim=2), "noisy": batch["action"], "targets": targets}
tensors |= {"condition": condition, "output": output}
for camera in range(cameras):
    tensors[f"pictures.{camera}"] = batch["observation.images"][:, :, camera].permute(0, 1, 3, 4, 2)
for name, weight in peer.named_parameters():
    tensors |= {f"weights.{name}": weight, f"gradients.{name}": weight.grad}
save_file({name: tensor.detach().contiguous() for name, tensor in tensors.items()}, sys.argv[1])
print(sum(weight.numel() for weight in peer.parameters()))
