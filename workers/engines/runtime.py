"""OpenVINO, imported so that it can't phone home."""

import sys

# `import openvino` also imports its model converter if it can, and that import sends a usage event.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

__all__ = ["openvino"]
