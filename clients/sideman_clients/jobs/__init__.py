"""The process that carries out the daemon's jobs: each `Job` of protocol/commands/jobs.py."""
