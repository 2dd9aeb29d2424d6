"""Settings, read from RUMORWATCH_* variables. docs/configuration.md describes each."""

from pathlib import Path

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from workers.errors import SetupError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RUMORWATCH_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("rumorwatch"))
    database_url: SecretStr | None = None

    kafka: str | None = None
    topic_prefix: str = Field(default="rumorwatch", pattern=r"^[A-Za-z0-9._-]{1,200}$")
    partitions: int = Field(default=8, ge=1)

    triton: str | None = None
    ocr: str | None = None
    resnet50: Path | None = None
    model: Path | None = None

    media_dir: Path | None = None
    allow_private_urls: bool = False
    mastodon_token: SecretStr | None = None

    @field_validator("home", "resnet50", "model", "media_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = [f"RUMORWATCH_{f['loc'][0]}".upper() + f": {f['msg']}" for f in error.errors()]
        raise SetupError("; ".join(faults)) from error
