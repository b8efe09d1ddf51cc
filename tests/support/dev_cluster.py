"""A `cairn dev` cluster in a scratch directory, on free loopback ports."""
import configparser
import contextlib
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CAIRN = ROOT / "build" / "cairn"
NODES = ("n1", "n2", "n3")
PATIENCE_S = 30
PORTS_PER_NODE = 10
HTTP_OFFSET, HADOOP_OFFSET = 2, 3


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def find_free_ports() -> int:
    """Above the ports of the other tests, and below those that the kernel hands out."""
    span = PORTS_PER_NODE * len(NODES)
    bases = list(range(30000, 32000, span))
    random.shuffle(bases)
    return next(base for base in bases if all(map(is_free, range(base, base + span))))


class DevCluster:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.config = directory / "cluster.ini"
        self.port = find_free_ports()
        self.pages: dict[str, str] = {}

    def secure(self, host: str = "127.0.0.1") -> None:
        """Makes it a cluster with TLS, before it first runs. Its directory's tls/ is a user's."""
        self.run("init", f"--dir={self.directory}", f"--client-port={self.port}",
                 f"--data-dir={self.directory}/data", *[host] * len(NODES))
        for file in self.directory.glob("hosts/*/tls/node-*"):
            shutil.copy(file, self.directory / "tls")
        (self.directory / "unformatted").touch()

    def configure(self, section: str, **settings: str) -> None:
        """Changes its configuration while it does not run."""
        if not self.config.exists():
            with self.running():
                pass
        file = configparser.ConfigParser(interpolation=None)
        file.read(self.config)
        file.read_dict({section: settings})
        with self.config.open("w") as out:
            file.write(out)

    def address(self, node: str, offset: int) -> str:
        return f"127.0.0.1:{self.port + PORTS_PER_NODE * NODES.index(node) + offset}"

    @contextlib.contextmanager
    def running(self) -> Iterator["DevCluster"]:
        command = [str(CAIRN), "dev", "--json", f"--dir={self.directory}", f"--port={self.port}"]
        with (tempfile.TemporaryFile("w+") as errors,
              subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as dev):
            try:
                assert dev.stdout is not None
                if not (ready := dev.stdout.readline()):
                    errors.seek(0)
                    raise AssertionError(errors.read())
                self.pages = json.loads(ready)["pages"]
                yield self
            finally:
                dev.send_signal(signal.SIGINT)

    def run(self, *arguments: str, stdin: str = "") -> str:
        """Runs a client's command, which must succeed, and returns its output."""
        return subprocess.run([str(CAIRN), *arguments], input=stdin, stdout=subprocess.PIPE,
                              env={**os.environ, "CAIRN_CONFIG": str(self.config)}, text=True,
                              check=True, timeout=PATIENCE_S).stdout

    def create(self, files: Iterable[Mapping[str, object]]) -> None:
        """Each has the keys of a `create` in `cairn fs batch`."""
        steps = (json.dumps({"op": "create", "parents": True, **file}) for file in files)
        self.run("fs", "batch", "-", stdin="\n".join(steps))

    def active(self) -> str:
        return str(json.loads(self.run("admin", "status", "--json"))["active"])

    def kill(self, node: str) -> None:
        os.kill(int((self.directory / node / "server.pid").read_text()), signal.SIGKILL)

    @contextlib.contextmanager
    def restarted(self, node: str) -> Iterator[None]:
        """Runs the server of a node that has been killed."""
        command = [str(CAIRN), "server", f"--config={self.config}", f"--node={node}"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
            try:
                yield
            finally:
                server.send_signal(signal.SIGINT)


@contextlib.contextmanager
def scratch_cluster() -> Iterator[DevCluster]:
    """It does not run yet."""
    with tempfile.TemporaryDirectory(prefix="cairn-") as directory:
        yield DevCluster(Path(directory))
