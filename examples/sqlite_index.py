#!/usr/bin/env python3
"""Keeps an SQLite index of a tree in Cairn.

Usage: sqlite_index.py DATABASE PATH [OPTION OF cairn watch...]

Rows and position are committed together, so it can be killed and run again.
"""
import json
import posixpath
import signal
import sqlite3
import subprocess
import sys
from typing import Any

SCHEMA = """
CREATE TABLE IF NOT EXISTS inodes (
    path TEXT PRIMARY KEY, type TEXT, owner TEXT, length INTEGER, mtime_ms INTEGER);
CREATE TABLE IF NOT EXISTS position (txid INTEGER, cluster_id TEXT, top TEXT);
"""
# "0" is the character after "/".
IN_TREE = "(path = :top OR path >= rtrim(:top, '/') || '/' AND path < rtrim(:top, '/') || '0')"


def forget(db: sqlite3.Connection, top: str) -> None:
    db.execute(f"DELETE FROM inodes WHERE {IN_TREE}", {"top": top})


def move(db: sqlite3.Connection, top: str, to: str) -> None:
    forget(db, to)
    db.execute(f"UPDATE inodes SET path = :to || substr(path, length(:top) + 1) WHERE {IN_TREE}",
               {"top": top, "to": to})


def apply(db: sqlite3.Connection, event: dict[str, Any]) -> None:
    before, after = event.get("before"), event.get("after")

    if event["kind"] == "listing" or (before and not after):
        forget(db, event["path"])
    elif before and before["path"] != event["path"]:
        move(db, before["path"], event["path"])
    if after:
        db.execute("REPLACE INTO inodes VALUES (:path, :type, :owner, :length, :mtime_ms)", after)
    if event["kind"] in ("create", "delete", "rename", "undelete") and "keeps_mtime" not in event:
        db.executemany("UPDATE inodes SET mtime_ms = max(mtime_ms, ?) WHERE path = ?",
                       [(event["time_ms"], posixpath.dirname(side["path"]))
                        for side in (before, after) if side])


def main(database: str, top: str, *options: str) -> int:
    db = sqlite3.connect(database)
    db.execute("PRAGMA journal_mode = WAL")  # Queries need not wait for a listing.
    db.executescript(SCHEMA)
    saved = db.execute("SELECT txid, cluster_id, top FROM position").fetchone()
    if saved and saved[2] != top:  # The position would move past the changes to its own tree.
        sys.exit(f"{database} is an index of {saved[2]}, and not of {top}")
    start = [f"--from={saved[0]}", f"--cluster-id={saved[1]}"] if saved else ["--initial"]

    command = ["cairn", "watch", "--json", *start, top, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        for line in watch.stdout or ():
            event = json.loads(line)
            if event["kind"] == "position":
                db.execute("DELETE FROM position")
                db.execute("INSERT INTO position VALUES (?, ?, ?)",
                           (event["txid"], event["cluster_id"], top))
                db.commit()
            else:
                apply(db, event)
    db.close()  # Drops all since the last position. The next run gets that again.
    return watch.returncode


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
