import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from rumorwatch_workers.inference.images.triton_instances import free_gpu_mib, sets_for

PROJECT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("cores", "gpu_gib", "sets"), [(4, 16, 2), (16, 24, 3), (16, 80, 8), (1, 80, 1), (64, 0, 1)]
)
def test_instances_fit_the_cores_and_the_gpus_memory(cores, gpu_gib, sets):
    assert sets_for(cores, gpu_gib * 1024) == sets


@pytest.mark.parametrize(("script", "mib"), [("echo 81000", 81000), ("echo N/A", 0), ("exit 9", 0)])
def test_free_memory_is_what_the_driver_says_or_none(tmp_path, monkeypatch, script, mib):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert free_gpu_mib() == mib


def test_gpu_compose_file_serves_a_copy_of_the_repository_with_those_counts(tmp_path):
    compose = yaml.safe_load((PROJECT / "docker-compose.gpu.yml").read_text())
    copying, serving = compose["services"]["triton"]["command"][-1].split("&&")
    _, *module, _, target, _ = shlex.split(copying)
    assert serving.endswith(f"--model-repository={target}")
    arguments = [PROJECT / "model_repository", tmp_path, "--count=3"]
    subprocess.run([sys.executable, *module, *arguments], check=True)
    counts = {
        path.parent.name: text_format.Parse(path.read_text(), ModelConfig()).instance_group[0].count
        for path in tmp_path.glob("*/config.pbtxt")
    }
    assert counts == {
        "image_analysis": 6,
        "image_encoder": 3,
        "text_locator": 3,
        "text_recognizer": 3,
    }
    assert len([*tmp_path.glob("*/1/model.py")]) == 4
