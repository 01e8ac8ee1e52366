from django.contrib.auth.management.commands import createsuperuser
from django.contrib.auth.models import User

from backoffice.phrases import Phrase
from sta_connector.logins import users
from sta_connector.logins.commands import UserCommand
from sta_connector.roles import ADMINISTRATOR


class Command(UserCommand, createsuperuser.Command):
    kind = "user.added"

    def words(self, user: User) -> Phrase:
        return users.added(user, [ADMINISTRATOR])
