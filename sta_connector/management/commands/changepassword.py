from django.contrib.auth.management.commands import changepassword
from django.contrib.auth.models import User

from backoffice.phrases import Phrase
from sta_connector.logins import users
from sta_connector.logins.commands import UserCommand


class Command(UserCommand, changepassword.Command):
    kind = "user.password"

    def words(self, user: User) -> Phrase:
        return users.password_reset(user)
