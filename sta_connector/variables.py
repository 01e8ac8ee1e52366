"""Read the environment and `.env`. The settings call this. No message quotes a value, which may be a secret."""

import io
import os
import re
import warnings
from collections.abc import Callable
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from backoffice.separators import split_list

env = environ.Env()
_ASSIGNMENT = re.compile(r"""(?:export\s+)?(\w+)\s*=(\s*"(?:\\.|[^"\\])*"|\s*'[^']*'|.*?)(?:\s+#.*)?""", re.ASCII)


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default  # django-environ would read `$secret` as a reference


def words(name: str) -> list[str]:
    return split_list(text(name))


def choice(name: str, *choices: str) -> str:
    """The first is the default."""
    if (value := text(name, choices[0]).lower()) not in choices:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(choices)}.")
    return value


def parsed[T](name: str, parse: Callable[[str], T], example: str) -> T | None:
    try:
        with warnings.catch_warnings(action="error"):  # django-environ's warnings print what they could not parse
            return parse(text(name)) if text(name) else None
    except ValueError, Warning, ImproperlyConfigured:
        raise ImproperlyConfigured(f"{name} cannot be read. It looks like {example}.") from None


def networks(value: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(each) for each in split_list(value)]


def origin(url: str) -> SplitResult:
    """As a browser would name it."""
    parts = urlsplit(url.lower())
    usual_port = {"http": 80, "https": 443}.get(parts.scheme)
    if not usual_port or not parts.hostname or parts.port == 0 or "@" in parts.netloc:
        raise ValueError
    return SplitResult(parts.scheme, parts.netloc.removesuffix(f":{usual_port}"), "", "", "")


def load_env_file() -> None:
    path = Path(text("STA_ENV_FILE", ".env"))
    if not text("STA_ENV_FILE") and not path.is_file():
        return
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise ImproperlyConfigured(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise ImproperlyConfigured(f"{path} must be saved as UTF-8.") from None
    # django-environ would skip a line with stray spaces, and log it with its secret.
    tidy = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if found := _ASSIGNMENT.fullmatch(line):
            tidy.append(f"{found[1]}={found[2].strip()}")
        elif line and not line.startswith("#"):
            raise ImproperlyConfigured(f"Line {number} of {path} is not NAME=value.")
    env.read_env(io.StringIO("\n".join(tidy)))


def database(folder: Path) -> dict[str, Any]:
    default = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(folder / "sta.sqlite3")}
    found: dict[str, Any] = parsed("DATABASE_URL", env.db_url_config, "postgres://user:password@host/name") or default
    if found.get("ENGINE") == "django.db.backends.sqlite3":
        # FULL, because a protocol must survive a power cut.
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864"
        found["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": pragmas}
    elif found.get("ENGINE") == "django.db.backends.postgresql":
        # No pool: forked workers would share its connections. The server ends the transaction of a frozen worker,
        # whose locks would otherwise stop every node.
        defaults = {"connect_timeout": 10, "options": "-c idle_in_transaction_session_timeout=15s"}
        found["OPTIONS"] = defaults | found.get("OPTIONS", {})
    else:
        raise ImproperlyConfigured("DATABASE_URL must start with postgres:// or sqlite://.")
    return found | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def mailers() -> dict[str, Any]:
    example = "smtp+tls://user:password@host:587"
    if not (found := parsed("EMAIL_URL", env.email_url_config, example)):
        return {}
    if not found["EMAIL_HOST"] or ".smtp." not in found["EMAIL_BACKEND"]:
        raise ImproperlyConfigured(f"EMAIL_URL cannot be read. It looks like {example}.")
    names = {"host": "HOST", "port": "PORT", "username": "HOST_USER", "password": "HOST_PASSWORD"}
    names |= {"use_tls": "USE_TLS", "use_ssl": "USE_SSL"}
    options = {option: found.get(f"EMAIL_{name}") for option, name in names.items()}
    return {"default": {"BACKEND": found["EMAIL_BACKEND"], "OPTIONS": options | {"timeout": 15}}}
