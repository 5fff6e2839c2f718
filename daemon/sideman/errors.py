"""The one error type whose message is meant for the user."""


class SidemanError(Exception):
    """Bad input or a missing resource. The message is one line that names the cause."""


def explain(error: Exception) -> str:
    """One line for the user."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).splitlines())
