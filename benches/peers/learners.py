"""ACT and BC-RNN as in policy/src/learners, in plain PyTorch with its own attention and LSTM."""

import torch
from torch import Tensor, nn
from torch.nn import functional

LATENT, MODES = 32, 5


class Attend(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.queries = nn.LayerNorm(width), nn.Linear(width, width)
        self.pairs, self.output = nn.Linear(width, 2 * width), nn.Linear(width, width)

    def forward(self, tokens: Tensor, memory: Tensor | None = None) -> Tensor:
        normalised = self.norm(tokens)
        parts = [self.queries(normalised), *self.pairs(normalised if memory is None else memory).chunk(2, dim=2)]
        heads = functional.scaled_dot_product_attention(*(it.unflatten(2, (-1, 16)).transpose(1, 2) for it in parts))
        return self.output(heads.transpose(1, 2).flatten(2)) + tokens


class Layer(nn.Module):
    def __init__(self, width: int, decodes: bool) -> None:
        super().__init__()
        self.own, self.cross = Attend(width), Attend(width) if decodes else None
        self.norm, self.widen, self.narrow = (
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.Linear(4 * width, width),
        )

    def forward(self, tokens: Tensor, memory: Tensor | None) -> Tensor:
        tokens = self.own(tokens)
        if self.cross:
            tokens = self.cross(tokens, memory)
        return self.narrow(self.widen(self.norm(tokens)).relu_()) + tokens


class Transformer(nn.Module):
    def __init__(self, widths: tuple[int, ...], tokens: int, decodes: bool = False) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.randn(tokens * widths[0]))
        self.layers, self.norm = nn.ModuleList(Layer(width, decodes) for width in widths), nn.LayerNorm(widths[0])

    def forward(self, tokens: Tensor, memory: Tensor | None = None) -> Tensor:
        tokens = tokens + self.positions.view(tokens.shape[1:])
        for layer in self.layers:
            tokens = layer(tokens, memory)
        return self.norm(tokens)


class Act(nn.Module):
    def __init__(self, widths: tuple[int, ...], state: int, horizon: int, action: int) -> None:
        super().__init__()
        width = widths[0]
        layers = {"state": nn.Linear(state, width), "actions": nn.Linear(action, width)}
        layers |= {"transformer": Transformer(widths, 2 + horizon), "output": nn.Linear(width, 2 * LATENT)}
        self.style, self.tokens = nn.ModuleDict(layers), nn.ModuleList(nn.Linear(it, width) for it in (state, LATENT))
        self.encoder, self.decoder = Transformer(widths, 2), Transformer(widths, horizon, decodes=True)
        self.output = nn.Linear(width, action)

    def forward(self, states: Tensor, shown: Tensor, noise: Tensor) -> Tensor:
        state, steps = self.style.state(states), self.style.actions(shown)
        summary = self.style.transformer(torch.cat([torch.zeros_like(state), state, steps], dim=1))[:, :1]
        mean, log_variance = self.style.output(summary).chunk(2, dim=2)
        parts = (states, mean + (log_variance / 2).exp() * noise)
        memory = self.encoder(torch.cat([layer(part) for layer, part in zip(self.tokens, parts, strict=True)], dim=1))
        chunks = self.output(self.decoder(torch.zeros_like(steps), memory))
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(2).mean() / 2
        return functional.l1_loss(chunks, shown) + 10 * divergence


class Rnn(nn.Module):
    def __init__(self, widths: tuple[int, ...], state: int, horizon: int, action: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(state, widths[0], len(widths), batch_first=True)
        self.output = nn.Linear(widths[0], MODES * (2 * horizon * action + 1))

    def forward(self, states: Tensor, shown: Tensor, _noise: Tensor) -> Tensor:
        shown = shown.flatten(1)[:, None]
        size = shown.shape[2]
        modes = self.output(self.lstm(states)[0][:, -1]).unflatten(1, (MODES, -1))
        means, spreads, logits = modes.split([size, size, 1], dim=2)
        spreads = functional.softplus(spreads) + 0.05
        logs = logits.log_softmax(1) - (((shown - means) / spreads).square() / 2 + spreads.log()).sum(2, keepdim=True)
        return -logs.logsumexp(1).mean() / size
