"""A feature's name within an .npz or HDF5 file, where a slash would make a folder or a group."""

from urllib.parse import quote, unquote

FEATURE_PREFIX = "feature_"


def member_name(feature: object) -> str:
    if not isinstance(feature, str):
        raise ValueError(f"a feature's name must be a string, not {feature!r}")
    return FEATURE_PREFIX + quote(feature, safe=" ", errors="surrogateescape")


def feature_name(member: str) -> str:
    return unquote(member.removeprefix(FEATURE_PREFIX), errors="surrogateescape")
