from typing import Any

from django.contrib.auth.models import User
from django.db.models.signals import post_save

from backoffice import commands
from backoffice.events import event, record
from backoffice.phrases import Phrase
from sta_connector.logins.trail import subject_of


class UserCommand(commands.Command):
    """Put it before one of Django's own commands that save a user, and that change is on record too."""

    kind: str

    def words(self, user: User) -> Phrase:
        raise NotImplementedError

    def execute(self, *args: Any, **options: Any) -> str | None:
        def note(instance: User, **kwargs: Any) -> None:
            record(event(self.kind, subject_of(instance), self.words(instance), by=self.by))

        post_save.connect(note, sender=User)
        try:
            return super().execute(*args, **options)
        finally:
            post_save.disconnect(note, sender=User)
