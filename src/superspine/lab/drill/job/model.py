"""A small network that learns a fixed random function, with its first layers frozen."""

import torch

WIDTH = 256
LAYERS = 4
FROZEN_LAYERS = 2
BATCH = 64
LEARNING_RATE = 0.5


class Learner:
    def __init__(self) -> None:
        torch.manual_seed(0)
        self.layers = torch.nn.ModuleList(torch.nn.Linear(WIDTH, WIDTH) for _ in range(LAYERS))
        for layer in self.layers:
            torch.nn.init.orthogonal_(layer.weight)
        self.layers[:FROZEN_LAYERS].requires_grad_(False)
        self.trained = [weights for weights in self.layers.parameters() if weights.requires_grad]
        self.teacher = torch.randn(WIDTH, WIDTH) / WIDTH**0.5

    def gradient(self, step: int, replica: int) -> tuple[float, torch.Tensor]:
        """The loss on this replica's own batch, and all gradients as one tensor."""
        generator = torch.Generator().manual_seed(step * 1000 + replica)
        values = inputs = torch.randn(BATCH, WIDTH, generator=generator)
        for layer in self.layers:
            values = torch.nn.functional.leaky_relu(layer(values), 0.9)
        loss = (values - inputs @ self.teacher).square().mean()
        gradients = torch.autograd.grad(loss * WIDTH / 8, self.trained)
        return loss.item(), torch.nn.utils.parameters_to_vector(gradients)

    def update(self, gradient: torch.Tensor) -> None:
        parts = gradient.split([weights.numel() for weights in self.trained])
        with torch.no_grad():
            for weights, part in zip(self.trained, parts, strict=True):
                weights -= LEARNING_RATE * part.view_as(weights)
