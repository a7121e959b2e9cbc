"""Serve a built site to this machine. A page that is opened as a file cannot start Python."""

from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# A browser keeps a reader's answers by address, so the port is the same whenever it can be.
_PORTS = (8137, 8138, 0)


class Handler(SimpleHTTPRequestHandler):
    """Serves files with no log. It sets the type of scripts itself, as Windows may get it wrong."""

    extensions_map = dict.fromkeys([".js", ".mjs"], "text/javascript")

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # so that a rebuilt page shows
        super().end_headers()

    def handle(self) -> None:
        with suppress(ConnectionError):  # A browser that leaves a page drops its connections.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve(site: Path) -> None:
    """Serve the folder until Ctrl-C is pressed."""
    for port in _PORTS:
        try:
            server = ThreadingHTTPServer(("127.0.0.1", port), partial(Handler, directory=site))
        except OSError:
            if not port:
                raise
        else:
            break
    print(
        f"The book is at http://127.0.0.1:{server.server_port}/ until you press Ctrl-C.", flush=True
    )
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()
