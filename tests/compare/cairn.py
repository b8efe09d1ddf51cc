"""Three nodes of Cairn, with default settings."""
import json
import shutil
import subprocess

from dev_cluster import CAIRN, HADOOP_OFFSET, NODES, DevCluster
from hadoop import printed_properties
from namenodes import NameNodes
from system import Setup


class Cairn(NameNodes):
    warm_up_share = 0.1  # It has no compiler to wait for.

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.cluster = DevCluster(setup.scratch / "cairn")
        self.cluster.configure("hadoop")
        self.config = f"--config={self.cluster.config}"
        if setup.inodes > 1:
            self.import_sample()
        for node in NODES:
            self.hosts[node] = [
                self.spawn(f"{node}-{role}", [CAIRN, role, self.config, f"--node={node}"])
                for role in ("server", "controller")]
        self.site = self.client_site(printed_properties(self.cluster))

    def import_sample(self) -> None:
        sample = self.setup.scratch / "sample"
        self.write_sample(sample, self.setup.inodes)
        for node in NODES:
            shutil.rmtree(self.cluster.directory / node / "data")
        self.spawn("import", [CAIRN, "admin", "import-fsimage", sample, self.config,
                              f"--node={NODES[0]}", "--leave-out=unseen-edits"]).await_success()

    def active(self) -> str | None:
        asked = subprocess.run([str(CAIRN), "admin", "status", "--json", "--timeout=2",
                                self.config], capture_output=True, check=False)
        if asked.returncode != 0:
            return None
        status = json.loads(asked.stdout)
        members = status["members"]
        is_ready = (all(each["role"] in ("active", "standby") and each["has_controller"]
                        for each in members) and
                    len({each["applied_txid"] for each in members}) == 1)
        return status["active"] if is_ready else None

    def hand_over(self, active: str) -> None:
        self.cluster.run("admin", "failover")

    def hadoop_address(self, host: str) -> str:
        return self.cluster.address(host, HADOOP_OFFSET)
