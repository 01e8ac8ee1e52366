"""The demo never touches a real installation: it gets its own settings before Django reads any."""

import atexit
import os
import shutil
import socket
import tempfile


def free_port(preferred: int = 0) -> int:
    try:
        with socket.create_server(("127.0.0.1", preferred)) as listener:
            return int(listener.getsockname()[1])
    except OSError:
        if not preferred:
            raise
        return free_port()


def enter_sandbox() -> None:
    ours = (
        "STA_",
        "RETRY_",
        "WORKER_",
        "INBOUND_",
        "OUTBOUND_",
        "FOLLOW_",
        "ALERTS_",
        "DELIVERY_",
        "RETENTION_",
        "PASSWORD_",
        "EMAIL_",
    )
    for name in list(os.environ):
        if (
            name.startswith(ours)
            or name.lower().endswith("_proxy")
            or name in {"DATABASE_URL", "ALLOWED_HOSTS", "DEBUG"}
        ):
            del os.environ[name]
    os.environ["STA_LOG_LEVEL"] = "warning"  # the events would scroll the login out of sight
    folder = tempfile.mkdtemp(prefix="sta-demo-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ.update(STA_DATA_DIR=folder, STA_ENV_FILE=os.devnull, STA_URL=f"http://127.0.0.1:{free_port()}/staws")
