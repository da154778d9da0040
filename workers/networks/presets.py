"""The descriptor's network for each preset."""

from workers.engines.weights import Preset
from workers.networks.descriptor import Kpev
from workers.networks.paper import PaperKpev

Descriptor = Kpev | PaperKpev


def new_descriptor(preset: Preset, *, pretrained: bool = False) -> Descriptor:
    return Kpev(pretrained=pretrained) if preset is Preset.COMPACT else PaperKpev(pretrained=pretrained)
