"""The wiring and the outside world: site file, command line, bus, store, simulator, training and evaluation."""

import os

# A small picture can unpack to gigabytes. OpenCV checks each header against this, and reads it only as it is imported.
os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(8192 * 8192))
