from datetime import datetime
from typing import Any

from ninja import Field, Schema

from inbound.models import Status as InboundStatus
from outbound.statuses import Status


class Terms(Schema):
    type: str = Field(description="A name such as ACOS010, or a document code such as 4010.", examples=["ACOS010"])
    name: str = Field("", description="The file's name. Multipart files carry their own.", examples=["balancete.xml"])
    account: str = Field("", description="Needed only if the token has several.")
    note: str = ""
    to: list[str] = Field([], description="Recipients: 12345, 12345/0001 or 12345/0001.name.")
    zip: bool = False
    allow_duplicate: bool = False
    period: str = Field("", description="The reference period, such as 2027-01.")
    together: bool = Field(False, description="The multipart files are one filing: all are accepted or none is.")
    corrects: str = Field("", description="The id of the failed file that this one replaces.")


class File(Schema):
    id: str
    account: str | None
    protocol: str
    file_name: str
    file_type: str
    file_size: int
    checksum: str
    source_system: str
    status: str = Field(json_schema_extra={"enum": [*Status.values]})
    sta_state: dict[str, Any] | None
    retry_count: int
    last_error: str | None
    cause: str
    created_at: datetime
    updated_at: datetime
    completed_at: datetime | None
    transmitted_at: datetime | None
    bytes_sent: int
    note: str
    period: str
    filing: str | None
    part: int | None
    parts: int | None
    corrects: str | None
    submitted_by: str
    approved_by: str
    stop_request: str = Field(description="`paused` or `cancelled`, while that request awaits STA's confirmation.")


class Refused(Schema):
    name: str
    detail: str
    duplicate_of: str | None


class Submitted(Schema):
    files: list[File]
    refused: list[Refused]


class Files(Schema):
    items: list[File]
    next: str | None


class Received(Schema):
    id: str
    account: str
    protocol: str
    file_name: str
    file_type: str
    system: str
    file_size: int | None
    checksum: str
    origin: str = Field(description="The protocol that it answers, if any.")
    status: str = Field(json_schema_extra={"enum": [*InboundStatus.values]})
    sender: str
    note: str
    available_at: datetime
    received_at: datetime | None
    retry_count: int
    last_error: str


class ReceivedFiles(Schema):
    items: list[Received]
    next: str | None
