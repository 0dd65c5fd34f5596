import sys

from stickbreak.cli import launch

sys.exit(launch())
