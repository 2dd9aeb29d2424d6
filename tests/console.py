"""A console on loopback, with an account of each role."""

import threading
from contextlib import contextmanager

import uvicorn

from ops.servers import eventually
from rumorwatch.web import server
from rumorwatch.web.app import build_app
from workers.store import accounts

PASSWORD = "correct horse battery"
PEOPLE = {"vi": "viewer", "ana": "moderator", "ben": "moderator", "root": "admin"}


@contextmanager
def serving_console(pipeline):
    with pipeline.database.transaction() as cursor:
        for name, role in PEOPLE.items():
            accounts.save(cursor, name, role, PASSWORD)
    with server.listen("127.0.0.1", 0) as listener:
        own = uvicorn.Server(uvicorn.Config(build_app(pipeline, "the owner's"), log_config=None))
        address, thread = (
            server.address_of(listener),
            threading.Thread(target=own.run, args=[[listener]]),
        )
        thread.start()
        try:
            eventually(lambda: own.started)
            yield address
        finally:
            own.should_exit = True
            thread.join()
