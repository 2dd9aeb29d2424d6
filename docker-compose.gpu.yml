# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --build
services:
  triton:
    build:
      args:
        ONNX_RUNTIME: onnxruntime-gpu
    # Instances of each network are fitted to the cores and the GPU, unless TRITON_INSTANCES is set.
    command:
      - sh
      - -c
      - >-
        python3 -m rumorwatch_workers.inference.images.triton_instances
        /opt/rumorwatch/model_repository /tmp/model_repository --count=${TRITON_INSTANCES:-0}
        && exec tritonserver --model-repository=/tmp/model_repository
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
