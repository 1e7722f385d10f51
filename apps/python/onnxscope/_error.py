class Error(Exception):
    """A model or an option cannot be used, or `raise_for_verdict` found a failed gate. The message names the cause."""
