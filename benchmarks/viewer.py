"""Frames a second and seek time of the viewer, in headless Chromium: python benchmarks/viewer.py"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from zappy.bots import Player, Resource
from zappy.bots.simulation import Simulation
from zappy.game.settings import GameSettings
from zappy.session.recording import Recorder

#: Notes how long the page's own script takes in each frame.
TIME_SCRIPT = """{
  const request = requestAnimationFrame;
  window.work = [];
  window.requestAnimationFrame = (draw) => request((now) => {
    const began = performance.now();
    draw(now);
    work.push([now, performance.now() - began]);
  });
}"""

SEEK = """unit => new Promise(done => {
  const scrub = document.getElementById("scrub"), clock = document.getElementById("clock");
  const began = performance.now();
  scrub.value = unit; scrub.dispatchEvent(new Event("input"));
  const check = () => requestAnimationFrame(clock.textContent.replace(",", "") == unit
    ? () => done(performance.now() - began) : check);
  check();
})"""


async def wanderer(player: Player) -> None:
    """Always busy, and now and then loud."""
    while True:
        here = (await player.look())[0]
        if here.items.food:
            player.take(Resource.FOOD)
        if here.items.linemate and player.level == 1 and player.random.random() < 0.05:
            player.incantation()
        if player.random.random() < 0.01:
            player.broadcast("hello")
        player.random.choice([player.left, player.right, player.forward])()
        await player.forward()


def record(path: Path, side: int, players: int, units: int) -> None:
    teams = ("red", "blue", "yellow", "green")
    simulation = Simulation(
        GameSettings(width=side, height=side, teams=teams, clients=players // 4)
    )
    simulation.session.subscribe(Recorder(path, "epitech"))
    for team in teams * (players // 4):
        simulation.join(team, wanderer)
    simulation.run(units)
    simulation.session.finish()


def count_frames(page: Page, view: str, canvas: str) -> None:
    # The torus rolls up, and then finds the sharpness that this computer can keep up.
    page.wait_for_timeout(5000)
    page.evaluate("work.length = 0")
    page.wait_for_timeout(5000)
    times, costs = zip(*page.evaluate("work"), strict=True)
    gaps = sorted(later - earlier for earlier, later in pairwise(times))
    size = page.eval_on_selector(canvas, "c => `${c.width} pixels for ${c.clientWidth}`")
    print(
        f"{view}: {1000 / statistics.mean(gaps):.0f} frames a second, "
        f"95% within {gaps[int(0.95 * len(gaps))]:.0f} ms, "
        f"{statistics.median(costs):.1f} ms of script each, {size}"
    )


def measure(page: Page, units: int) -> None:
    page.wait_for_selector(".team")
    page.evaluate(SEEK.replace("== unit", ">= unit"), 200)
    for view, canvas in (("flat", "#map"), ("torus", "#world")):
        count_frames(page, f"{view}, whole map", canvas)
        page.keyboard.type("nf")
        count_frames(page, f"{view}, following a player", canvas)
        page.keyboard.press("Escape")
        page.keyboard.type("0t")
    page.keyboard.type(" ")
    seeks = [page.evaluate(SEEK, step * 7919 % units) for step in range(1, 31)]
    print(f"seek: median {statistics.median(seeks):.0f} ms, worst of 30 {max(seeks):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=42)
    parser.add_argument("--players", type=int, default=200)
    parser.add_argument("--units", type=int, default=30_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        replay = Path(folder, "crowd.zr")
        record(replay, options.side, options.players, options.units)
        command = [Path(sys.executable).with_name("zappy"), "view", replay, "--no-open"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1440, "height": 860})
                page.add_init_script(TIME_SCRIPT)
                page.goto(viewer.stdout.readline().split()[4])
                measure(page, options.units)
            finally:
                viewer.terminate()


if __name__ == "__main__":
    main()
