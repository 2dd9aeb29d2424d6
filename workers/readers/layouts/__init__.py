"""The columns and keys of each tool's export. To add one, write a Layout and list it here."""

from collections.abc import Collection

from workers.readers.layouts import own, weibo, x
from workers.readers.layouts.layout import Layout
from workers.readers.options import Kind

# Ours is last, since most exports have an id and a text too.
LAYOUTS = (*weibo.LAYOUTS, *x.LAYOUTS, own.LAYOUT)


def layout_for(names: Collection[str], kind: Kind | None) -> Layout | None:
    """A row with `post_id`, `images`, `comments` or `deleted` is ours, whatever else it carries."""
    if kind is None and own.LAYOUT.fits(names, False) and any(n in names for n in own.OWN_NAMES):
        return own.LAYOUT
    fitting = (layout for layout in LAYOUTS if layout.fits(names, is_named=kind is not None))
    return next((layout for layout in fitting if kind in (None, layout.kind)), None)
