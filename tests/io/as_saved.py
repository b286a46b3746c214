"""Ways in which editors and exporters write the same text."""

AS_SAVED = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "byte-order mark": lambda text: b"\xef\xbb\xbf" + text,
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b"\n \n"),
    "tabs": lambda text: text.replace(b" ", b"\t "),
    "padded lines": lambda text: text.replace(b"\n", b"  \n  "),
    "no last newline": bytes.rstrip,
    "decimal commas": lambda text: text.replace(b".", b","),
    "Latin-1 comment": lambda text: text.replace(b"yet", b"d\xe9j\xe0\x85 1"),
}
