import sys

from octvox.cli import main

sys.exit(main())
