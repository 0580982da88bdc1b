"""Compares what is here with what is in Postgres."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hypnod.v1 import sync_pb2 as pb
from hypnod_daemon.engine.sharing import links
from hypnod_daemon.engine.sharing.links import Link, Progress
from hypnod_daemon.engine.sharing.shared_types import SharedType, SharedTypes, digest, to_body
from hypnod_daemon.engine.sharing.taking import Item
from hypnod_daemon.engine.store.transaction import View

AGREED, PENDING = "agreed", "pending"
MISSING_THERE = "It is not in Postgres."


def compare(
    view: View,
    types: SharedTypes,
    known: Progress,
    theirs: Sequence[Item],
    after: str,
    through: str,
) -> Iterator[tuple[str, pb.Difference]]:
    """Each key in a range, with AGREED, PENDING or a problem. `theirs` have hashes for bodies."""
    condition = "key > :after AND key <= :through AND (:is_whole OR is_single OR error != '')"
    here = links.LINKS.select(
        view, condition, after=after, through=through, is_whole=known.is_whole
    )
    ours, there = {link.key: link for link in here}, {item.key: item for item in theirs}
    news = _changed_since(view, known)
    for key in sorted(ours.keys() | there.keys()):
        link, item = ours.get(key), there.get(key)
        if (link and (link.changes or link.subject in news)) or (item and item.seq > known.pulled):
            problem: str | None = PENDING
        else:
            problem = _problem(view, types, link, item)
        if problem:
            type_name = link.type_name if link else there[key].type_name
            yield (
                key,
                pb.Difference(record=type_name, id=(link and link.subject) or key, problem=problem),
            )


def _problem(view: View, types: SharedTypes, link: Link | None, item: Item | None) -> str | None:
    if link and link.error:
        return f"It could not be taken: {link.error}"
    state = types[link.type_name].read(view, link.subject) if link else None
    body = item.body if item else None
    if link is None or state is None:
        has_expired = item and item.expires_at and item.expires_at <= view.now
        is_explained = body is None or has_expired or (link and link.state == links.PRUNED)
        return None if is_explained else "It is missing here."
    if body is None:
        return MISSING_THERE
    if digest(to_body(state)) == body:
        return AGREED
    return "It was altered here." if link.digest == body else "It was altered in Postgres."


def unlinked(view: View, shared_type: SharedType, after: int) -> tuple[list[pb.Difference], int]:
    """Among some rows, those that sharing knows nothing of. Also the last looked at, or zero."""
    known, rows = links.progress(view), links.rows_after(view, shared_type, after)
    if not known or not known.is_whole or not rows:
        return [], 0
    news = _changed_since(view, known)
    return [
        pb.Difference(
            record=shared_type.name,
            id=id,
            problem=PENDING if id in news or known.surveys != "[]" else MISSING_THERE,
        )
        for _, id in rows
        if not links.by_subject(view, shared_type, id)
    ], rows[-1][0]


def _changed_since(view: View, known: Progress) -> set[str]:
    sql = "SELECT subject FROM events WHERE namespace = :namespace AND revision > :after"
    return set(
        view.column(
            f"{sql} AND type NOT GLOB '*.synced' AND type != 'data.upgrade'", after=known.scanned
        )
    )
