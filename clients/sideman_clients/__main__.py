import sys

from sideman_clients.cli import main

sys.exit(main())
