# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --build
services:
  triton:
    build:
      args:
        ONNX_RUNTIME: onnxruntime-gpu
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
