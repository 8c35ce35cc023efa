"""The output folder of a batch: which recording gets which stem, and what is left to do for it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from talkover.batch.order import Order, Piece
from talkover.batch.receipts import Receipt, receipts_in
from talkover.batch.sources import Source
from talkover.errors import TalkoverError
from talkover.files import replacing
from talkover.formats.names import as_on_disk


@dataclass(eq=False)
class Job:
    source: Source
    receipt: Receipt
    formats: list[str] = field(default_factory=list)  # those still to be written
    error: str | None = None

    @property
    def session_id(self) -> str:
        return self.receipt.stem


class OutputFolder:
    def __init__(self, root: Path, order: Order) -> None:
        self.root, self.order = root, order
        self.jobs: list[Job] = []
        self.inputs: set[tuple[int, int] | None] = set()
        self.owners: dict[str, Receipt] = {}  # of each file that a receipt lists

    def plan(self, sources: Sequence[Source]) -> Iterator[Job]:
        """Every stem is settled, and checked against the inputs, before the first job is handed out."""
        order, samples = self.order, self.order.samples
        listings = [path for folder in {path.parent for path in samples} for path in folder.glob("*.trans.txt")]
        inputs = [*(source.path for source in sources), *samples, *listings, *order.setting_files.values()]
        self.inputs = set(map(_identity, inputs)) - {None}
        groups = defaultdict(list)
        for source in sources:
            if source.path.is_file():
                groups[source.subfolder].append(source)
            else:
                reason = "not a file" if source.path.exists() else "No such file or directory"
                yield Job(source, Receipt("", "", ""), error=f"{source.label}: {reason}")
        for subfolder, group in groups.items():
            self._name(self.root / subfolder, group)
        for job in self.jobs:
            for suffix in order.suffixes:
                self._refuse_input(self._folder(job) / f"{job.receipt.stem}{suffix}")
        place = {source: n for n, source in enumerate(sources)}
        key = order.key  # raised here, since it is no fault of any one recording
        for job in sorted(self.jobs, key=lambda job: place[job.source]):
            try:
                job.formats = [name for name in order.formats if not self._is_finished(job, name, key)]
            except TalkoverError as error:
                job.error = job.source.blame(error)
            yield job

    def publish(self, job: Job, pieces: Iterable[Piece]) -> list[Path]:
        """A format counts as finished only while all its files are from the same run, wherever a kill falls."""
        folder, receipt = self._folder(job), job.receipt
        written: dict[str, list[str]] = {name: [] for name in job.formats}
        for piece in pieces:
            path = folder / f"{receipt.stem}{piece.suffix}"
            self._refuse_input(path)
            if (owner := self.owners.setdefault(as_on_disk(str(path)), receipt)) is not receipt:
                raise TalkoverError(f"{path} was written for {owner.name}; rename one of the two recordings")
            receipt.keys.pop(piece.format, None)
            receipt.files[piece.format] = sorted({*receipt.files.get(piece.format, []), path.name})
            receipt.save(folder)
            with replacing(path) as draft:
                piece.write(draft)
            written[piece.format].append(path.name)
        for name, names in written.items():
            fresh = {_identity(folder / one) for one in names}
            for old in receipt.files.get(name, []):  # a speaker of the last run may be gone in this one
                if (file := _identity(folder / old)) not in fresh and file not in self.inputs:
                    (folder / old).unlink(missing_ok=True)
            receipt.files[name], receipt.keys[name] = names, _key_of(job, self.order.key)
        receipt.digest, receipt.place = job.source.digest, job.source.place
        receipt.save(folder)
        return self.paths_of(job)

    def paths_of(self, job: Job) -> list[Path]:
        return [self._folder(job) / one for name in self.order.formats for one in job.receipt.files.get(name, [])]

    def close(self) -> None:
        """Give up the stems that nothing was written under."""
        for job in self.jobs:
            if not job.receipt.files:
                job.receipt.release(self._folder(job))

    def _name(self, folder: Path, sources: Sequence[Source]) -> None:
        """A recording keeps the stem that it had. Others get their own stem if it is free, or else a longer one."""
        receipts = list(receipts_in(folder))
        for one in receipts:
            self.owners |= {as_on_disk(str(folder / name)): one for names in one.files.values() for name in names}
        by_place = {receipt.place: receipt for receipt in receipts}
        known = {source: by_place.pop(source.place) for source in sources if source.place in by_place}
        by_name = defaultdict(list)
        for receipt in by_place.values():
            by_name[receipt.name].append(receipt)
        for source in (source for source in sources if source not in known):  # it may have been moved
            if moved := next((one for one in by_name[source.path.name] if _holds(one, source)), None):
                by_name[source.path.name].remove(moved)
                known[source] = moved
        self.jobs += [Job(source, receipt) for source, receipt in known.items()]

        newcomers = [source for source in sources if source not in known]
        sharing = defaultdict(list)
        for name in [source.path.name for source in newcomers] + [receipt.name for receipt in receipts]:
            sharing[as_on_disk(Path(name).stem)].append(as_on_disk(name))
        for source in sorted(newcomers, key=lambda source: len(sharing[as_on_disk(source.path.stem)])):
            stems = _stems_for(source, sharing[as_on_disk(source.path.stem)])
            claims = (Receipt(stem, source.path.name, source.place) for stem in stems)
            self.jobs.append(Job(source, next(receipt for receipt in claims if receipt.claim(folder))))

    def _folder(self, job: Job) -> Path:
        return self.root / job.source.subfolder

    def _is_finished(self, job: Job, name: str, key: str) -> bool:
        paths = (self._folder(job) / one for one in job.receipt.files.get(name, []))
        return job.receipt.keys.get(name) == _key_of(job, key) and all(map(Path.is_file, paths))

    def _refuse_input(self, path: Path) -> None:
        if _identity(path) in self.inputs:
            raise TalkoverError(f"{path} is an input and would be overwritten; choose another --output-dir")


def _stems_for(source: Source, sharing: Sequence[str]) -> Iterator[str]:
    """`sharing` holds the file names of all recordings with this stem. What tells this one apart joins its stem."""
    path, stem = source.path, source.path.stem
    if len(sharing) > 1 and not source.piped:
        by_extension = path.suffix and sharing.count(as_on_disk(path.name)) == 1
        stem = f"{stem}-{path.suffix[1:]}" if by_extension else f"{path.resolve().parent.name.lstrip('.')}-{stem}"
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def _holds(receipt: Receipt, source: Source) -> bool:
    try:
        return receipt.digest == source.digest
    except TalkoverError:  # it is reported when its turn comes
        return False


def _key_of(job: Job, order_key: str) -> str:
    return hashlib.sha256(f"{job.source.digest} {order_key}".encode()).hexdigest()


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link that a file has."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
