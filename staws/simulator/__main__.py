import argparse
import sys

from .cli import add_arguments, serve

parser = argparse.ArgumentParser(prog="python -m staws.simulator", description="Serve a simulated STA on loopback.")
add_arguments(parser)
try:
    serve(vars(parser.parse_args()), print_line=lambda line: print(line, flush=True))
except (ValueError, OSError) as error:
    sys.exit(f"The simulator cannot start: {error}")
