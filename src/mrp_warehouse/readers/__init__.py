"""Read the named columns of a table as text, whatever the format of its file."""
