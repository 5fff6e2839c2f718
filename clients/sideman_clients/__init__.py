"""The `sideman` command and the Python client."""
