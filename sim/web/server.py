"""Start the experiment's server."""

import mimetypes
import re
import secrets
import socket
from pathlib import Path

import uvicorn

from sim.games import DesignSource, load_design
from sim.support.errors import InputError
from sim.target_the_two.design import TargetTheTwoDesign
from sim.web.app import create_app
from sim.web.study import Study


def run(source: DesignSource, path: Path, host: str, port: int, token: str | None) -> None:
    design = load_design(source)
    if not isinstance(design, TargetTheTwoDesign):
        raise InputError(f"Only Target The Two can be played in a browser, and this design is of {design.game}.")
    if token is not None and not re.fullmatch(r"[A-Za-z0-9_\-]{16,200}", token):
        raise InputError("The token must be 16 to 200 letters, digits, - or _. Leave it out to get a random one.")
    token = token or secrets.token_urlsafe(24)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another --port or --host."
        ) from None
    # Inherited by each connection. Without it, every answer waits 40 ms for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say text/plain, which browsers refuse
    with listener:
        app = create_app(Study(path, design), token)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Participants: {address}/\nExperimenter: {address}/admin#{token}\nStop with Ctrl-C.", flush=True)
        # No access log: it would hold addresses.
        config = uvicorn.Config(
            app,
            access_log=False,
            log_level="warning",
            server_header=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=5,
        )
        uvicorn.Server(config).run([listener])
