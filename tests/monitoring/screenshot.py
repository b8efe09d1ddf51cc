"""Fills a cluster with a demo namespace, works it for a minute, and photographs its page."""
import math
import random
import sys
import time
from collections.abc import Iterator

from dev_cluster import DevCluster, scratch_cluster
from page import chromium

SECONDS = 45
GIB = 1 << 30

# Each directory's owner, files, and their usual size.
LAKE = {
    "clickstream": ("ingest", 9000, 3.1), "orders": ("etl", 6200, 2.4),
    "embeddings": ("ml", 1400, 7.5), "telemetry": ("ingest", 8100, 0.9),
    "features": ("ml", 2600, 2.1), "search-index": ("search", 900, 4.4),
    "invoices": ("finance", 5200, 0.5), "catalog": ("etl", 1800, 1.1),
    "experiments": ("ml", 700, 2.2), "geo": ("etl", 350, 2.6), "audit": ("finance", 2400, 0.3),
    "staging": ("etl", 500, 0.8),
}


def files_of(table: str) -> Iterator[dict[str, object]]:
    _, count, size = LAKE[table]
    for i in range(count):
        yield {"path": f"/lake/{table}/day={i // 100:02}/part-{i % 100:05}.parquet",
               "length": int(size * GIB * random.uniform(0.5, 1.5))}


def work(cluster: DevCluster, seconds: float) -> None:
    """A load that rises and falls."""
    end = time.monotonic() + seconds
    while (now := time.monotonic()) < end:
        for name, usual, period in ("stat", 5000, 5), ("create", 1500, 3):
            count = int(usual * (1 + 0.3 * math.sin(now / period)))
            cluster.run("bench", name, f"--ops={count}", "--files=1000", "--depth=256")
        time.sleep(max(now + 0.25 - time.monotonic(), 0))


def main(path: str) -> None:
    random.seed(1)
    with scratch_cluster() as cluster, cluster.running(), chromium() as page:
        for table, (owner, _, _) in LAKE.items():
            cluster.create(files_of(table))
            cluster.run("fs", "chown", owner, f"/lake/{table}")
        work(cluster, SECONDS / 6)
        cluster.run("admin", "failover", "--to=n2")
        work(cluster, SECONDS / 10)
        cluster.kill("n2")
        work(cluster, 1)
        with cluster.restarted("n2"):
            page.emulate(1400, 1066, "light")
            page.open(f"{cluster.pages[cluster.active()]}#/lake")
            work(cluster, SECONDS)
            page.await_text("#health", "Healthy")
            page.driver.save_screenshot(path)


if __name__ == "__main__":
    main(sys.argv[1])
