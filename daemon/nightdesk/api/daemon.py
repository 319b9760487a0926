"""Login entries that 0.1.0 wrote name this module, and so does its daemon when it restarts after an upgrade."""

from nightdesk.daemon.process import main

main()
