"""The drop folder: FOLDER/TYPE/name is submitted once name.ok appears.

The marker and then the file move into a claim folder, whose name is the submission's key, and that folder is moved
aside whole at the end. Each step is one rename, and repeating a submission gives its first record, so a crash at any
point neither loses nor doubles a file.
"""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from backoffice import content
from backoffice.alerts import Trouble, open_alert, sync_alerts
from backoffice.events import event, record
from backoffice.models import new_id
from backoffice.phrases import Phrase, Refusal, phrase, system_error
from config_overrides.catalog import UNMARKED_MINUTES
from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.submit import Submission, submit
from sta_connector.drop_marker import read_marker
from staws.accounts import find_account

CLAIM, SENT, REFUSED = ".claim-", "_sent", "_refused"
MARKER, REASON = ".ok", ".reason.txt"
BY = "drop folder"
SETTLE_SECONDS = 2  # a marker exists before its options have been written into it


class TryLater(Refusal):
    pass


def collect() -> None:
    if not (root := settings.STA_DROP_FOLDER):
        return
    try:
        with (root / ".lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return  # another node is at it
            troubles = _collect(root)
    except OSError as error:
        troubles = {"": Trouble(phrase("The drop folder cannot be used: {why}.", why=system_error(error)))}
    sync_alerts("drop.stuck", troubles)


def _collect(root: Path) -> dict[str, Trouble]:
    troubles, left = {}, []
    for entry in _visible(root):
        if entry.name in {SENT, REFUSED, "lost+found"}:
            continue
        if entry.is_symlink() or not entry.is_dir():
            left.append(entry)
            continue
        try:
            for claim in _claims(entry):
                _settle(claim, root)
            left += _visible(entry)
        except (OSError, TryLater) as error:  # later files of the type wait too, which keeps their order
            why = error.why if isinstance(error, TryLater) else system_error(error)
            words = phrase("Files in the drop folder {name} are waiting. {why}", name=entry.name, why=why)
            troubles[f"type:{words.values['name']}"] = Trouble(words)
    if old := [path for path in left if _age(path) > UNMARKED_MINUTES() * 60]:
        words = phrase(
            "Left in the drop folder with no pair, written after their marker, or outside a type's folder: "
            "{count}, such as {name}.",
            count=len(old),
            name=min(old).relative_to(root),
        )
        troubles["unmarked"] = Trouble(words)
    return troubles


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _age(path: Path) -> float:
    # The change time counts too, since a copy may keep its original's dates.
    with contextlib.suppress(FileNotFoundError):
        return time.time() - max((facts := path.lstat()).st_mtime, facts.st_ctime)
    return 0


def _claims(folder: Path) -> Iterator[Path]:
    """Those that a crash left, and then one for each marker, oldest first."""
    yield from sorted(path for path in folder.glob(f"{CLAIM}*/") if not path.is_symlink())
    markers = []
    for path in _visible(folder):
        if path.suffix.lower() == MARKER:
            with contextlib.suppress(FileNotFoundError):
                markers.append((path.lstat().st_mtime, path))
    for written, marker in sorted(markers):
        if abs(time.time() - written) >= SETTLE_SECONDS and _vouches(marker, marker.with_suffix("")):
            claim = folder / f"{CLAIM}{new_id()}"
            claim.mkdir()
            marker.rename(claim / marker.name)
            yield claim


def _vouches(marker: Path, file: Path) -> bool:
    """A marker that was there first may be left over from another file, and this one still growing."""
    try:
        facts = file.lstat()
        # A sender can set modification times, and a chmod moves the change time. Writing moves both.
        return min(facts.st_mtime_ns, facts.st_ctime_ns) <= marker.lstat().st_ctime_ns
    except FileNotFoundError:
        return False


def _settle(claim: Path, root: Path) -> None:
    names = [path for path in claim.iterdir() if path.suffix.lower() == MARKER]
    if not names:
        claim.rmdir()  # the crash came before the marker moved, so it is still in its place
        return
    marker = max(names, key=lambda path: len(path.name))
    file = marker.with_suffix("")
    if not file.exists(follow_symlinks=False) and _vouches(marker, claim.parent / file.name):
        with contextlib.suppress(FileNotFoundError):  # it was taken away meanwhile, which the refusal will say
            (claim.parent / file.name).rename(file)
    content.sync_folder(claim)
    content.sync_folder(claim.parent)
    refusal = _submit(file, marker, key=f"drop:{claim.name}")
    if refusal:
        reason = file.with_name(os.fsdecode(os.fsencode(file.name)[:240]) + REASON)
        reason.unlink(missing_ok=True)  # never written through a link
        with reason.open("x", encoding="utf-8") as stream:
            stream.write(f"{refusal}\n")
        words = phrase("{name} in the drop folder was refused. {why}", name=file.name, why=refusal)
        record(event("drop.refused", "drop", words, by=BY))
        open_alert("drop.refused", "", Trouble(words), one_off=True)
    aside = root / (REFUSED if refusal else SENT) / claim.parent.name / claim.name.removeprefix(CLAIM)
    aside.parent.mkdir(parents=True, exist_ok=True)
    # The sending system is another user, in the folder's group, and must be able to read the reason and tidy up.
    for path in (aside.parents[1], aside.parent, claim, *claim.glob(f"*{REASON}")):
        with contextlib.suppress(PermissionError):
            if not path.is_symlink():
                path.chmod(0o2770 if path.is_dir() else 0o660)
    claim.rename(aside)


def _submit(file: Path, marker: Path, *, key: str) -> Phrase | None:
    """Why it was refused, if it was."""
    if OutboundFile.objects.filter(submission_key=key).exists():
        return None
    try:
        if not file.exists(follow_symlinks=False):
            raise Refusal(phrase("It was taken away, or written after its marker. Make the marker again."))
        # A link could name any file that the service can read.
        if file.is_symlink() or marker.is_symlink() or not marker.is_file():
            raise Refusal(phrase("It is not a regular file."))
        terms = read_marker(marker)
        account = find_account(terms.pop("account", None))
        submission = Submission(account=account, file_type=file.parents[1].name, by=BY, **terms)
        [receipt] = submit([Source.from_path(file, key=key)], submission)
    except Refusal as refusal:
        return refusal.why
    if receipt.passing and receipt.refusal:
        raise TryLater(receipt.refusal)
    return receipt.refusal
