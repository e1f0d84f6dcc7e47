"""From a URL's path to the line that declares its route, and to the handler that the line names."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from indexers.search.snapshot import Snapshot
from indexers.search.terms import Field, Rows, name_terms, terms_of

_MOST_URLS = 4
_SYMBOLS_READ = 150
_MOST_NAMESAKES = 6
_LITERAL = re.compile(r"""["'`](?:[A-Z]{3,7} )?\^?([\w/{}<>:.*\[\]()?+\\-]{2,200})\$?["'`]""")
_PARAMETER = re.compile(r"[{<:*\[(].*")
_NAME = re.compile(r"[A-Za-z_]\w{2,}")
_DECLARES_ROUTE = re.compile(r"(?i)route|path|url|mapping|handle|\b(?:get|post|put|patch|delete|match|any)\b")
# Next.js, SvelteKit and Nuxt route by folders.
_ROUTED_FILE = re.compile(r"(?:^|/)(?:app|pages|routes|server)/(.+?)(?:/(?:route|page|index|\+\w+))?(?:\.\w+)+$")


def handlers(snapshot: Snapshot, urls: Sequence[str]) -> dict[int, float]:
    """Rows with their certainty. Of the routes that fit a URL, only those that spell out most of it count."""
    found: dict[int, float] = {}
    for url in urls[:_MOST_URLS]:
        routes = list(_routes(snapshot, [part for part in url.split("/") if part]))
        longest = max((fit for fit, _ in routes), default=0)
        best = [rows for fit, rows in routes if fit == longest]
        for rows in best if longest else ():
            found |= {row: max(found.get(row, 0), share / len(best) ** 0.5) for row, share in rows.items()}
    return found


def _routes(snapshot: Snapshot, parts: Sequence[str]) -> Iterator[tuple[float, dict[int, float]]]:
    terms = np.unique(terms_of([part for part in parts if not any(map(str.isdigit, part))][-2:])[0])
    rows, counts = np.unique(snapshot.find(terms).rows, return_counts=True)
    rows, counts = rows[is_source := snapshot.has_role(rows, "source")], counts[is_source]
    # A table of routes has a word such as `route` in its text or its path.
    marks = terms_of(["route router routes url urls path mapping handle"])[0]
    is_marked = np.isin(snapshot.file_of[rows], snapshot.find_in_paths(marks).rows) * 2.0
    likely = counts + is_marked + (snapshot.occurrences(marks, rows) > 0)
    for row in rows[snapshot.in_order(rows, likely)[:_SYMBOLS_READ]].tolist():
        lines = (line for line in snapshot.text_of(row).split("\n") if "/" in line)
        for line in filter(_DECLARES_ROUTE.search, lines):
            if (literal := _LITERAL.search(line)) and "/" in literal[1] and (fit := _fit(literal[1], parts)):
                yield (
                    fit,
                    {row: 1.0 if line.lstrip().startswith(("@", "#[", "[")) else 0.3}
                    | _named(snapshot, line[literal.end() :]),
                )
    for file in np.unique(snapshot.find_in_paths(terms).rows).tolist():
        if (route := _ROUTED_FILE.search(snapshot.paths[file])) and (
            fit := _fit(re.sub(r"\(\w+\)/", "", route[1]), parts, whole=True)
        ):
            inside = snapshot.rows_of([file])
            yield fit, dict.fromkeys(inside.tolist(), max(len(inside), 1) ** -0.5)


def _fit(route: str, parts: Sequence[str], whole: bool = False) -> float:
    """How much of the URL's end a route spells out, or 0. Routers are mounted under prefixes that it may lack."""
    pattern = [part for part in route.split("/") if part]
    if len(pattern) > len(parts) or (whole and len(pattern) < len(parts) - 1):
        return 0
    pairs = [
        (part, given) for part, given in zip(pattern[::-1], parts[::-1], strict=False) if not _PARAMETER.match(part)
    ]
    return len(pairs) + len(pattern) / 10 if pairs and all(part == given for part, given in pairs) else 0


def _named(snapshot: Snapshot, rest_of_line: str) -> dict[int, float]:
    """Of a name's definitions, those whose class or module is on the line too."""
    names = name_terms(dict.fromkeys(_NAME.findall(rest_of_line)), Field.TEXT)
    hits, found = snapshot.find(names ^ np.uint32(Field.DEFINES)), dict[int, float]()
    hits = hits.where(snapshot.has_role(hits.rows, "source"))
    for term in np.unique(hits.terms).tolist():
        rows: Rows = hits.rows[hits.terms == term]
        owners = snapshot.symbols(rows - snapshot.symbols(rows)["owner"])["name"]
        is_qualified = np.isin(owners, np.delete(names, term)) | np.isin(
            snapshot.files["module"][snapshot.file_of[rows]], names
        )
        rows = rows[is_qualified] if is_qualified.any() else rows
        found |= dict.fromkeys(rows.tolist() if len(rows) <= _MOST_NAMESAKES else (), 1 / len(rows))
    return found
