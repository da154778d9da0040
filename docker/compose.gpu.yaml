# docker compose -f compose.yaml -f compose.gpu.yaml up
services:
  worker:
    build: {target: gpu}
    deploy:
      replicas: 1
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu, compute, utility, video]}]
