"""A webhook's receiver on loopback. It checks signatures by the standard, without the library."""

import base64
import hmac
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_KEY = b"a key that is only for tests...."
SECRET = f"whsec_{base64.b64encode(_KEY).decode()}"


@dataclass
class Receiver:
    """``answer`` gives the status. ``got`` has each well-signed message, with its ``id`` added."""

    url: str = ""
    answer: Callable[[], int] = lambda: 204
    got: list[dict] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)  # These are added to each answer.
    unsigned: list[dict] = field(default_factory=list)  # These are the messages for a chat.

    def of(self, type: str) -> list[dict]:
        return [message for message in self.got if message["type"] == type]


@contextmanager
def receiving() -> Iterator[Receiver]:
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            id = self.headers["webhook-id"]
            signed = f"{id}.{self.headers['webhook-timestamp']}.".encode() + body
            signature = base64.b64encode(hmac.digest(_KEY, signed, "sha256")).decode()
            if id is None:
                receiver.unsigned.append(json.loads(body))
            elif self.headers["webhook-signature"] == f"v1,{signature}":
                receiver.got.append(json.loads(body) | {"id": id})
            with suppress(ConnectionError):  # The sender may have given up.
                self.send_response(receiver.answer())
                self.send_header("location", receiver.url)
                for header in receiver.headers.items():
                    self.send_header(*header)
                self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}/rooms/its-password"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield receiver
        finally:
            server.shutdown()
