"""The largest inputs that edgegg accepts."""

from edgegg.errors import InputError

MAX_ROWS = 50_000_000
# 4δ² is at most 4 · 255² a feature, and has to fit an int32.
MAX_FEATURES = 8_192
MAX_CLASSES = 4_096
MAX_MODEL_BYTES = 256 * 2**20


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}")
