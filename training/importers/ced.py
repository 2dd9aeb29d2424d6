"""CED_Dataset (Song et al., 2018). A post's label is the folder that holds its reposts."""

from collections.abc import Iterator

from training.importers.source import Found, Source, load, moment
from workers.readers.cells import BEIJING

BARE_REPOSTS = ("", "转发微博", "轉發微博", "repost")


def posts(source: Source) -> Iterator[Found]:
    for label in ("rumor", "non-rumor"):
        for path in source.files(f"{label}-repost/*.json"):
            with source.reading(path):
                post = load(path.parents[1] / "original-microblog" / path.name)
                comments = [
                    {
                        "id": own["mid"],
                        "text": own["text"],
                        "created_at": moment(own["date"], BEIJING),
                    }
                    for own in load(path)
                    if own["text"].strip(" 。.").lower() not in BARE_REPOSTS
                ]
                record = {"id": path.stem.split("_")[1], "text": post["text"], "label": label}
                yield Found(record | {"created_at": moment(post["time"]), "comments": comments})
