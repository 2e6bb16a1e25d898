"""`python -m assocunits`."""

import sys

from assocunits.cli import main

sys.exit(main())
