import secrets
from pathlib import Path

import django_stubs_ext
import environ
from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP

from backoffice.content import make_folder
from sta_connector.keys import kept
from staws.environments import ADDRESSES, check_address

django_stubs_ext.monkeypatch()

env = environ.Env()
if (dotenv := Path(env.str("STA_ENV_FILE", ".env"))).is_file():
    env.read_env(dotenv, encoding="utf-8-sig", parse_comments=False)

# STA

STA_ENVIRONMENT: str = env.str("STA_ENVIRONMENT", "").strip().lower() or "simulator"
if STA_ENVIRONMENT not in ADDRESSES:
    raise ImproperlyConfigured(f"STA_ENVIRONMENT must be one of {', '.join(ADDRESSES)}, not “{STA_ENVIRONMENT}”.")
STA_URL: str = env.str("STA_URL", "").strip().rstrip("/") or ADDRESSES[STA_ENVIRONMENT][0]
STA_PASSWORD_URL: str = env.str("STA_PASSWORD_URL", "").strip() or (
    # A simulator serves both on one port.
    STA_URL.removesuffix("/staws") + "/senhaws" if STA_ENVIRONMENT == "simulator" else ADDRESSES[STA_ENVIRONMENT][1]
)
try:
    check_address(STA_ENVIRONMENT, "STA_URL", STA_URL)
    check_address(STA_ENVIRONMENT, "STA_PASSWORD_URL", STA_PASSWORD_URL)
except ValueError as error:
    raise ImproperlyConfigured(str(error)) from None
STA_FILE_TYPES: list[str] = env.str("STA_FILE_TYPES", "").upper().replace(",", " ").replace(";", " ").split()

# Storage and keys

STA_DATA_DIR = Path(env.str("STA_DATA_DIR", "").strip() or "data").expanduser().resolve()
FILE_UPLOAD_TEMP_DIR = STA_DATA_DIR / "uploads"
try:
    make_folder(FILE_UPLOAD_TEMP_DIR)
    SECRET_KEY: str = env.str("SECRET_KEY", "") or kept(STA_DATA_DIR / "keys/secret", lambda: secrets.token_urlsafe(50))
    _keys = env.str("STA_ENCRYPTION_KEYS", "") or kept(
        STA_DATA_DIR / "keys/encryption", lambda: Fernet.generate_key().decode()
    )
    STA_ENCRYPTION_KEYS: list[str] = _keys.replace(",", " ").split()
    for _key in STA_ENCRYPTION_KEYS:
        Fernet(_key)
except OSError as error:
    raise ImproperlyConfigured(f"STA_DATA_DIR ({STA_DATA_DIR}) cannot be used: {error.strerror}.") from None
except ValueError:
    raise ImproperlyConfigured("STA_ENCRYPTION_KEYS must be Fernet keys, separated by commas.") from None

if env.str("DATABASE_URL", "").strip():
    _database = env.db_url("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(STA_DATA_DIR / "sta.sqlite3")}
if _database.get("ENGINE") == "django.db.backends.sqlite3":
    # FULL, because a protocol must survive a power cut.
    _pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864"
    _database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": _pragmas}
elif _database.get("ENGINE") == "django.db.backends.postgresql":
    # No pool: forked workers would share its connections. The server ends the transaction of a frozen worker,
    # whose locks would otherwise stop every node.
    _defaults = {"connect_timeout": 10, "options": "-c idle_in_transaction_session_timeout=15s"}
    _database["OPTIONS"] = _defaults | _database.get("OPTIONS", {})
else:
    raise ImproperlyConfigured("DATABASE_URL must start with postgres:// or sqlite://.")
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

# Jobs

# How long one run of a job lasts before it hands over to the next.
STA_JOB_SECONDS: int = env.int("STA_JOB_SECONDS", 3600)
Q_CLUSTER = {
    "name": "sta",
    "orm": "default",
    "poll": 0.25,
    # A task's redelivery clock starts when it is fetched and is never renewed, so fetch no task early.
    "queue_limit": 1,
    "bulk": 1,
    "timeout": STA_JOB_SECONDS + 1800,
    "retry": 4 * (STA_JOB_SECONDS + 1800),
    # Attempts are counted in our own rows.
    "ack_failures": True,
    "max_attempts": 1,
    "save_limit": -1,
    "catch_up": False,
}

# Django

DEBUG: bool = env.bool("DEBUG", False)
ALLOWED_HOSTS: list[str] = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
DATA_UPLOAD_MAX_NUMBER_FILES = 200  # each is an open file while the request lasts
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"  # they name files, so not in a cookie
ROOT_URLCONF = "sta_connector.urls"
INSTALLED_APPS = [
    "sta_connector",
    "outbound",
    "inbound",
    "retries",
    "staws",
    "config_overrides",
    "backoffice",
    "sta_connector.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_q",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "sta_connector.middleware.guards",
    "sta_connector.middleware.uploads",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.csp",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "script-src": [CSP.SELF, CSP.NONCE],
    "style-src": [CSP.SELF, CSP.NONCE],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

# Served straight from the installed apps, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "America/Sao_Paulo"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("pt-br", "Português")]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name} {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}},
}
