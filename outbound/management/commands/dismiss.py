from outbound.commands import FileCommand
from outbound.tidy import DISMISS


class Command(FileCommand):
    help = "Take failed files off the dashboard. They stay failed."
    operation = DISMISS
