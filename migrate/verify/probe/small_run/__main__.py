from __future__ import absolute_import

from .start import main

main()
