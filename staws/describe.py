"""Ask STA about many protocols at once, without letting a bad one spoil the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from backoffice.phrases import Phrase
from staws.budget import Purpose
from staws.client import Client, Failure, StaError, StaFile
from staws.link import Link


@dataclass
class Described:
    files: dict[str, StaFile] = field(default_factory=dict)
    refused: dict[str, Phrase] = field(default_factory=dict)


def describe(link: Link, purpose: Purpose, protocols: Sequence[str]) -> Described:
    """One foreign protocol fails a whole query, so a refused query is split until the culprits stand alone."""
    described, batches = Described(), [list(protocols)]
    while batches:
        if not (batch := batches.pop()):
            continue
        try:
            found = link.query(purpose, partial(Client.files, protocols=batch))
        except StaError as error:
            if error.failure is not Failure.FILE:
                raise
            named = set(re.findall(r"\d+", error.description)) & set(batch)
            if len(batch) == 1:
                described.refused[batch[0]] = error.why
            elif 0 < len(named) < len(batch):
                described.refused |= dict.fromkeys(named, error.why)
                batches.append([protocol for protocol in batch if protocol not in named])
            else:
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        else:
            described.files |= {each.protocol: each for each in found if each.protocol in batch}
    return described
