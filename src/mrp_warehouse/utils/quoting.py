"""Quote user-supplied text for SQL, to prevent injection."""


def quote_literal(text: object) -> str:
    """Return `text` as a single-quoted SQL string literal."""
    return "'" + str(text).replace("'", "''") + "'"


def quote_identifier(name: str) -> str:
    """Return `name` as a double-quoted SQL identifier."""
    return '"' + name.replace('"', '""') + '"'
