import sys

from stickbreak.cli import main

sys.exit(main())
