"""What a process of live cameras is told, and what it tells."""

from topology.sighting import Record
from workers.camera.live.figures import Figures
from workers.camera.messages import Notice
from workers.camera.status import Status

Orders = dict[str, str]
"""The address of every camera to watch, by name."""
Report = Record | Status | Notice | Figures
