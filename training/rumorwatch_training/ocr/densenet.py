"""Three dense blocks (Huang et al., 2017): the trunk of both of MSRD's image networks."""

from dataclasses import dataclass

from torch import Tensor, nn
from torchvision.models.densenet import _DenseBlock


@dataclass(frozen=True)
class TrunkSize:
    stem: int
    stem_kernel: int
    layers: tuple[int, int, int]
    growth: tuple[int, int, int]
    bottleneck: int
    """The width of each layer's 1x1 convolution, in multiples of its growth."""
    transitions: tuple[int, int]

    def block_channels(self, block: int) -> int:
        return (self.stem, *self.transitions)[block] + self.layers[block] * self.growth[block]


DENSENET_121 = TrunkSize(64, 7, (6, 12, 24), (32, 32, 32), 4, (128, 256))


class Transition(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(inputs)
        self.conv = nn.Conv2d(inputs, outputs, 1, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        # Averaging commutes with a 1x1 convolution, and doing it first is four times cheaper.
        pooled: Tensor = self.conv(nn.functional.avg_pool2d(self.norm(maps).relu(), 2))
        return pooled


class Trunk(nn.Module):
    """Its parts bear torchvision's names, so that DenseNet-121's weights load into it."""

    def __init__(self, size: TrunkSize, colours: int, pool_stem: bool) -> None:
        super().__init__()
        inputs = (size.stem, *size.transitions)
        self.conv0 = nn.Conv2d(
            colours, size.stem, size.stem_kernel, 2, size.stem_kernel // 2, bias=False
        )
        self.norm0 = nn.BatchNorm2d(size.stem)
        self.pool0 = nn.MaxPool2d(3, 2, 1) if pool_stem else nn.Identity()
        self.denseblock1, self.denseblock2, self.denseblock3 = (
            _DenseBlock(layers, channels, size.bottleneck, growth, drop_rate=0)
            for layers, channels, growth in zip(size.layers, inputs, size.growth, strict=True)
        )
        self.transition1 = Transition(size.block_channels(0), size.transitions[0])
        self.transition2 = Transition(size.block_channels(1), size.transitions[1])
        self.last_norm = nn.BatchNorm2d(size.block_channels(2))

    def freeze_early_blocks(self) -> None:
        """Their maps are large, so they take much of a step and hold few of the weights."""
        early = self.conv0, self.norm0, self.denseblock1, self.transition1, self.denseblock2
        for part in early:
            part.requires_grad_(False)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Maps at 1/4, 1/8 and 1/16 of the input; at 1/2, 1/4 and 1/8 without the stem's pool."""
        fine = self.denseblock1(self.pool0(self.norm0(self.conv0(images)).relu()))
        middle = self.denseblock2(self.transition1(fine))
        coarse = self.denseblock3(self.transition2(middle))
        return fine, middle, self.last_norm(coarse).relu()
