"""The world in 3D. Its pixels are read through screenshots, as a person would see them."""

import base64

from tests.viewer.browser import HURRY, BrowserCase

#: The middle of the pixels that have the red team's hue, and how many they are.
FIND_RED = """async (png) => {
  const bytes = Uint8Array.from(atob(png), (each) => each.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes])), { width, height } = picture;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(picture, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  let [x, y, count] = [0, 0, 0];
  for (let at = 0; at < width * height; at++) {
    const [red, green, blue] = data.subarray(4 * at);
    if (red > 120 && red > 1.7 * green && green > blue)
      [x, y, count] = [x + at % width, y + Math.floor(at / width), count + 1];
  }
  return [x / count, y / count, count]; }"""
NO_WEBGL = """{ const get = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind == "webgl2" ? null : get.call(this, kind, ...rest); }; }"""
#: For tiles that face the viewer: the tile that lies under the pixel on which each is drawn, and
#: whether east is a quarter turn anticlockwise from south, as on the flat map.
ROUND_TRIPS = """async (sizes) => {
  const [{ Orbit }, { Surface }] = await Promise.all(
    ["orbit", "surface"].map((name) => import(`zappy/torus/${name}.js`)));
  const wrong = [];
  let tried = 0;
  for (const [columns, rows] of sizes) for (const zoom of [1, 3]) for (const down of [0, -400]) {
    const camera = new Orbit();
    camera.frame(900, 600, columns, rows);
    camera.zoom(zoom);
    camera.drag(130, down);
    const surface = new Surface(camera, 1);
    for (const [east, south] of [[0, 0], [0.06, 0], [-0.06, 0.06], [0, -0.06]]) {
      const at = [camera.x + east * columns, camera.y + south * rows];
      const pixel = (dx, dy) => surface.onScreen(surface.at(at[0] + dx, at[1] + dy).point);
      const [here, e, s] = [pixel(0, 0), pixel(0.01, 0), pixel(0, 0.01)];
      const found = surface.under(...here);
      const offsets = [surface.offsetOf(found.x, found.y), surface.offsetOf(...at)];
      const apart = Math.hypot(offsets[0][0] - offsets[1][0], offsets[0][1] - offsets[1][1]);
      const turn = (e[0] - here[0]) * (s[1] - here[1]) - (e[1] - here[1]) * (s[0] - here[0]);
      if (!(apart < 0.05 && turn > 0)) wrong.push([columns, rows, zoom, down, east, south]);
      tried++;
    }
    const pointedAt = () => new Surface(camera, 1).under(...aim);
    const aim = surface.onScreen(surface.at(camera.x + 0.01 * columns, camera.y).point);
    const before = pointedAt();
    camera.zoom(1.1, aim[0] + 450, aim[1] + 300);
    const after = pointedAt() ?? camera;
    if (Math.hypot(before.x - after.x, before.y - after.y) > 0.001) wrong.push([columns, "zoom"]);
  }
  return [tried, wrong]; }"""
FRAMES = """(count) => new Promise(function next(done) {
  count-- ? requestAnimationFrame(() => next(done)) : done(); })"""


class TorusTests(BrowserCase):
    viewport = {"width": 900, "height": 600}

    def setUp(self):
        super().setUp()
        self.page.add_init_script(HURRY)
        self.page.emulate_media(reduced_motion="reduce")

    def game(self, **settings):
        game = self.stage(clients=1, **settings)
        game.join("blue", at=(1, 1), level=2)
        walker = game.join("red", at=(6, 6))
        game.send(walker, *["Forward"] * 4)
        game.wait(40)
        return game

    def red_player(self):
        self.page.evaluate(FRAMES, 2)
        png = base64.b64encode(self.page.locator("#stage").screenshot()).decode()
        return self.page.evaluate(FIND_RED, png)

    def test_an_exported_page_shows_the_same_moment_in_3d_where_one_orbits_picks_and_follows(self):
        self.open(self.game(), "unit=0&player=1")
        self.press("t")
        self.page.wait_for_url("**#unit=0&player=1&3d")
        self.expect("#map").to_be_hidden()
        self.shows("#inspector", "#1 of red")
        self.press("Escape")
        x, y, _ = self.red_player()
        self.page.mouse.move(200, 300)
        self.page.mouse.down()
        self.page.mouse.move(260, 300)
        self.page.mouse.up()
        moved_x, moved_y, count = self.red_player()
        self.assertApproximates(moved_x - x, 60, 25)
        self.page.click("#world", position={"x": moved_x, "y": moved_y})
        self.shows("#inspector", "#1 of red")

        self.press("f", "+", "+")
        self.scrub(28)
        x, y, closer = self.red_player()
        left, top, right, bottom = self.box("#stage")
        self.assertLess(abs(x - (right - left) / 2) + abs(y - (bottom - top) / 2), 50)
        self.assertGreater(closer, 2 * count)
        self.press("t")
        self.expect("#map").to_be_visible()
        self.is_at(28)
        self.assertFalse([url for url in self.requests if url.startswith("http")])

    def test_each_tile_is_picked_where_it_is_drawn_and_nothing_is_mirrored(self):
        self.open(self.stage())
        sizes = [(1, 1), (3, 3), (20, 13), (10, 40), (500, 2), (500, 500)]
        self.assertEqual(self.page.evaluate(ROUND_TRIPS, sizes), [len(sizes) * 16, []])

    def test_a_projector_turns_to_a_ritual(self):
        game = self.stage(clients=1, width=30, height=20)
        game.join("blue", at=(1, 1), level=3)
        game.put((16, 11), linemate=1)
        game.wait(50)
        game.send(game.join("red", at=(16, 11)), "Incantation")
        game.wait(200)
        self.open(game, "unit=0&3d")
        self.red_player()
        self.scrub(100)
        self.page.click("#world")
        self.expect("#inspector").not_to_contain_text("ritual")
        self.press("Escape", "p")
        self.page.evaluate(FRAMES, 10)
        self.page.click("#world")
        self.shows("#inspector", "level 1→2 ritual: 250 units to go")

    def test_without_webgl_the_map_stays_flat_and_the_page_says_why(self):
        self.page.add_init_script(NO_WEBGL)
        self.page.add_init_script("window.setTimeout = () => 0")
        self.open(self.game(), "unit=0&3d")
        self.shows("#notice", "needs WebGL 2")
        self.expect("#map").to_be_visible()
        self.assertGreater(self.red_player()[2], 100)

    def test_a_lost_context_brings_the_flat_map_back(self):
        self.open(self.game(), "unit=0&3d")
        lose = "c => c.getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()"
        self.page.locator("#world").evaluate(lose)
        self.expect("#map").to_be_visible()
        self.press("t")
        self.expect("#world").to_be_visible()
