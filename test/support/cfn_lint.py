"""Runs cfn-lint without the SAM translator, which arm64 lacks and plain CloudFormation does not need."""

import sys
from unittest.mock import MagicMock

for module in ("", ".parser", ".public", ".public.exceptions", ".sdk", ".translator", ".translator.translator"):
    sys.modules["samtranslator" + module] = MagicMock()

from cfnlint.runner import main

main()
