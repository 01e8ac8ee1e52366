import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="sta-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
# Nothing of a developer's own installation may reach the tests.
for _name in [name for name in os.environ if name.startswith("STA_") or name.lower().endswith("_proxy")]:
    del os.environ[_name]
os.environ.update(STA_DATA_DIR=_folder, STA_ENV_FILE=os.devnull, DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""))

from sta_connector.settings import *  # noqa: E402, F403
from sta_connector.settings import DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # On disk, because jobs run on threads with connections of their own.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
