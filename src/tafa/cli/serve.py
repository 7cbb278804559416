"""tafa serve"""

import socket
from argparse import Namespace
from contextlib import suppress
from ipaddress import ip_address

from tafa.cli.output import tell
from tafa.core import TafaError
from tafa.runtime.loading import load_model

LAST_PORT = 65535


def run(arguments: Namespace) -> None:
    try:
        import uvicorn

        from tafa.serve.api import create_app
    except ImportError as error:
        cure = 'Run `pip install fastapi uvicorn`, or `pip install ".[serve]"` in a clone of tafa'
        raise TafaError(f"serving needs {error.name}, which is missing. {cure}") from error
    model = load_model(arguments.model)
    model.step({})  # Whatever is loaded or compiled on first use should not delay a client.
    app = create_app(model, arguments.title or arguments.model.stem)
    with _listener(arguments.host, arguments.port) as listener:
        host, port = listener.getsockname()[:2]
        if not ip_address(host).is_loopback:
            tell("warning", ["other machines can reach this server, and it has no login or TLS"])
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        print(f"Serving {arguments.model} at {address}/ (Ctrl-C stops it)", flush=True)
        # An access log would keep whatever a client puts into an address.
        config = uvicorn.Config(app, log_level="warning", access_log=False)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    """Bind before uvicorn starts, to learn the number of a free port and to fail in one line."""
    if not 0 <= port <= LAST_PORT:
        raise TafaError(f"--port is {port}; it must be from 0 to {LAST_PORT}")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise TafaError(f"cannot listen on {host}, port {port}: {cause}") from error
    # Connections inherit this. Without it each answer's body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
