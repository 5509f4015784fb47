# mypy: allow-subclassing-any
"""The feature extractor of section 3.1.

Where the paper is silent it follows the authors' released model: tokens are
channels, the width is the swipe's length, and blocks normalise first.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .channels import Channels
from .config import Config

EMBEDDING = 64  # S


class GaussianRangeEncoding(nn.Module):
    """Equation 1: adds to each position a mix of learnt range embeddings."""

    def __init__(self, tokens: int, config: Config) -> None:
        super().__init__()
        self.register_buffer("positions", torch.arange(tokens).float()[:, None], persistent=False)
        self.means = nn.Parameter(torch.linspace(0, tokens - 1, config.gaussians))
        self.log_deviations = nn.Parameter(torch.full((config.gaussians,), -0.5))
        self.ranges = nn.Parameter(torch.randn(config.gaussians, config.length) * 0.3)

    def forward(self, x: Tensor) -> Tensor:
        distances = (self.positions - self.means) / self.log_deviations.exp()
        beta = (-0.5 * distances.square() - self.log_deviations).softmax(1)
        return x + beta @ self.ranges


class SelfAttention(nn.Module):
    """Equation 2, in several heads."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads = config.heads
        self.project = nn.Linear(config.length, 3 * config.length)
        self.join = nn.Linear(config.length, config.length)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        return self.join(attended.transpose(1, 2).flatten(2))


class MultiScaleConvolution(nn.Module):
    """The swipe CNN: convolutions over 1, 3 and 5 tokens, averaged."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.scales = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(config.length, config.length, kernel, padding=kernel // 2, bias=False),
                nn.BatchNorm1d(config.length),
                nn.Dropout(config.dropout),
                nn.ReLU(),
            )
            for kernel in (1, 3, 5)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = x.transpose(1, 2)
        one, three, five = (scale(x) for scale in self.scales)
        return ((one + three + five) / 3).transpose(1, 2)


class Layer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.attention = nn.Sequential(nn.LayerNorm(config.length), SelfAttention(config))
        self.convolution = nn.Sequential(nn.LayerNorm(config.length), MultiScaleConvolution(config))

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(x)
        return x + self.convolution(x)


class Branch(nn.Module):
    """The temporal or the frequency module, and the convolutions that end it."""

    def __init__(self, tokens: int, config: Config) -> None:
        super().__init__()
        self.encoding = GaussianRangeEncoding(tokens, config)
        self.layers = nn.Sequential(*(Layer(config) for _ in range(config.layers)))
        # Two convolutions in parallel with one kernel size are one with twice the filters.
        self.head = nn.Conv1d(config.length, 2 * config.filters, min(config.kernel, tokens))
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor) -> Tensor:
        x = self.layers(self.encoding(x))
        return self.dropout(self.head(x.transpose(1, 2)).amax(2).relu())


class SwipeFormer(nn.Module):
    """Equation 3: maps resampled swipes to embeddings."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.unit = config.output == "unit"
        self.channels = Channels(config.channels, config.length)
        self.register_buffer("fourier", fourier_matrix(config.length), persistent=False)
        self.temporal = Branch(self.channels.tokens, config)
        self.frequency = Branch(self.channels.tokens, config)
        features = 4 * config.filters
        hidden = [nn.Linear(features, config.hidden), nn.ReLU()] if config.hidden else []
        self.dense = nn.Sequential(*hidden, nn.Linear(config.hidden or features, EMBEDDING))

    def forward(self, swipes: Tensor) -> Tensor:
        x = self.channels(swipes)
        x = self.dense(torch.cat([self.temporal(x), self.frequency(x @ self.fourier)], 1))
        return functional.normalize(x) if self.unit else x.sigmoid()


def fourier_matrix(length: int) -> Tensor:
    """The real FFT as a product, with real and imaginary parts interleaved.

    The first and last imaginary parts are always zero; without them there are `length` values.
    """
    parts = torch.view_as_real(torch.fft.rfft(torch.eye(length), norm="ortho")).flatten(1)
    return torch.cat([parts[:, :1], parts[:, 2:-1]], 1)
