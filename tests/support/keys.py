"""A dummy key, and a way to see where it ended up."""

KEY = "sk-test-0123456789abcdef"


def files_holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
