"""How `evaluate veri` prints its rows."""

import json
from dataclasses import asdict, astuple
from typing import Any

from pipeline.console import printable, results
from pipeline.printing.text import table
from pipeline.veri.folder import FRAMES_PER_S, Veri
from pipeline.veri.keypoints import KpcScore
from pipeline.veri.published import PUBLISHED, PUBLISHED_JACCARD, PUBLISHED_KPC
from pipeline.veri.rows import Row


def as_json(rows: list[Row], kpc: KpcScore | None) -> str:
    records: dict[str, dict[str, Any]] = {}
    for row in rows:
        records[row.method] = asdict(row.score) | {"weights": row.weights, "labels": row.labels}
        if row.method in PUBLISHED:
            records[row.method]["published"] = asdict(PUBLISHED[row.method])
        if row.jaccard is not None:
            records[row.method]["jaccard"] = row.jaccard
            records[row.method]["published"]["jaccard"] = PUBLISHED_JACCARD
    if kpc:
        records["kpev"]["kpc"], records["kpev"]["published"]["kpc"] = asdict(kpc), asdict(PUBLISHED_KPC)
    return json.dumps(records, indent=1)


def print_table(veri: Veri, rows: list[Row]) -> None:
    """The papers' rows come first, in their order, whether they could be measured or not."""
    measured, lines = {row.method: row for row in rows}, []
    sources: dict[str, int] = {}
    others = sorted((method for method in measured if method not in PUBLISHED), key=lambda name: "ours" in name)
    for method in [*PUBLISHED, *others]:
        published = " ".join(f"{each:.2f}" for each in astuple(PUBLISHED[method])) if method in PUBLISHED else ""
        if row := measured.get(method):
            figures = [f"{each:.1f}" for each in astuple(row.score)]
            source = f"Weights: {row.weights}. Labels: {row.labels}."
        else:
            figures, source = ["-"] * 3, f"Not measured: it needs {_need_of(method)}."
        lines.append([method, *figures, published, f"[{sources.setdefault(source, len(sources) + 1)}]"])
    vehicles = len(set(veri.test.vehicles.tolist()))
    heading = f"{len(veri.queries):,} queries against {len(veri.test.names):,} pictures of {vehicles:,} vehicles"
    results.print(printable(f"{veri.folder}: {heading}"))
    results.print(table(["Method", ">mAP", ">R-1", ">R-5", "Published", "From"], lines))
    for source, number in sources.items():
        results.print(printable(f"[{number}] {source}"))
    for row in rows:
        if row.jaccard is not None:
            results.print(f"Path Jaccard: {row.jaccard:.1f}, over passes. Published: {PUBLISHED_JACCARD:.1f}.")
    if any(method.endswith("true-orientation") for method in measured):
        results.print("Rows with true orientation aren't comparable with Huang's, which predict it from the pictures.")
    results.print(
        "The papers score each pair alone. We follow all the unlabelled test traffic at once, except in ours-pairs."
    )
    results.print(f"Times assume {FRAMES_PER_S} frames a second.")


def print_kpc(kpc: KpcScore) -> None:
    names = {"keypoints": "keypoints within {}", "precision": "{} precision", "recall": "{} recall"}
    published = asdict(PUBLISHED_KPC)
    lines = [
        [names[kind].format(key), "-" if figure is None else f"{figure:.1f}", f"{published[kind][key]:.2f}"]
        for kind, figures in asdict(kpc).items()
        for key, figure in figures.items()
    ]
    results.print(table(["KPC", ">Per cent", ">Published"], lines))
    results.print("r5 and r3 are 5 and 3 of 64 cells. The published poses are of 991 pictures, a quarter of each pose.")


def _need_of(method: str) -> str:
    if method == "kpev" or "pgst" in method:
        return "the pictures, or --embeddings with poses"
    return "`crosscam train veri`, then --trained"
