"""The peers' side of each model: LeRobot's own where it has one, and plain PyTorch where it has not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from learners import LATENT, Act, Rnn
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.policies.diffusion.configuration_diffusion import DiffusionConfig
from lerobot.policies.diffusion.modeling_diffusion import DiffusionModel, DiffusionSinusoidalPosEmb
from torch import Tensor, nn

STATE, ENVIRONMENT, ACTION, HORIZON, OBSERVATIONS = 11, 13, 7, 16, 2


@dataclass(frozen=True)
class Model:
    denoiser: str
    widths: tuple[int, ...]
    batch: int
    cameras: int = 0
    picture: tuple[int, int] = (0, 0)
    resnet: bool = False
    method: str = "diffusion"

    @property
    def state_width(self) -> int:
        return STATE if self.cameras else STATE + ENVIRONMENT

    def for_showhow(self) -> dict[str, Any]:
        settings = {"denoiser": self.denoiser, "widths": self.widths, "batch": self.batch, "steps": 1_000_000}
        settings |= {"method": self.method, "encoder": "resnet18" if self.resnet else "compact"}
        settings |= {"picture_steps": OBSERVATIONS if self.cameras else 1}
        sizes = {"state_width": self.state_width, "action_width": ACTION}
        return {"settings": settings, **sizes, "cameras": self.cameras, "picture": self.picture}


class Mlp(nn.Module):
    """policy/src/networks/mlp.rs, with the call signature of LeRobot's U-Net."""

    def __init__(self, widths: tuple[int, ...], condition: int) -> None:
        super().__init__()
        width = widths[0]

        def unit(out: int) -> nn.Module:
            return nn.Sequential(nn.LayerNorm(width), nn.Mish(), nn.Linear(width, out))

        self.levels = DiffusionSinusoidalPosEmb(32)
        self.input = nn.Linear(HORIZON * ACTION + 32 + condition, width)
        self.blocks = nn.ModuleList(nn.Sequential(unit(width), unit(width)) for _ in widths)
        self.output = unit(HORIZON * ACTION)

    def forward(self, noisy: Tensor, levels: Tensor, global_cond: Tensor) -> Tensor:
        x = self.input(torch.cat([noisy.flatten(1), self.levels(levels), global_cond], dim=1))
        for block in self.blocks:
            x = x + block(x)
        return self.output(x).view_as(noisy)


def compact_encoder(size: tuple[int, int]) -> nn.Module:
    """The compact encoder of policy/src/networks/vision.rs."""
    layers, depth = [], 3
    for width, kernel, stride in [(32, 4, 4), (32, 3, 2), (32, 3, 1)]:
        convolution = nn.Conv2d(depth, width, kernel, stride, (kernel - 1) // 2, bias=False)
        layers += [convolution, nn.GroupNorm(width // 16, width), nn.ReLU(inplace=True)]
        depth = width
    flat = nn.Sequential(*layers)(torch.zeros(1, 3, *size)).numel()
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(flat, 64), nn.LayerNorm(64))


class Learner(nn.Module):
    """ACT or BC-RNN, with the calls of LeRobot's diffusion model."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        kind, steps, horizon = (Act, 1, HORIZON) if model.method == "act" else (Rnn, 10, 1)
        self.network: nn.Module = kind(model.widths, model.state_width, horizon, ACTION)
        self.shapes = {"states": (model.batch, steps, model.state_width), "action": (model.batch, horizon, ACTION)}

    def compute_loss(self, batch: dict[str, Tensor]) -> Tensor:
        noise = torch.randn(len(batch["states"]), 1, LATENT, device=batch["states"].device)
        return self.network(batch["states"], batch["action"], noise)


def build(model: Model, device: str) -> tuple[Any, dict[str, Tensor]]:
    """LeRobot's diffusion model, with our networks put in where it has none, and a batch for it."""
    if model.method != "diffusion":
        learner = Learner(model).to(device)
        return learner, {name: torch.randn(shape, device=device) for name, shape in learner.shapes.items()}
    inputs = {"observation.state": PolicyFeature(FeatureType.STATE, (STATE,))}
    if not model.cameras:
        inputs["observation.environment_state"] = PolicyFeature(FeatureType.ENV, (ENVIRONMENT,))
    batch = {name: torch.randn(model.batch, OBSERVATIONS, *feature.shape) for name, feature in inputs.items()}
    batch["action"] = torch.randn(model.batch, HORIZON, ACTION)
    batch["action_is_pad"] = torch.zeros(model.batch, HORIZON, dtype=torch.bool)
    for camera in range(model.cameras):
        inputs[f"observation.images.{camera}"] = PolicyFeature(FeatureType.VISUAL, (3, *model.picture))
        batch["observation.images"] = torch.randn(model.batch, OBSERVATIONS, model.cameras, 3, *model.picture)
    config = DiffusionConfig(
        input_features=inputs,
        output_features={"action": PolicyFeature(FeatureType.ACTION, (ACTION,))},
        horizon=HORIZON,
        n_action_steps=8,
        down_dims=model.widths if model.denoiser == "unet" else (8,),
        pretrained_backbone_weights=None,
        use_group_norm=True,
        noise_scheduler_type="DDIM",
        num_inference_steps=10,
        device=device,
    )
    peer = DiffusionModel(config)
    if model.denoiser == "mlp":
        peer.unet = Mlp(model.widths, OBSERVATIONS * (model.state_width + 64 * model.cameras))
    if model.cameras and not model.resnet:
        peer.rgb_encoder = nn.ModuleList(compact_encoder(model.picture) for _ in range(model.cameras))
    return peer.to(device), {name: tensor.to(device) for name, tensor in batch.items()}


def training_step(peer: Any, batch: dict[str, Tensor], compiled: bool) -> Callable[[], object]:
    """Noising, forward, backward, AdamW and weight averaging, as on our side."""
    weights = list(peer.parameters())
    averages = [weight.detach().clone() for weight in weights]
    optimiser = torch.optim.AdamW(weights, lr=1e-4, fused=compiled or None)
    if compiled:
        for network in [peer.network if isinstance(peer, Learner) else peer.unet, *getattr(peer, "rgb_encoder", [])]:
            network.compile()

    def step() -> object:
        optimiser.zero_grad()
        loss = peer.compute_loss(batch)
        loss.backward()
        optimiser.step()
        with torch.no_grad():
            torch._foreach_lerp_(averages, weights, 0.01)
        return loss.item()

    return step


def action_chunk(peer: Any, batch: dict[str, Tensor]) -> Callable[[], object]:
    def chunk() -> object:
        with torch.inference_mode():
            return peer.generate_actions(batch).cpu()

    return chunk
