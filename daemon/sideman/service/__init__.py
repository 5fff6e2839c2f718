"""The daemon: ports, sockets, sound and the real-time loop."""
