"""Where a query's terms, names and places occur in a snapshot. Signals are read off these."""

import numpy as np

from codectx.ranking.fields import Match, SymbolField
from codectx.ranking.places import files_named
from codectx.ranking.query import Query
from codectx.ranking.query_terms import Wording, wording_of
from codectx.ranking.screen import shown_words
from codectx.ranking.synonyms import synonyms_for
from indexers.search.history import History
from indexers.search.postings import Hits, Scores, rarity, rarity_of, saturated, totals
from indexers.search.snapshot import Snapshot
from indexers.search.terms import Field, Rows, hash_name, name_terms

# A pair of words in more symbols than this is an idiom, not a quotation.
_COMMONEST_PAIR = 200
_MOST_FRAMES = 60
_SYMBOL_FIELDS = (Field.TEXT, Field.NAME, Field.OWNER)


class Matches:
    def __init__(self, snapshot: Snapshot, history: History | None, query: Query) -> None:
        self.snapshot = snapshot
        self.query = query
        self._rows, self._files = len(snapshot.file_of), len(snapshot.files)
        words, pairs = wording_of(query, synonyms_for(snapshot, query))
        self.text, self.name, self.owner = (SymbolField(snapshot, words, each) for each in _SYMBOL_FIELDS)
        self.file_text = self._match_files(words, by_file := snapshot.find_by_file(words.terms))
        self.file_text.gains *= saturated(by_file, snapshot.file_norms.take(by_file.rows))
        self.pairs, self.file_pairs = self._match_pairs(pairs)
        self.path = self._match_files(words, snapshot.find_in_paths(words.terms))
        self.module = self._match_files(words, snapshot.find_in_paths(words.terms ^ np.uint32(Field.NAME)))
        self.file_names = self._match_files(words, snapshot.find_by_file(words.terms ^ np.uint32(Field.NAME)))
        shown = shown_words(snapshot, words)
        self.screen = Match(words, shown.hits, shown.gains, self._rows)
        self.screen_users, self.screen_quoted = shown.users, shown.quoted
        by_file, bounds = shown.hits.grouped(snapshot.file_of)
        self.file_screen = Match(words, by_file, np.maximum.reduceat(shown.gains, bounds[:-1]), self._files)

        self.words = sorted(query.words)
        self.definitions = snapshot.find(name_terms(self.words, Field.DEFINES))
        in_source = snapshot.has_role(self.definitions.rows, "source") * 1.0
        self._namesakes = np.maximum(totals(self.definitions.terms, in_source, len(self.words)), 1)
        self.mentioned, self.mentioned_in_prose = self._mentions()
        self.frames, self.frame_files = self._frames()
        said = history.find(words.terms) if history else None
        self.history = self._history(history, said, words)
        self.told = np.bincount(said.terms if said else np.empty(0, np.intp), minlength=len(words.terms))

    def defines(self, names: frozenset[str]) -> tuple[Rows, Scores]:
        """The rows that define any of the query's `names`, each with one over the number that define the same."""
        hits = self.definitions.where(
            np.array([word in names for word in self.words], np.bool_)[self.definitions.terms]
        )
        return hits.rows, 1 / self._namesakes[hits.terms]

    def file_defines(self, names: frozenset[str]) -> Scores:
        rows, shares = self.defines(names)
        return np.log1p(totals(self.snapshot.file_of[rows], shares, self._files))

    def _match_pairs(self, pairs: Wording) -> tuple[Match, Match]:
        """By symbol and by file."""
        snapshot = self.snapshot
        idiom = np.log1p(snapshot.symbol_count / _COMMONEST_PAIR)
        rarities = rarity_of(snapshot.frequencies(pairs.terms), snapshot.symbol_count) - idiom
        quoted = np.flatnonzero(rarities > 0)
        hits = snapshot.find(pairs.terms[quoted])
        hits = Hits(quoted[hits.terms], hits.rows, hits.counts)
        by_file, _ = hits.grouped(snapshot.file_of)
        gains = saturated(hits, snapshot.symbol_norms(hits.rows)) * rarities[hits.terms]
        file_gains = saturated(by_file, snapshot.file_norms[by_file.rows]) * rarities[by_file.terms]
        return Match(pairs, hits, gains, self._rows), Match(pairs, by_file, file_gains, self._files)

    def _match_files(self, words: Wording, hits: Hits) -> Match:
        gains = rarity(hits, len(words.terms), len(self.snapshot.file_numbers)).take(hits.terms)
        return Match(words, hits, gains, self._files)

    def _mentions(self) -> tuple[Scores, Scores]:
        anywhere, in_prose = np.zeros(self._files), np.zeros(self._files)
        for path, files in files_named(self.snapshot, self.query.paths).items():
            for scores in (anywhere, in_prose) if path in self.query.prose_paths else (anywhere,):
                scores[files] = np.maximum(scores[files], 1 / len(files))
        return anywhere, in_prose

    def _frames(self) -> tuple[dict[int, float], Scores]:
        """Rows and files in the query's traces: 1 for our innermost frame, a half for the next, and so on."""
        snapshot, rows, files = self.snapshot, dict[int, float](), np.zeros(self._files)
        frames = sorted(dict.fromkeys(self.query.frames), key=lambda frame: frame.depth)
        named = files_named(snapshot, {frame.path for frame in frames})
        for rank, frame in enumerate([frame for frame in frames if frame.path in named][:_MOST_FRAMES], 1):
            for file in named[frame.path]:
                nearness = 1 / rank / len(named[frame.path])
                files[file] = max(files[file], nearness)
                if len(inside := snapshot.rows_of([file])):
                    # The trace may come from another version, so the function's name counts for more than the line.
                    symbols = snapshot.symbols(inside)
                    distance = np.maximum(np.maximum(symbols["start"] - frame.line, frame.line - symbols["end"]), 0)
                    misnamed = (symbols["name"] != hash_name(frame.function)) | (not frame.function)
                    row = int(inside[np.lexsort((distance, misnamed))[0]])
                    rows[row] = max(rows.get(row, 0), nearness)
        return rows, files

    def _history(self, history: History | None, said: Hits | None, words: Wording) -> dict[str, Scores]:
        """Each is 0 for a file that the log does not mention."""
        by_path = {}
        if history and said:
            by_path = {
                "changes": np.log1p(history.recent_changes),
                "freshness": history.freshness,
                "like_title": np.log1p(history.resemblance(said, words.weights["title"])),
                "like_all": np.log1p(history.resemblance(said, words.weights["all"])),
                "vocabulary": history.vocabulary_match(said, words.weights["all"]),
            }
        files = history.files_in(self.snapshot) if history else np.zeros(0, np.intp)
        return {
            name: totals(files, by_path.get(name, np.zeros(0)), self._files + 1)[:-1]
            for name in ("changes", "freshness", "like_title", "like_all", "vocabulary")
        }
