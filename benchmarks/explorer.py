"""How long the explorer takes to redraw after a slider moves, in Chromium.

    python benchmarks/explorer.py MODEL.h5|STUDY_DIR...

A source such as meshes.h5#A320 starts from the design of that name.

The server is the real command, in a process of its own, and the moves are real key presses. A redraw is timed
from the input event until the frame with the new shape, its 3D view and its measures has been painted.
Presses come at uneven intervals, so that many fall while slower answers are still being worked out. It needs
playwright, and chromium on PATH.
"""

import argparse
import random
import shutil
import subprocess
import sys
import time

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

# A message that is posted from an animation frame is handled once that frame is painted.
_STOPWATCH = """() => {
  const steps = () => [...document.querySelectorAll(".slider input")].map((one) => one.valueAsNumber).join();
  const painted = (then) => requestAnimationFrame(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = then;
    port2.postMessage(0);
  });
  let waiting = [];
  window.times = [];
  document.addEventListener("input", ({ timeStamp }) => waiting.push([timeStamp, steps()]), true);
  // A move that was overtaken counts until the one that overtook it is seen.
  document.addEventListener("drawn", ({ detail }) => {
    const served = waiting.splice(0, waiting.findLastIndex(([, asked]) => asked === detail.join()) + 1);
    painted(() => times.push(...served.map(([began]) => performance.now() - began)));
  });
}"""
_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def press(page: Page, moves: int) -> None:
    """Each press gives a design that has not been seen before."""
    rng, sliders = random.Random(0), page.locator(".slider input")
    for move in range(moves):
        if move % 20 == 0:
            sliders.nth(move // 20 % sliders.count()).focus()
        page.keyboard.press("ArrowRight")
        time.sleep(rng.uniform(0.015, 0.15))
    time.sleep(0.5)


def measure(browser: Browser, given: str, moves: int) -> list[float]:
    source, _, name = given.partition("#")
    command = [sys.executable, "-m", "aerogen", "explore", source, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(server.stdout.readline().split()[-1])
            page.wait_for_selector(".effects span")
            if name:
                page.fill("#search", name)
                page.press("#search", "Enter")
                page.wait_for_selector("#to:not(:empty)")
            page.locator(".slider input").first.press("ArrowLeft")
            if page.is_visible("#outputs"):
                page.wait_for_selector("#outputs.predicted")
            time.sleep(1)
            page.evaluate(_STOPWATCH)
            press(page, moves)
            times = page.evaluate("times")
            page.close()
            return times
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--moves", type=int, default=100)
    options = parser.parse_args()
    print("| Source | Moves | Median, ms | 95th percentile | Worst |")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        for source in options.sources:
            times = measure(browser, source, options.moves)
            shape = " | ".join(f"{value:.0f}" for value in np.percentile(times, [50, 95, 100]))
            print(f"| {source} | {len(times)} | {shape} |", flush=True)


if __name__ == "__main__":
    main()
