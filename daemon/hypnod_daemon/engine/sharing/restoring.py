"""Keeps a restored backup from sending again what Postgres has heard since it was made."""

from __future__ import annotations

from contextlib import suppress

import apsw

from hypnod_daemon.engine.sharing import links
from hypnod_daemon.engine.sharing.shared_types import SharedTypes
from hypnod_daemon.engine.store.transaction import Transaction, View


def reconcile(types: SharedTypes, restored: Transaction, live: apsw.Connection | None) -> None:
    """Mark the backup's unsent changes as outdated, but for those that were never sent.

    For an outdated one, whatever Postgres has got since holds. If it has nothing, it is sent.
    """
    followed = set(restored.column("SELECT namespace FROM sync_progress"))
    whole: set[str] = set()
    never_sent: set[tuple[str, str, str | None]] = set()
    with suppress(apsw.Error):  # What a damaged file cannot tell is taken to have been sent.
        if live:
            view = View(live, "", restored.now)
            whole = set(view.column("SELECT namespace FROM sync_progress WHERE is_whole"))
            never_sent = set(view.rows("SELECT namespace, key, base FROM sync_links WHERE changes"))
    for name in followed | whole:
        tx = Transaction(restored.connection, name, restored.now, restored.agent)
        if name not in followed:
            links.enrol(tx, types, is_whole=True)
        links.scan_all(tx, types)
        while (known := links.progress(tx)) and known.surveys != "[]":
            links.survey(tx, types)
        for link in list(links.LINKS.select(tx, "changes")):
            is_erased = link.state == links.DELETED and types[link.type_name].deletion_is_final
            if not is_erased and (name, link.key, link.base) not in never_sent:
                tx.update("sync_links", link.seq, is_outdated=True)
