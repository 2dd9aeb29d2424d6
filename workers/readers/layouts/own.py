"""rumorwatch's own records."""

from workers.readers.layouts.layout import Layout
from workers.readers.options import Kind

OWN_NAMES = ("post_id", "images", "comments", "deleted")
LAYOUT = Layout(Kind.RUMORWATCH, "id text|images|deleted", "", lambda row: [row])
