"""One harvest: read each file that changed, keep what is new, publish it, and wait until it is searchable."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from stillroom.errors import StillroomError
from stillroom.model.fields import digest, now
from stillroom.model.harvest import FileRead, FilesKnown, Run
from stillroom_harvest.conversation import as_id
from stillroom_harvest.delivery import Uploader
from stillroom_harvest.discovery import FoundFile
from stillroom_harvest.findings import FileProblem
from stillroom_harvest.ledger import Ledger
from stillroom_harvest.readers.base import STRETCH_CHARACTERS, STRETCH_TURNS
from stillroom_harvest.reading import FileReader
from stillroom_harvest.report import HarvestReport, Options, Progress, TranscriptReport
from stillroom_harvest.sifter import ERASED, Portion, Sifter

_WHOSE = (
    "{} files may hold the chats of many people; pass --user NAME if they are all one person's, or --user-per-record"
)


class Harvest:
    """With no ledger it can only be a dry run, in which everything counts as new."""

    def __init__(
        self, ledger: Ledger | None, options: Options, watcher: Callable[[Progress], None] | None = None
    ) -> None:
        self._ledger, self._options, self._watcher = ledger, options, watcher
        self._run = Run(id=uuid.uuid4().hex, user_id=options.user, started_at=now())
        self.report = HarvestReport(self._run)
        self._delivery = Uploader(ledger, self._run.id, self._tell) if ledger and not options.dry_run else None
        self._skipped: Counter[str] = Counter()
        self._sessions: set[int] = set()
        self._notes = options.notes
        self._finished: list[FileRead] = []
        self._reading: FileReader | None = None
        self._bytes_before = self._bytes_in_all = 0

    def run(
        self, files: Sequence[FoundFile], problems: Sequence[FileProblem] = (), *, log_if_idle: bool = True
    ) -> HarvestReport:
        """Raises only if the stack cannot be asked at all. A later failure is in the report."""
        options, ledger = self._options, self._ledger
        self.report.problems += problems
        keys = [digest(str(found.path), options.user_per_record) for found in files]
        known = ledger.files(options.user, keys) if ledger else FilesKnown(files=[], user_exists=False, untouched=True)
        try:
            self._harvest(dict(zip(keys, files, strict=True)), known)
            self._run.complete = True
        except StillroomError as error:
            self.report.stopped_by = str(error)
        finally:
            self._close(log_if_idle)
        return self.report

    def _harvest(self, files: dict[str, FoundFile], known: FilesKnown) -> None:
        options = self._options
        earlier = {} if options.afresh else {file.key: file for file in known.files}
        due = {key: found for key, found in files.items() if key not in earlier or earlier[key].stamp != found.stamp}
        self._run.unchanged_files = len(files) - len(due)
        self._bytes_in_all = sum(found.size for found in due.values())
        nothing_to_ask = options.dry_run and known.untouched and not options.user_per_record
        sifter = Sifter(None if nothing_to_ask else self._ledger, self._run.id, options.afresh, self._skipped)
        if known.user_exists:  # otherwise they wait for a new message, so that the timer does not undo an erase
            self._send_notes()
        for key, found in due.items():
            self._file(key, found, earlier.get(key), sifter)
            if self.report.limited:
                break
        if self._delivery and self._ledger:
            self._delivery.finish()
            # Only now, so that the run after an interrupted one still waits for these files' messages.
            self._ledger.save_files(options.user, self._finished)

    def _file(self, key: str, found: FoundFile, before: FileRead | None, sifter: Sifter) -> None:
        self._reading = reading = FileReader(
            found.path, self._options.unpack_limit, before.bookmark if before else None
        )
        transcript = TranscriptReport(str(found.path), found.size, "new")
        if before:
            transcript.state = "grown" if found.size > before.size else "changed"
        erased_before, sessions_before, messages_before = self._skipped[ERASED], len(self._sessions), self._run.messages
        try:
            for batch in self._batches(reading):
                unfinished = sifter.sift(batch)
                self._take(batch)
                if self._delivery:
                    self._delivery.follow(unfinished, reading.name)
                    self._delivery.keep_pace()
                self._tell()
                if self.report.limited:
                    return
        finally:
            self._run.files += 1
            self._reading, self._bytes_before = None, self._bytes_before + found.size
            self._skipped += reading.findings.skipped
            self.report.problems += reading.problems
            self.report.warnings += reading.warnings
            transcript.format, transcript.sessions = reading.format, len(self._sessions) - sessions_before
            transcript.messages = self._run.messages - messages_before
            self.report.transcripts += [transcript] if transcript.messages else []
        if not reading.problems:
            # A bookmark names its session and project, which must not be written back once they are erased.
            bookmark = reading.bookmark if self._skipped[ERASED] == erased_before else None
            self._finished.append(FileRead(key=key, stamp=found.stamp, size=found.size, bookmark=bookmark))

    def _batches(self, reading: FileReader) -> Iterator[list[Portion]]:
        options = self._options
        batch: list[Portion] = []
        count = characters = 0
        for reader, conversation in reading:
            user = options.user
            if reader.many_people and options.user_per_record:
                user = as_id(f"{user}-{conversation.id}" if options.user_is_named else conversation.id)
            elif reader.many_people and not options.user_is_named:
                reading.problems.append(FileProblem(reading.name, _WHOSE.format(reader.name)))
                break
            for start in range(0, len(conversation.turns), STRETCH_TURNS):
                turns = conversation.turns[start : start + STRETCH_TURNS]
                batch.append(Portion(user, reading.name, reader, conversation, turns))
                count, characters = count + len(turns), characters + sum([len(turn.text) for turn in turns])
                if count >= STRETCH_TURNS or characters > STRETCH_CHARACTERS:
                    yield batch
                    batch, count, characters = [], 0, 0
        yield batch

    def _take(self, batch: list[Portion]) -> None:
        for portion in batch:
            session = hash((portion.user, portion.conversation.id))
            if portion.turns and session not in self._sessions and len(self._sessions) == self._options.limit:
                self.report.limited = True
                break
            if self._delivery:
                if portion.turns and portion.user == self._options.user:
                    self._send_notes()
                self._delivery.send(portion)
            if portion.turns:
                self._sessions.add(session)
                self._run.messages += len(portion.turns)
        if self._delivery:
            self._delivery.mark()

    def _send_notes(self) -> None:
        if self._notes is not None and self._delivery and self._ledger:
            self._ledger.save_notes(self._options.user, self._notes)
            self._notes = None

    def _close(self, log_if_idle: bool) -> None:
        run, report, ledger, delivery = self._run, self.report, self._ledger, self._delivery
        if delivery:
            report.problems += delivery.problems.values()
            run.remembered = delivery.remembered
        run.sessions, run.skipped = len(self._sessions), dict((+self._skipped).most_common())
        run.failures, run.finished_at = len({problem.file for problem in report.problems}), now()
        if not (ledger and delivery and (log_if_idle or run.messages or run.failures)):
            return
        if run.complete:
            ledger.save_run(self._options.user, run)
            return
        # The stack may be what failed, and whoever pressed Ctrl-C is waiting.
        patience, ledger.patience = ledger.patience, 0
        with suppress(StillroomError):
            delivery.mark()
            ledger.save_run(self._options.user, run)
        ledger.patience = patience

    def _tell(self) -> None:
        if self._watcher:
            read = self._bytes_before + (self._reading.position if self._reading else 0)
            sent, settled = (self._delivery.sent, self._delivery.settled) if self._delivery else (0, 0)
            self._watcher(Progress(min(read, self._bytes_in_all), self._bytes_in_all, sent, settled))
