"""`python -m paraboost` is the `paraboost` command."""

import sys

from paraboost.cli import main

sys.exit(main())
