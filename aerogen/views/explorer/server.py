"""The explorer's web server. It runs in a thread, listens on loopback, and answers only its own page."""

import errno
import mimetypes
import os
import re
import secrets
import socket
import sys
import webbrowser
from pathlib import Path
from secrets import compare_digest
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, Self

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aerogen.errors import AerogenError, InputError
from aerogen.views.explorer.explorer import Explorer
from aerogen.views.explorer.routes import Routes

# Any port, since an SSH tunnel may end at another. Any other host name may be DNS rebinding.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}


class Guard:
    """Middleware that refuses requests from other sites, or without the token.

    The token is the first part of every path, since a cookie would also go to every other port's server.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope["path"], Headers(scope=scope))
        app = self.app if refusal is None else PlainTextResponse(refusal, 403)
        await app(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> str | None:
        host = headers.get("host", "")
        token, _, rest = path.removeprefix("/").partition("/")
        if not _LOOPBACK.fullmatch(host):
            return "The explorer answers only at 127.0.0.1 or localhost."
        if not compare_digest(token.encode(errors="replace"), self.token.encode()):
            return "Open the whole address that `aerogen explore` printed. It is new at each start."
        # A link may open the page itself, which does nothing until it is used.
        opening = not rest and headers.get("sec-fetch-dest", "document") == "document"
        own = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if headers.get("origin", f"http://{host}") != f"http://{host}" or not (own or opening):
            return "Other sites cannot use the explorer."
        return None


def application(explorer: Explorer, *, name: str, token: str) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers will not run
    page = StaticFiles(packages=[("aerogen.views.explorer", "static")], html=True)
    routes = [*Routes(explorer, name).all(), Mount("/", page)]
    explained: dict[Any, Any] = dict.fromkeys((AerogenError, OSError, ClientDisconnect), _explain)
    return Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers=explained), token)


def _explain(_: Request, error: Exception) -> Response:
    return PlainTextResponse(
        str(error).encode(errors="replace"), 400 if isinstance(error, InputError) else 500
    )


def listening(port: int | None) -> socket.socket:
    """Opens a loopback socket on `port`, or on any free port."""
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"A port is a number from 1 to 65535, not {port}.")
    try:
        listener = socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise InputError(
            f"Port {port} {cause}. Choose another, or leave --port out to take a free one."
        ) from None
    # Connections inherit this. Without it an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server:
    """A running explorer. Its `url` holds a secret: whoever has it, on this machine, can use the page."""

    def __init__(self, explorer: Explorer, listener: socket.socket, *, name: str) -> None:
        token = secrets.token_urlsafe(18)
        self.explorer, self.url = explorer, f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
        config = uvicorn.Config(
            application(explorer, name=name, token=token),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._uvicorn, self._private = uvicorn.Server(config), TemporaryDirectory(prefix="aerogen-")
        self._thread = Thread(target=self._uvicorn.run, args=([listener],), daemon=True)
        self._thread.start()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open_browser(self) -> None:
        """Opens the page through a private file, since any user can read a browser's command line."""
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
            return  # a text browser would take over the terminal
        page = Path(self._private.name) / "explorer.html"
        page.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0;url={self.url}">', encoding="utf-8"
        )
        Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.5)  # on Windows an endless join does not hear Ctrl-C

    def close(self) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()
        self._private.cleanup()
