import os
import sys
import uuid
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

import psycopg2
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from psycopg2.extensions import make_dsn

from tests import servers
from workers.images.catalogue import load_image_models
from workers.pipeline import Pipeline
from workers.scoring.scorer import Scorer
from workers.settings import Settings
from workers.store.database import Database
from workers.store.private import private_postgres

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_users_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("RUMORWATCH_") and name != "RUMORWATCH_TEST_KAFKA":
                patch.delenv(name)
        patch.setenv("RUMORWATCH_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("RUMORWATCH_OCR", "msrd")
        yield


@pytest.fixture(scope="session")
def ppocr_folder():
    return Path(find_spec("rapidocr").origin).parent / "models"


@pytest.fixture(scope="session")
def scorer():
    return Scorer()


@pytest.fixture(scope="session")
def image_models():
    models = load_image_models(Settings())
    assert models.encoder, "the tests need to download ResNet-50 from huggingface.co"
    return models


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with private_postgres(tmp_path_factory.mktemp("postgres")) as dsn:
        yield dsn


@pytest.fixture
def database_url(postgres, monkeypatch):
    """An empty database, which commands started by the test use too."""
    name = f"test_{uuid.uuid4().hex}"
    with closing(psycopg2.connect(postgres)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    url = make_dsn(postgres, dbname=name)
    monkeypatch.setenv("RUMORWATCH_DATABASE_URL", url)
    return url


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as database:
        database.migrate()
        yield database


@pytest.fixture
def query(database):
    def run(statement, *parameters):
        with database.transaction() as cursor:
            cursor.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description is not None else None

    return run


@pytest.fixture
def new_pipeline(database, scorer, image_models, monkeypatch):
    monkeypatch.setattr("workers.images.catalogue.load_image_models", lambda *_: image_models)

    @contextmanager
    def opened(**settings):
        pipeline = Pipeline(Settings(**settings), database, scorer)
        with closing(pipeline.images):
            yield pipeline

    return opened


@pytest.fixture
def pipeline(new_pipeline):
    with new_pipeline() as pipeline:
        yield pipeline


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    if address := os.environ.get("RUMORWATCH_TEST_KAFKA"):
        yield address
    else:
        with servers.tansu(tmp_path_factory.mktemp("broker") / "broker.log") as address:
            yield address


@pytest.fixture
def kafka(broker, monkeypatch):
    """Settings with topics of the test's own, which commands started by the test use too."""
    monkeypatch.setenv("RUMORWATCH_KAFKA", broker)
    monkeypatch.setenv("RUMORWATCH_TOPIC_PREFIX", f"test-{uuid.uuid4().hex[:8]}")
    monkeypatch.setenv("RUMORWATCH_PARTITIONS", "2")
    return Settings()


@pytest.fixture(scope="session")
def triton(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("NVIDIA builds Triton for Linux alone")
    with servers.triton(tmp_path_factory.mktemp("triton") / "triton.log", {}) as addresses:
        yield addresses
