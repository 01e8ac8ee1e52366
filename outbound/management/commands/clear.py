from outbound.commands import FileCommand
from outbound.tidy import CLEAR


class Command(FileCommand):
    help = "Delete paused, cancelled or failed files that have no open protocol."
    operation = CLEAR
