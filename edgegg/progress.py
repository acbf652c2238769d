"""Progress bars for long work."""

from tqdm import tqdm


def progress(total: int | None, what: str) -> tqdm:
    """A bar on standard error that shows after a second, and only on a terminal."""
    layout = "{desc}: {n} in {elapsed}"
    if total is not None:
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
    return tqdm(total=total, desc=what, bar_format=layout, delay=1, leave=False, disable=None)
