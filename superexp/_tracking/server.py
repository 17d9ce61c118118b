"""An MLflow server on loopback, in its lightest form."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

import psutil

from superexp._runtime.errors import SuperexpError
from superexp._tracking import embedded
from superexp._tracking.location import without_credentials
from superexp._tracking.store import ENVIRONMENT, Store

_HOST, _USUAL_PORT = "127.0.0.1", 5000


def runs_table(address: str, experiment: str | None) -> str:
    """Without the query, an experiment opens on a page about tracing."""
    page = f"/{experiment}/runs?workflowType=machine_learning" if experiment else ""
    return f"{address.rstrip('/')}/#/experiments{page}"


def _free_port(wanted: int | None) -> int:
    for port in (_USUAL_PORT, 0) if wanted is None else (wanted,):
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise SuperexpError(f"port {wanted} is taken or out of range; choose another with --port")


def _answers(port: int) -> bool:
    with suppress(OSError):
        (connection := HTTPConnection(_HOST, port, timeout=5)).request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@contextmanager
def serving(store: Store, port: int | None) -> Iterator[tuple[str, Callable[[], None]]]:
    """Yield the address once it answers, and a function that waits for as long as the server lives."""
    location, port = store.location, _free_port(port)
    # The URI goes by the environment, where `ps` does not show a password in it.
    settings = {"MLFLOW_BACKEND_STORE_URI": location.uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    if location.database:
        settings["MLFLOW_ARTIFACTS_DESTINATION"] = embedded.artifact_root(location.database)
    arguments = [sys.executable, "-m", "mlflow", "server", "--host", _HOST, "--port", str(port), "--workers", "1"]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        server = psutil.Popen(
            arguments, env=ENVIRONMENT | dict(os.environ) | settings, stdout=log, stderr=subprocess.STDOUT
        )

        def wait(ready: Callable[[], bool] = lambda: False) -> None:
            while not ready():
                time.sleep(0.1)
                if server.poll() is not None:
                    log.seek(0)
                    raise SuperexpError(f"the MLflow server stopped: {without_credentials(log.read())[-300:].strip()}")

        try:
            wait(lambda: _answers(port))
            yield f"http://{_HOST}:{port}", wait
        finally:
            with suppress(psutil.Error):
                for process in [*server.children(recursive=True), server]:
                    process.kill()
                server.wait()
