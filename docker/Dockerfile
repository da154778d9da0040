# From the repository's root: docker build -f docker/Dockerfile --target cpu .   (or gpu, or simulator)

FROM python:3.11-slim-bookworm AS base
RUN useradd --create-home --uid 10001 crosscam && install -d -o crosscam /spool
WORKDIR /home/crosscam
ENTRYPOINT ["crosscam"]

# CUDA and TensorRT come as wheels, and NVIDIA's container toolkit brings the driver.
FROM base AS gpu
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
RUN --mount=target=/source pip install --no-cache-dir "/source[postgres,nvdec,tensorrt]"
USER crosscam

FROM base AS installed
RUN --mount=target=/source pip install --no-cache-dir "/source[postgres]"

FROM installed AS simulator
RUN apt-get update && apt-get install -y --no-install-recommends ffmpeg && rm -rf /var/lib/apt/lists/*
USER crosscam

FROM installed AS cpu
USER crosscam
