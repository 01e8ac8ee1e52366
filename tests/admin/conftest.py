import pytest
from django.utils import timezone

from backoffice import content
from inbound.models import InboundFile, ProcessedProtocol, Status
from tests.rig.console import session


@pytest.fixture
def operator(db):
    return session("operator")


@pytest.fixture
def administrator(db):
    return session("administrator")


@pytest.fixture
def arrived(account):
    """An inbound file, received unless it is given another status."""

    def one(protocol="900", body=b"<Erro>saldo divergente</Erro>", **columns):
        facts = {"file_name": "answer.xml", "status": Status.RECEIVED, "file_size": len(body), **columns}
        file = InboundFile.objects.create(
            protocol=protocol, account=account, file_type="AMES102", system="MES", available_at=timezone.now(), **facts
        )
        with content.creating(file.path) as stream:
            stream.write(body)
        if file.status == Status.RECEIVED:
            ProcessedProtocol.objects.create(protocol=protocol, system="MES", file_type="AMES102")
        return file

    return one
