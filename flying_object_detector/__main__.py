"""`python -m flying_object_detector` is the command line."""

import sys

from .cli.main import main

if __name__ == "__main__":
    sys.exit(main())
