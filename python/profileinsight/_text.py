"""Text of others on its way to a terminal."""


def printable(text: str) -> str:
    """With control characters and direction marks spelled out."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
