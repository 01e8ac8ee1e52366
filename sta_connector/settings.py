import secrets
from datetime import timedelta
from pathlib import Path

import django_stubs_ext
from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port
from django.utils.csp import CSP

from backoffice.content import make_folder
from backoffice.separators import split_list
from sta_connector.keys import kept
from sta_connector.variables import choice, database, env, load_env_file, mailers, networks, origin, parsed, text, words
from staws.environments import ADDRESSES, check_address

django_stubs_ext.monkeypatch()

load_env_file()

# STA

STA_ENVIRONMENT = choice("STA_ENVIRONMENT", *ADDRESSES)
STA_URL = text("STA_URL", ADDRESSES[STA_ENVIRONMENT][0]).rstrip("/")
STA_PASSWORD_URL = text("STA_PASSWORD_URL") or (
    # A simulator serves both on one port.
    STA_URL.removesuffix("/staws") + "/senhaws" if STA_ENVIRONMENT == "simulator" else ADDRESSES[STA_ENVIRONMENT][1]
)
try:
    check_address(STA_ENVIRONMENT, "STA_URL", STA_URL)
    check_address(STA_ENVIRONMENT, "STA_PASSWORD_URL", STA_PASSWORD_URL)
except ValueError as error:
    raise ImproperlyConfigured(str(error)) from None
STA_FILE_TYPES = [name.upper() for name in words("STA_FILE_TYPES")]
STA_DROP_FOLDER = parsed("STA_DROP_FOLDER", lambda path: Path(path).expanduser().resolve(), "/srv/sta-drop")
STA_METRICS_TOKEN = text("STA_METRICS_TOKEN")

# Storage and keys

STA_DATA_DIR = Path(text("STA_DATA_DIR", "data")).expanduser().resolve()
FILE_UPLOAD_TEMP_DIR = STA_DATA_DIR / "uploads"
try:
    make_folder(FILE_UPLOAD_TEMP_DIR)
    SECRET_KEY: str = text("SECRET_KEY") or kept(STA_DATA_DIR / "keys/secret", lambda: secrets.token_urlsafe(50))
    _keys = text("STA_ENCRYPTION_KEYS") or kept(
        STA_DATA_DIR / "keys/encryption", lambda: Fernet.generate_key().decode()
    )
    STA_ENCRYPTION_KEYS: list[str] = split_list(_keys)
    for _key in STA_ENCRYPTION_KEYS:
        Fernet(_key)
except OSError as error:
    raise ImproperlyConfigured(f"STA_DATA_DIR ({STA_DATA_DIR}) cannot be used: {error.strerror}.") from None
except ValueError:
    raise ImproperlyConfigured("STA_ENCRYPTION_KEYS must be Fernet keys, separated by commas.") from None

DATABASES = {"default": database(STA_DATA_DIR)}
MAILERS = mailers()
DEFAULT_FROM_EMAIL = text("EMAIL_FROM", "sta-connector@localhost")

# Jobs

# How long one run of a job lasts before it hands over to the next.
STA_JOB_SECONDS = max(1, parsed("STA_JOB_SECONDS", int, "3600") or 3600)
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

# The way in

_public = parsed("STA_PUBLIC_URL", origin, "https://sta.example.com")
ALLOWED_HOSTS = words("ALLOWED_HOSTS") or ["localhost", "127.0.0.1", "[::1]"]
if _public:
    ALLOWED_HOSTS.append(split_domain_port(_public.netloc)[0])
    CSRF_TRUSTED_ORIGINS = [_public.geturl()]
    SECURE_SSL_HOST = _public.netloc if _public.scheme == "https" else None
STA_TRUSTED_PROXIES = parsed("STA_TRUSTED_PROXIES", networks, "10.0.0.5, 172.17.0.0/16") or networks("127.0.0.1 ::1")
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")  # sta_connector.proxy vouches for it
SECURE_SSL_REDIRECT = STA_ENVIRONMENT == "production" or bool(_public and _public.scheme == "https")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_SSL_REDIRECT
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0

# Logins

STA_TWO_STEP_REQUIRED: bool = STA_ENVIRONMENT == "production"
OTP_TOTP_ISSUER = f"STA Connector ({STA_ENVIRONMENT})"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_USERNAME_CALLABLE = "sta_connector.logins.lockout.counted_name"
AXES_LOCKOUT_CALLABLE = "sta_connector.logins.lockout.locked_page"
AXES_DISABLE_ACCESS_LOG = True  # the event trail has it
AXES_ENABLE_ADMIN = False

# Django

DEBUG: bool = env.bool("DEBUG", False)
SILENCED_SYSTEM_CHECKS = [
    "mail.W001",  # alerts may go by webhook alone; `doctor` checks that they go somewhere
    "axes.W006",  # it wants lock-out by address, which one person could bring on a whole office
    "security.W021",  # only a domain's owner should put it on the browsers' HSTS preload list
]
DATA_UPLOAD_MAX_NUMBER_FILES = 200  # each is an open file while the request lasts
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"  # they name files, so not in a cookie
CSRF_FAILURE_VIEW = "sta_connector.middleware.stale_form"
ROOT_URLCONF = "sta_connector.urls"
INSTALLED_APPS = [
    "sta_connector",
    "deadlines",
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
    "ninja",
    "axes",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "django_otp.plugins.otp_static",
]
MIDDLEWARE = [
    "sta_connector.probes.middleware",
    "sta_connector.proxy.middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "sta_connector.api.problems.middleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "sta_connector.middleware.guards",
    "sta_connector.logins.sessions.middleware",
    "sta_connector.middleware.uploads",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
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
    "img-src": [CSP.SELF, "data:"],  # the QR code, and the API page's icons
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

_format = choice("STA_LOG_FORMAT", "plain", "json").capitalize()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": f"sta_connector.logs.{_format}"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "axes": {"level": "ERROR"},
    },
}
# What the long-running commands log of the event trail.
STA_LOG_LEVEL = choice("STA_LOG_LEVEL", "info", "warning").upper()
