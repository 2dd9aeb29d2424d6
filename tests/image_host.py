"""An image server on loopback, which misbehaves as its paths say."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.samples import encoded, page

PICTURE = encoded(page(["Water is safe to drink"]))


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        kind, _, target = self.path[1:].partition("/")
        busy = 503 if self.server.requests.count(self.path) < 3 else 200
        time.sleep(0.6 if kind == "late" else 0)
        self.send_response({"to": 302, "loop": 302, "gone": 404, "busy": busy}.get(kind, 200))
        self.send_header("Location", target or self.path)
        self.end_headers()
        with suppress(OSError):
            if kind == "endless":
                for _ in range(64):
                    self.wfile.write(bytes(2**20))
            for _ in range(50 if kind == "slow" else 0):
                self.wfile.write(b"x")
                time.sleep(0.1)
            self.wfile.write(PICTURE[:100])
            time.sleep(0.6 if kind == "halting" else 0)
            self.wfile.write(PICTURE[100:])

    def log_message(self, *_):
        pass


@contextmanager
def image_host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.shutdown()  # Or its thread would spin on the closed socket for ever.
