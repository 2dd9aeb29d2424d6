"""Events from the user's files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workers.errors import BadRecordError, SetupError
from workers.images.references import absolute
from workers.jsonl import STANDARD_INPUT, read_records
from workers.records import Event, Post, parse_record


@dataclass
class Rejections:
    """Names each bad record as it is met, and counts them."""

    tell: Callable[[str], None]
    count: int = 0

    def add(self, place: str, cause: object) -> None:
        self.count += 1
        self.tell(f"{place}: {cause}")


def check_readable(paths: Sequence[Path]) -> None:
    """Before any work, so that a mistyped name does not leave a job half done."""
    for path in paths:
        if path != STANDARD_INPUT and (not path.exists() or path.is_dir()):
            raise SetupError(f"{path}: {'is a folder' if path.exists() else 'no such file'}")


def numbered_events(path: Path, rejections: Rejections) -> Iterator[tuple[int, list[Event]]]:
    """Each line's number and its events. Image paths are made absolute."""
    folder = path.absolute().parent
    for number, fields in read_records(path):
        events = []
        for event in parse_record(fields):
            if isinstance(event, BadRecordError):
                rejections.add(f"{path}:{number}", event)
            else:
                events.append(anchored(event, folder))
        yield number, events


def events_in(paths: Sequence[Path], rejections: Rejections) -> Iterator[Event]:
    check_readable(paths)
    return (e for path in paths for _, events in numbered_events(path, rejections) for e in events)


def anchored(event: Event, folder: Path) -> Event:
    if not isinstance(event, Post) or not event.images:
        return event
    images = [absolute(image, folder) for image in event.images]
    return event.model_copy(update={"images": images})
