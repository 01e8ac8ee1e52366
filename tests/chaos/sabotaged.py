"""`manage.py` with one fault put in: the protocol is committed after the bytes. The chaos run must catch it."""

import os
import sys

import django
from django.core.management import execute_from_command_line


def commit_after_the_bytes(attempt):
    from outbound.moves import amend
    from outbound.verdicts import transmitted

    file, link = attempt.file, attempt.link
    terms = {"file_type": file.file_type, "sha256": file.checksum, "size": file.file_size, "name": file.file_name}
    protocol = link.call(lambda client: client.request_protocol(**terms))
    with link.slots.hold(file.pk, attempt.lease.check):
        link.call(lambda client: client.upload(protocol, [file.path.read_bytes()], size=file.file_size))
    attempt.write(lambda: (amend(file, protocol=protocol, protocol_open=True), transmitted(file)))


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "sta_connector.settings"
    django.setup()
    from outbound.upload import Attempt

    Attempt.transmit = commit_after_the_bytes
    execute_from_command_line(sys.argv)
