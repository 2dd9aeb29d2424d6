"""The HTTP API of `rumorwatch up`. It listens on loopback, and all but /healthz needs a token."""

import logging
import secrets
import socket
import threading
from pathlib import Path
from typing import Annotated

import prometheus_client
import uvicorn
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from streams.retry import stopping
from streams.services import Service
from workers.errors import BadRecordError, ServiceDownError, SetupError
from workers.limits import MAX_RECORD_BYTES, MAX_RECORDS_PER_REQUEST
from workers.pipeline import Pipeline
from workers.readers.json_rows import decode_record
from workers.records import Event, parse_record, storable
from workers.store import verdicts
from workers.verdict import Verdict

log = logging.getLogger(__name__)

TOKEN_FILE = "api-token"


class Rejection(BaseModel):
    index: int
    reason: str


class Receipt(BaseModel):
    accepted: int
    """Events that Postgres now has."""
    rejected: list[Rejection]


class VerdictPage(BaseModel):
    verdicts: list[Verdict]
    next: str | None
    """Pass it as `after` for the next page."""


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SetupError(f"cannot listen on port {port} ({error.strerror}); try --port") from error


def service(pipeline: Pipeline, listener: socket.socket) -> Service:
    path = pipeline.settings.home / TOKEN_FILE
    app = build_app(pipeline, _token(path))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=10))

    def stop_with_process() -> None:
        server.should_exit = stopping.wait()

    def serve() -> None:
        threading.Thread(target=stop_with_process, daemon=True).start()
        log.info("HTTP API: http://127.0.0.1:%d, token in %s", listener.getsockname()[1], path)
        server.run([listener])

    return serve


def _token(path: Path) -> str:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_urlsafe(32))
    return path.read_text().strip()


def build_app(pipeline: Pipeline, token: str) -> FastAPI:
    def check_token(given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> None:
        if not secrets.compare_digest(given.credentials.encode(), token.encode()):
            raise HTTPException(401, "wrong token", {"WWW-Authenticate": "Bearer"})

    app = FastAPI(title="rumorwatch", openapi_url=None)
    guarded = APIRouter(dependencies=[Depends(check_token)])
    registry = prometheus_client.CollectorRegistry()
    revisions = prometheus_client.Counter(
        "rumorwatch_revisions", "Verdict revisions written", ["decision"], registry=registry
    )
    pipeline.listeners.append(lambda verdict: revisions.labels(verdict.decision).inc())

    @app.exception_handler(ServiceDownError)
    def unavailable(request: Request, error: ServiceDownError) -> Response:
        log.warning("%s", error)
        return JSONResponse({"detail": "the store is down; try again"}, 503, {"Retry-After": "5"})

    @app.get("/healthz")
    def health() -> dict[str, str]:
        with pipeline.database.transaction() as cursor:
            cursor.execute("SELECT 1")
        return {"status": "ok"}

    @guarded.post("/api/events")
    async def send_events(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_RECORD_BYTES:
                raise HTTPException(413, f"over the limit of {MAX_RECORD_BYTES >> 20} MiB")
        receipt = await run_in_threadpool(_take, pipeline, bytes(body))
        status = 422 if receipt.rejected and not receipt.accepted else 200
        return JSONResponse(receipt.model_dump(), status)

    @guarded.get("/api/verdicts")
    def list_verdicts(
        after: str = "", limit: Annotated[int, Query(ge=1, le=verdicts.PAGE)] = 100
    ) -> VerdictPage:
        page = verdicts.current_page(pipeline.database, storable(after), limit)
        return VerdictPage(verdicts=page, next=page[-1].post_id if len(page) == limit else None)

    @guarded.get("/metrics")
    def metrics() -> Response:
        text = prometheus_client.generate_latest(registry)
        return Response(text, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    app.include_router(guarded)
    return app


def _take(pipeline: Pipeline, body: bytes) -> Receipt:
    value = decode_record(body)
    if isinstance(value, BadRecordError):
        raise HTTPException(400, f"send one record or a JSON array of them: {value}")
    records = value if isinstance(value, list) else [value]
    if len(records) > MAX_RECORDS_PER_REQUEST:
        raise HTTPException(413, f"over the limit of {MAX_RECORDS_PER_REQUEST:,} records")
    events: list[Event] = []
    rejected = []
    for index, record in enumerate(records):
        for event in parse_record(record):
            if isinstance(event, BadRecordError):
                rejected.append(Rejection(index=index, reason=str(event)))
            else:
                events.append(event)
    pipeline.take_events(events)
    return Receipt(accepted=len(events), rejected=rejected)
