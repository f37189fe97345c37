"""The Muon optimiser (Jordan and others, 2024). Torch's own takes no convolutions, and needs fast bfloat16."""

from __future__ import annotations

import torch
from torch import Tensor

MOMENTUM = 0.95
ITERATIONS, COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)
ADAM_STEP_RMS = 0.2  # steps are scaled to AdamW's usual size, so that the two share one rate


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are all brought near 1, so that rare patterns are learnt as fast as common."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
                ahead = weights.grad.lerp(momentum.lerp_(weights.grad, 1 - MOMENTUM), MOMENTUM)
                step = _orthogonal(ahead.flatten(1))
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(step.view(weights.shape), alpha=group["lr"] * ADAM_STEP_RMS * max(step.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration."""
    matrix, (first, third, fifth) = matrix / (matrix.norm() + 1e-7), COEFFICIENTS
    for _ in range(ITERATIONS):
        square = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(square, square, square, beta=third, alpha=fifth), matrix, beta=first)
    return matrix
