"""Writes the default model's files into a bundle's folder."""

import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from rumorwatch_workers.inference.classifier.bundle import EMBEDDINGS, TEXT_ENCODER, TOKENIZER
from rumorwatch_workers.inference.classifier.tables import Tables


def write_files(tables: Tables, encoder_folder: Path, folder: Path) -> None:
    for name in (TOKENIZER, TEXT_ENCODER):
        shutil.copyfile(encoder_folder / name, folder / name)
    save_file(
        {name: np.array(table, order="C") for name, table in tables.items()}, folder / EMBEDDINGS
    )
