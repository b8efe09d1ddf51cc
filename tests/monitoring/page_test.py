"""The web page, as a person uses it."""
import contextlib
import getpass
import re
import threading
import unittest
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys

from dev_cluster import HADOOP_OFFSET, NODES, DevCluster, scratch_cluster
from page import Page, chromium
from pretend_datanode import register

NAMES = "#entries td.name"
GIB = 1 << 30

# Each name, and how it must be shown.
AWKWARD_NAMES = {
    "<img src=x onerror=alert(1)>": "<img src=x onerror=alert(1)>",
    "<script>alert(2)<script>": "<script>alert(2)<script>",
    "\"'><b>&amp;": "\"'><b>&amp;",
    "a+b c#d?e=%41&after=z": "a+b c#d?e=%41&after=z",
    "line\nbreak\x1b[31m\\": "line\\x0abreak\\x1b[31m\\\\",
    "gnp.\u202eexe": "gnp.\\u202eexe",
    "日本語 🪨": "日本語 🪨",
}


class BlankSite(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Referrer-Policy", "no-referrer")
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


class PageTest(unittest.TestCase):
    page: Page
    cluster: DevCluster

    @classmethod
    def setUpClass(cls) -> None:
        cls.page = cls.enterClassContext(chromium())
        cls.cluster = cls.enterClassContext(cls.new_cluster())
        cls.cluster.create([{"path": "/sizes/large/only", "length": 6 * GIB},
                            *({"path": f"/sizes/many/{i}", "length": GIB // 2} for i in range(4))])

    @staticmethod
    @contextlib.contextmanager
    def new_cluster() -> Iterator[DevCluster]:
        with scratch_cluster() as cluster, cluster.running():
            yield cluster

    def setUp(self) -> None:
        self.page.emulate(1400, 1000, "light")

    def tearDown(self) -> None:
        self.page.open("about:blank")
        self.assertEqual(self.page.complaints(), [])

    def browse(self, path: str, node: str = "n1") -> None:
        self.page.open(f"{self.cluster.pages[node]}#{quote(path)}")
        self.page.await_that(lambda: self.page.texts(f"{NAMES}, #browser-state .empty"))

    def press(self, *keys: str) -> None:
        ActionChains(self.page.driver).send_keys(*keys).perform()

    def tile_areas(self) -> dict[str, float]:
        return dict(self.page.each(
            ".tile", "[it.firstChild.textContent, it.offsetWidth * it.offsetHeight]"))

    def test_every_node_shows_the_members_and_the_namespace(self) -> None:
        active = self.cluster.active()
        for node in NODES:
            self.browse("/sizes", node)
            self.page.await_text("#health", "Healthy")
            self.assertEqual(self.page.texts("#members .badge"),
                             ["Active" if each == active else "Standby" for each in NODES])
            self.assertEqual(self.page.texts(NAMES), ["large", "many"])
            self.assertEqual(self.page.text("#usage"), "8 GiB · 5 files")
            self.assertEqual("is not the active node" in self.page.text("#notices"), node != active)

    def test_it_loads_only_from_its_node(self) -> None:
        self.browse("/")
        urls = self.page.evaluate("performance.getEntriesByType('resource').map((it) => it.name)")
        self.assertIn(self.cluster.pages["n1"] + "page.css", urls)
        self.assertEqual([url for url in urls if not url.startswith(self.cluster.pages["n1"])], [])

    def test_tiles_are_in_proportion_to_space_or_to_files(self) -> None:
        self.browse("/sizes")
        areas = self.tile_areas()
        self.assertAlmostEqual(areas["large"] / areas["many"], 3, delta=0.05)
        self.page.find("#measure label:last-child").click()
        areas = self.tile_areas()
        self.assertAlmostEqual(areas["many"] / areas["large"], 4, delta=0.05)
        self.page.find("a.tile").click()
        self.page.await_that(lambda: self.page.texts(NAMES) == ["0", "1", "2", "3"])
        self.assertEqual(self.page.texts("#crumbs a"), ["/", "sizes", "many"])
        self.page.driver.back()
        self.page.await_that(lambda: self.page.texts(NAMES) == ["many", "large"])

    def test_markup_in_names_stays_text(self) -> None:
        markup = next(iter(AWKWARD_NAMES))
        self.cluster.create({"path": f"/awkward/{name}/{name}", "length": 100 - i}
                            for i, name in enumerate(AWKWARD_NAMES))
        self.cluster.run("fs", "chown", markup, f"/awkward/{markup}")
        self.cluster.run("admin", "subscription", "create", markup, "--for", markup)
        for i, shown in enumerate(AWKWARD_NAMES.values()):
            self.browse("/awkward")
            self.assertEqual(self.page.texts(NAMES), list(AWKWARD_NAMES.values()))
            self.assertEqual(self.page.texts(".tile b"), list(AWKWARD_NAMES.values()))
            self.page.find(f"#entries tr:nth-child({i + 1}) a").click()
            self.page.await_that(lambda: self.page.texts(NAMES) == [shown])
            self.assertEqual(self.page.texts("#crumbs a"), ["/", "awkward", shown])

        self.browse("/awkward", self.cluster.active())
        self.cluster.run("fs", "ls", *["/"] * 100, "--user", markup)
        for selector in "#entries td.quiet", "#subscriptions", "#users":
            self.page.await_text(selector, markup)
        self.assertEqual(self.page.texts("main img, main script"), [])
        self.browse(f"/{markup}")
        self.assertIn("There is nothing here", self.page.text("#browser-state"))
        self.assertIn(markup, self.page.text("#browser-state"))

    def test_a_long_directory_comes_in_pages(self) -> None:
        self.cluster.create({"path": f"/long/{i:03}", "length": 1} for i in range(620))
        self.browse("/long")
        self.assertEqual(len(self.page.texts(NAMES)), 500)
        self.assertIn("All the rest", self.page.texts(".tile b"))
        self.page.find("#more").send_keys(Keys.ENTER)
        self.page.await_that(lambda: self.page.texts(NAMES) == [f"{i:03}" for i in range(620)])
        self.assertFalse(self.page.find("#more").is_displayed())

    def test_the_cards_follow_the_node(self) -> None:
        self.cluster.run("fs", "mkdir", "/empty")
        self.browse("/empty", self.cluster.active())
        self.assertIn("This directory is empty", self.page.text("#browser-state"))
        self.page.await_text("#checkpoints", "No image yet")
        self.cluster.run("admin", "checkpoint")
        self.page.await_that(lambda: len(self.page.texts("#checkpoints tbody tr")) == 1)

        self.cluster.run("bench", "mkdir", "--ops=5000", "--path=/written")
        self.page.await_text("#operations", "Mkdir")
        self.page.await_text("#users", getpass.getuser())
        for line in "#rate .writes .line", "#latency .writes .line":
            self.page.await_that(lambda: any(self.page.each(
                line, "it.getAttribute('d') && it.getBBox().y < 140")))

    def test_the_keyboard_is_enough(self) -> None:
        self.browse("/sizes", self.cluster.active())
        self.page.await_that(lambda: any(self.page.each("#rate .line", "it.getTotalLength()")))
        self.press(Keys.TAB, Keys.ARROW_LEFT)
        self.assertRegex(self.page.text("#rate .cursor"), r"^\d\d:\d\d:\d\d$")

        self.press(Keys.TAB, Keys.TAB)
        link = self.page.driver.switch_to.active_element
        drawn = self.page.each("#rate svg", "it.outerHTML")
        self.page.await_that(lambda: self.page.each("#rate svg", "it.outerHTML") != drawn)
        self.assertEqual(link, self.page.find("#members a:focus"))

        self.page.find("#refresh").send_keys(Keys.TAB)
        self.press(Keys.ENTER)
        self.page.await_that(lambda: self.page.texts(NAMES) == ["only"])

    def test_datanodes_are_shown_once_there_are_any_and_their_names_stay_text(self) -> None:
        markup = next(iter(AWKWARD_NAMES))
        active = self.cluster.active()
        self.browse("/", active)
        self.page.await_text("#health", "Healthy")
        self.assertFalse(self.page.find("#datanodes-card").is_displayed())

        for port, name in enumerate(["dn10", "dn9", markup], 1):
            register(self.cluster.address(active, HADOOP_OFFSET), name, port)
        self.cluster.run("admin", "datanodes", "decommission", markup)
        self.page.await_text("#datanodes", "Decommissioned")
        self.page.await_text("#datanodes-note", "All blocks are healthy 2 live, 0 dead")
        self.assertTrue(self.page.find("#datanodes-card").is_displayed())
        self.assertEqual(self.page.texts("#datanodes td.name"), ["dn9:2", "dn10:1", f"{markup}:3"])
        self.assertEqual(self.page.texts("#datanodes img"), [])

    def test_it_fits_a_phone_and_follows_the_colour_scheme(self) -> None:
        self.page.emulate(360, 740, "dark")
        self.browse("/sizes")
        self.page.await_text("#health", "Healthy")
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 360)
        dark = self.page.find("body").value_of_css_property("background-color")
        self.page.emulate(360, 740, "light")
        self.assertNotEqual(self.page.find("body").value_of_css_property("background-color"), dark)

    def test_an_ordinary_user_is_told_what_is_not_theirs_to_see(self) -> None:
        with scratch_cluster() as cluster:
            with cluster.running():
                cluster.create([{"path": "/closed/secret", "length": 9}, {"path": "/open/file"}])
                cluster.run("fs", "chmod", "700", "/closed")
            cluster.config.write_text(
                re.sub("anonymous_user.*", "anonymous_user = guest", cluster.config.read_text()))
            with cluster.running():
                register(cluster.address("n2", HADOOP_OFFSET), "secret", 1)
                self.page.open(cluster.pages["n2"])
                for card in "#users", "#failovers", "#datanodes":
                    self.page.await_text(card, "For the superuser")
                self.page.await_that(lambda: self.page.texts(NAMES) == ["closed", "open"])
                self.assertEqual(self.page.texts("#entries td.number"), ["–", "–", "0 B", "1"])
                self.page.find("#entries a").click()
                self.page.await_text("#browser-state", "You may not see this")
                self.assertNotIn("secret", self.page.driver.page_source)

    def test_a_standbys_page_goes_on_through_a_failover(self) -> None:
        with self.new_cluster() as cluster:
            old = cluster.active()
            standby, other = (node for node in NODES if node != old)
            self.page.open(cluster.pages[standby])
            self.page.await_text("#health", "Healthy")
            cluster.kill(old)
            cluster.create([{"path": "/afterwards"}])
            self.page.await_text("#failovers", f"{old} → ")
            self.page.await_text("#health", "1 member down")
            self.assertIn("Silent", self.page.texts("#members .state")[NODES.index(old)])
            self.assertNotEqual(self.page.texts("#timeline span")[-1], old)
            self.page.await_that(lambda: self.page.texts("#rate .failover"))
            self.page.find("#refresh").click()
            self.page.await_text(NAMES, "afterwards")

            cluster.kill(other)
            self.page.await_text("#health", "No active node")
            self.page.find("#refresh").click()
            self.page.await_text("#browser-state", "This cannot be listed")
            with cluster.restarted(other):
                self.page.await_that(lambda: self.page.find("#browser").is_displayed())

    def test_another_sites_page_cannot_use_webhdfs(self) -> None:
        url = self.cluster.pages[self.cluster.active()] + "webhdfs/v1/sizes?op="
        site = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), BlankSite))
        threading.Thread(target=site.serve_forever).start()
        self.addCleanup(site.shutdown)
        form = ("document.body.appendChild(Object.assign(document.createElement('form'),"
                "{method: 'post', action: arguments[0] + 'UNSETSTORAGEPOLICY'})).submit()")

        for forgery in (form, "location.assign(arguments[0] + 'LISTSTATUS')"):
            self.page.open(f"http://127.0.0.1:{site.server_port}/")
            self.page.evaluate(forgery, url)
            self.page.await_text("body", "a page in a browser may have made")
        self.page.open(url + "LISTSTATUS")  # As if typed.
        self.page.await_text("body", '"pathSuffix":"large"')

    def test_a_dead_nodes_page_points_to_the_others_and_comes_back(self) -> None:
        with self.new_cluster() as cluster:
            old = cluster.active()
            self.page.open(cluster.pages[old])
            self.page.await_text("#health", "Healthy")
            cluster.kill(old)
            self.page.await_text("#notices", "The node does not answer")
            self.assertEqual(self.page.each("#notices a", "it.href"),
                             [cluster.pages[node] for node in NODES if node != old])
            cluster.create([{"path": "/afterwards"}])
            with cluster.restarted(old):
                self.page.await_text("#health", "Healthy")
                self.assertIn(f"{old} → ", self.page.text("#failovers"))
