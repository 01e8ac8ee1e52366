from outbound.commands import FileCommand
from outbound.stop import PAUSE


class Command(FileCommand):
    help = "Take files out of their line until they are requeued."
    operation = PAUSE
