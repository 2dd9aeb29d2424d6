"""Clocks and inputs that the parts share."""

import json
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from PIL import Image

from ops import servers
from rumorwatch_workers.readers.rows import rows_of
from rumorwatch_workers.store.database import Database

Figures = Iterator[dict[str, Any]]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command_seconds(
    *arguments: object, env: Mapping[str, str] | None = None, may_reject: bool = False
) -> float:
    """From a cold process to its end. Status 1 means that it rejected some records."""
    command, environment = [*servers.COMMAND, *map(str, arguments)], {**os.environ, **(env or {})}
    began = time.perf_counter()
    result = subprocess.run(command, env=environment, capture_output=True, check=False)
    if result.returncode not in (0, may_reject):
        raise RuntimeError(f"{arguments} failed: {result.stderr.decode()[-500:]}")
    return time.perf_counter() - began


def add_to_bank(home: Path, claims: Iterable[Any]) -> None:
    path, env = written(home / "claims.jsonl", claims), {"RUMORWATCH_HOME": str(home)}
    command_seconds("bank", "add", path, env=env, may_reject=True)


@contextmanager
def serving(
    command: str, home: Path, env: Mapping[str, str] | None = None
) -> Iterator[httpx.Client]:
    """A signed-in client of `up` or `console`, on this home's store."""
    home.mkdir(mode=0o700, exist_ok=True)
    port, log = servers.free_port(), home / f"{command}.log"
    variables = {"RUMORWATCH_HOME": str(home), **(env or {})}
    with servers.running([*servers.COMMAND, command, f"--port={port}"], log, variables):
        servers.eventually(lambda: "Console" in log.read_text())
        headers = {"Authorization": f"Bearer {(home / 'api-token').read_text()}"}
        address = f"http://127.0.0.1:{port}"
        with httpx.Client(
            base_url=address, headers=headers, timeout=120, trust_env=False
        ) as client:
            yield client


def post_in_parts(client: httpx.Client, path: str, records: list[Any], size: int = 200) -> float:
    """Returns the seconds that it took."""
    parts = [records[start : start + size] for start in range(0, len(records), size)]
    return seconds(lambda: [client.post(path, json=part).raise_for_status() for part in parts])


def sample_posts(folder: Path, count: int, name: str = "posts") -> list[dict[str, Any]]:
    """Distinct ones, since the product remembers what it has encoded."""
    posts = {row["text"]: row for _, row in rows_of(next(folder.glob(f"{name}.*")))}
    return random.Random(0).sample(list(posts.values()), min(count, len(posts)))


def images_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in Image.registered_extensions())


def sample_images(data: Path, count: int) -> list[Path]:
    files = images_in(data / "original_images")
    return random.Random(0).sample(files, min(count, len(files)))


def written(path: Path, records: Iterable[Any]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def vacuum(database: Database) -> None:
    with database.transaction() as cursor:
        cursor.execute("COMMIT")  # It cannot run in a transaction.
        cursor.execute("VACUUM ANALYZE")
