from outbound.commands import FileCommand
from outbound.stop import CANCEL


class Command(FileCommand):
    help = "Cancel files that STA does not have in full."
    operation = CANCEL
