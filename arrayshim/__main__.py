"""``python -m arrayshim run``."""

import sys

from ._runner.command_line import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
