"""The console in headless Chromium, worked as a person works it."""

import os
import shutil

from programs import wait_until
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

LAPTOP = 1366, 900
TABLET = 768, 1024

# Waits for a frame in which nothing is under way.
SETTLE = """
const done = arguments[0];
const check = () => requestAnimationFrame(() => {
  const quiet = document.querySelector("main") && !document.querySelector("[data-state=busy]");
  if (quiet) done(); else check();
});
setTimeout(check);
"""


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
        flags += " disable-component-update disable-sync disable-dev-shm-usage"
        if os.geteuid() == 0:  # Chromium's sandbox refuses root.
            flags += " no-sandbox"
        for flag in flags.split():
            options.add_argument(f"--{flag}")
        self.driver = webdriver.Chrome(
            options=options, service=Service(shutil.which("chromedriver"))
        )
        self.driver.set_script_timeout(120)
        self.resize(*LAPTOP)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()

    def devtools(self, command, **arguments):
        return self.driver.execute_cdp_cmd(command, arguments)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **size)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.devtools("Emulation.setEmulatedMedia", features=features)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def settle(self):
        self.driver.execute_async_script(SETTLE)

    def open(self, server, address="", wait=True):
        """Loads the page afresh."""
        self.driver.get("about:blank")
        self.driver.get(f"http://{server.http_address}/#/{address}")
        if wait:
            self.settle()

    def reload(self):
        """Returns once the address has caught up with the screen, and has been loaded again."""
        self.driver.execute_async_script("setTimeout(arguments[0], 200)")
        self.driver.refresh()
        self.settle()

    def back(self):
        self.driver.back()
        self.settle()

    @property
    def address(self):
        return self.driver.current_url

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of the elements that are on screen."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((each) => each.checkVisibility()).map((each) => each.textContent)",
            selector,
        )

    @property
    def text(self):
        return self.run("return document.body.innerText")

    def wait_for(self, text):
        wait_until(lambda: text in self.text)

    def column(self, number):
        """The cells of a column of the ranked table, from 1."""
        return self.texts(f".ranking td:nth-child({number + 1})")

    def control(self, words):
        """The button or link on screen that has these words as its text or its label."""
        return self.run(
            "return [...document.querySelectorAll('a, button')].find((each) => "
            "each.checkVisibility() && [each.textContent, each.ariaLabel].includes(arguments[0]))",
            words,
        )

    def click(self, words, wait=True):
        control = self.control(words)
        assert control, f"no {words!r} in: {self.text}"
        control.click()
        if wait:
            self.settle()

    def follow(self, selector):
        self.find(selector).click()
        self.settle()

    def enter(self, name, value, wait=True):
        """Replaces the value of a field, and leaves it."""
        keys = Keys.CONTROL, "a", Keys.NULL, str(value) or Keys.DELETE, Keys.TAB
        self.find(f"[name={name}]").send_keys(*keys)
        if wait:
            self.settle()

    def choose(self, name, value):
        self.follow(f"[name={name}] [value='{value}']")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()

    def drag(self, selector, *points, wait=True):
        """Through points that are shares of the element's width and height."""
        left, top, width, height = self.run(
            "arguments[0].scrollIntoView({block: 'nearest'});"
            "const box = arguments[0].getBoundingClientRect();"
            "return [box.left, box.top, box.width, box.height]",
            self.find(selector),
        )
        places = [{"x": left + x * width, "y": top + y * height} for x, y in points]
        events = [("mousePressed", places[0], 1)]
        events += [("mouseMoved", place, 1) for place in places[1:]]
        for kind, place, held in [*events, ("mouseReleased", places[-1], 0)]:
            mouse = {"button": "left", "buttons": held, "clickCount": 1}
            self.devtools("Input.dispatchMouseEvent", type=kind, **mouse, **place)
        if wait:
            self.settle()

    def code(self, language):
        """The call that the page offers for copying."""
        self.find(f".stack > .code [value={language}]").click()
        return self.texts(".stack > .code pre")[0]

    def complaints(self):
        """Script errors and breaches of the content security policy since the last time."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]
