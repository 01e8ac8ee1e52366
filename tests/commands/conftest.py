import io

import pytest
from django.core.management import CommandError, call_command

from backoffice import content
from outbound.models import CONTENT, OutboundFile


@pytest.fixture
def refused(db):
    """Run a command that must exit non-zero with no traceback, and return all that it said."""

    def run(*arguments):
        output = io.StringIO()
        with pytest.raises(CommandError) as raised:
            call_command(*map(str, arguments), stdout=output, stderr=output)
        assert raised.value.returncode
        return f"{output.getvalue()}{raised.value}"

    return run


@pytest.fixture
def write(tmp_path):
    def one(name="file.xml", data=None):
        path = tmp_path / name
        path.write_bytes(ascii(name).encode() if data is None else data)
        return path

    return one


@pytest.fixture
def stored():
    """The names in the outbound store."""
    return lambda: {path.name for path in content.root(CONTENT).rglob("*") if path.is_file()}


@pytest.fixture
def left_at(queue):
    """A file as the workers would have left it."""

    def one(status, name="file.xml", content=None, **columns):
        file = queue(name, content)
        OutboundFile.objects.filter(pk=file.pk).update(status=status, ticket=None, **columns)
        file.refresh_from_db()
        return file

    return one
