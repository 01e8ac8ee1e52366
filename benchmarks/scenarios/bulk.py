"""Requeue, prune, CSV export and legacy import. The baseline is the same work at a tenth of the size."""

import re
import sqlite3
import threading
import time
from contextlib import closing

from benchmarks import processes
from benchmarks.bench import KIB, arrived, inside, step, submitted_at
from benchmarks.figures import Figure


def measure(bench):
    for work, full in (("requeue", 100_000), ("export", 300_000), ("prune", 1_000_000), ("import", 300_000)):
        count = bench.scaled(full, least=1000)
        (small_rate, small_peak, _), (rate, peak, wait) = (_run(bench, work, size) for size in (count // 10, count))
        yield Figure(f"{work} of {count:,}", rate, "rows/s", small_rate, times=0.7)
        yield Figure("  its memory", peak, "MB", small_peak, at_most=small_peak + 20)
        yield Figure("  meanwhile, longest from submission to STA", wait, "s", at_most=3)


def _run(outer, work, count):
    with outer.apart() as bench:
        sim = bench.simulator()
        site = bench.site(sim)
        command = _stage(bench, site, work, count)
        site.start("qcluster")
        site.run("submit", "--type", "ABEN001", "--wait", *bench.files(1, KIB))
        began = time.monotonic()
        site.run("config", "list")
        start_up = time.monotonic() - began  # left out, or it would flatter the larger size
        began, done, sent = time.monotonic(), threading.Event(), []
        # For this process alone, or the workers' own retention would share the pruning.
        process = site.start(*command, RETENTION_DAYS="1")

        def keep_sending():
            while not sent or not done.wait(3):
                sent.extend(bench.files(1, KIB))
                site.run("submit", "--type", "ABEN001", sent[-1])

        (sender := threading.Thread(target=keep_sending)).start()
        try:
            peak, seconds = processes.finish(process), time.monotonic() - began - start_up
        finally:
            done.set()
            sender.join()
        # Prune keeps the last day's rows, and the export has the files sent meanwhile too.
        rows = int(re.search(r"(?:Requeued|Exported|Removed|outbound_files:) (\d+)", process.log.read_text())[1])
        if rows < 0.99 * count:
            raise RuntimeError(f"The {work} took {rows} rows of {count}.")
        at = submitted_at(site, "--type", "ABEN001")
        waits = [each["last_byte_at"] - at[each["name"]] for each in arrived(sim, 1 + len(sent))[1:]]
        return rows / seconds, peak, max(waits)


def _stage(bench, site, work, count):
    if work == "import":
        return "import_legacy", f"sqlite:///{_old_database(bench.folder / 'old.db', count)}"
    inside(site, "files", count, failed=int(work == "requeue"), waiting=0, at_sta=0, dismissed=0, types=1)
    if work == "requeue":  # the rows have no content, so they must stay in their line
        site.run("type", "pause", site.json("files", "--limit", 1)[0]["file_type"], "--reason", "bench")
    return ("prune",) if work == "prune" else step(f"{work}_all")


def _old_database(path, count):
    with closing(sqlite3.connect(path)) as old:
        old.executescript(f"""
            CREATE TABLE outbound_files AS
                WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
                SELECT lower(hex(randomblob(16))) id, CAST(n AS TEXT) protocol, n || '.xml' file_name,
                    'ACOS010' file_type, n file_size, hex(randomblob(32)) checksum, 'COS' source_system,
                    'completed' status, 'null' sta_state, 0 retry_count, '' last_error,
                    datetime(1700000000 + n, 'unixepoch') || '.123456789-03:00' created_at,
                    datetime(1700000000 + n, 'unixepoch') || '-03:00' updated_at, NULL completed_at
                FROM numbers;
            CREATE TABLE processed_protocols (protocol);
            CREATE TABLE retry_queue (id);
            CREATE TABLE config_overrides (key);
        """)
    return path
