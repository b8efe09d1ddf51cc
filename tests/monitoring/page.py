"""The web page, in a headless Chromium that can reach nothing but loopback."""
import contextlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

from dev_cluster import PATIENCE_S

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--hide-scrollbars"]


def on_path(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise FileNotFoundError(f"{program} is not on the PATH")
    return path


class Page:
    def __init__(self, driver: webdriver.Chrome) -> None:
        self.driver = driver

    def open(self, url: str) -> None:
        self.driver.get("about:blank")
        self.driver.get(url)

    def emulate(self, width: int, height: int, scheme: str) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def evaluate(self, expression: str, *arguments: str) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def each(self, selector: str, expression: str) -> list[Any]:
        """The expression's value, with each element that the selector finds as `it`."""
        return list(self.evaluate(
            f"[...document.querySelectorAll(arguments[0])].map((it) => {expression})", selector))

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "it.textContent")

    def text(self, selector: str) -> str:
        return " ".join(self.texts(selector))

    def find(self, selector: str) -> WebElement:
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def await_that(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline:
                raise AssertionError(f"gave up waiting; the page says:\n{self.find('body').text}")
            time.sleep(0.05)

    def await_text(self, selector: str, part: str) -> None:
        self.await_that(lambda: part in self.text(selector))

    def complaints(self) -> list[str]:
        """Exceptions and breaches of the page's policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE" and entry["source"] != "network"]


@contextlib.contextmanager
def chromium() -> Iterator[Page]:
    options = webdriver.ChromeOptions()
    options.binary_location = on_path("chromium")
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(on_path("chromedriver")), options=options) as driver:
        yield Page(driver)
