"""Copies Triton's model repository, with as many instances of each model as a GPU machine can feed.

    python3 -m rumorwatch_workers.inference.images.triton_instances SOURCE TARGET [--count N]

It runs in Triton's image, which lacks the command line's libraries.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from rumorwatch_workers.inference.runtimes.threads import CORES

# The three networks take about 4 GB in one process, and each further process has its own context.
GPU_MIB_PER_SET = 5500
USABLE_SHARE = 0.85
CORES_PER_SET = 2
NETWORKS = ("text_locator", "text_recognizer", "image_encoder")


def free_gpu_mib() -> int:
    """Of the first GPU. Zero if the driver does not say."""
    query = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits", "--id=0"]
    try:
        return int(subprocess.check_output(query, timeout=30))
    except (OSError, ValueError, subprocess.SubprocessError):
        return 0


def sets_for(cores: int, gpu_mib: int) -> int:
    """How many instances of each network to run. They wait mostly for their own CPU work."""
    return max(1, min(cores // CORES_PER_SET, int(USABLE_SHARE * gpu_mib // GPU_MIB_PER_SET)))


def write_repository(source: Path, target: Path, sets: int) -> None:
    shutil.copytree(source, target, dirs_exist_ok=True)
    # Twice as many decode, so that one batch is decoded while another is with the networks.
    for model, count in {**dict.fromkeys(NETWORKS, sets), "image_analysis": 2 * sets}.items():
        config = target / model / "config.pbtxt"
        config.write_text(re.sub(r"\bcount: \d+", f"count: {count}", config.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--count", type=int, default=0, help="Of each network. 0: as many as fit.")
    options = parser.parse_args()
    if options.count < 0:
        parser.error("--count must not be negative")
    gpu_mib = free_gpu_mib()
    sets = options.count or sets_for(CORES, gpu_mib)
    write_repository(options.source, options.target, sets)
    machine = f"{CORES} cores and {gpu_mib:,} MiB of free GPU memory"
    sys.stderr.write(f"rumorwatch: {sets} of each network, with {machine}\n")


if __name__ == "__main__":
    main()
