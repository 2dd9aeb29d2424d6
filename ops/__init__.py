"""Running and measuring rumorwatch: container images, a local Triton, benchmarks."""
