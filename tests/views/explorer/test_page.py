"""The page, in Chromium."""

import re
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlencode

import numpy as np
import pytest
import trimesh
from PIL import Image
from playwright.sync_api import expect

import aerogen
from aerogen import Choice
from aerogen.plotting.formatting import number

expect.set_options(timeout=30_000)
DRAWN = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.reduce((sum, value, index) => (31 * sum + value) % 1000000007, 0);
}"""
# The middle of all that is drawn in one colour.
SPOT = """(canvas, colour) => {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const at = [];
  for (let i = 0; i < data.length; i += 4) if (colour.every((c, k) => data[i + k] === c)) at.push(i / 4);
  const mean = (all) => all.reduce((a, b) => a + b) / all.length + 0.5;
  return { x: mean(at.map((i) => i % width)), y: mean(at.map((i) => Math.floor(i / width))) };
}"""


@pytest.fixture
def visit(chromium):
    """Opens a source's page. It must raise no error, and ask nothing of any other server."""
    faults = []
    with ExitStack() as stack:

        def opened(source, width=1366):
            server = stack.enter_context(aerogen.explore(source, browser=False, block=False))
            page = stack.enter_context(
                chromium.new_context(viewport={"width": width, "height": 768})
            ).new_page()
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
            page.on(
                "request", lambda asked: asked.url.startswith((server.url, "blob:")) or faults.append(asked)
            )
            page.goto(server.url)
            page.wait_for_selector(".effects span")
            return page, server

        yield opened
    assert not faults


def go_to(page, name, box="#search"):
    page.fill(box, name)
    page.press(box, "Enter")
    expect(page.locator(box)).to_have_value("")


def expect_steps(page, *steps):
    for index, step in enumerate(steps):
        expect(page.locator(".slider input").nth(index)).to_have_value(str(step))


def upload(page, name, content):
    page.set_input_files("#upload", {"name": name, "mimeType": "", "buffer": content})


def slide(page, index, value):
    page.locator(".slider input").nth(index).fill(str(value))


def measure(page, name):
    return reading(page, name).locator("input")


def reading(page, name):
    return page.locator(f'.reading[title="{name}"]')


def download(page, suffix):
    page.select_option("#format", suffix)
    with page.expect_download() as started:
        page.click("#download")
    return started.value.path()


def shown_place(page, chart):
    return page.locator(f"{chart} canvas").last.evaluate(SPOT, [217, 72, 15, 255])


def test_a_design_is_moved_predicted_downloaded_queued_and_evaluated(visit, study, tmp_path):
    page, server = visit(study.folder)
    go_to(page, "trial 0")
    expect(page.locator("#title")).to_have_text("the baseline")
    expect(page.locator("#source")).to_have_text("Evaluated · feasible")
    expect(reading(page, "cl").locator(".value")).to_have_text(number(study.trial(0).outputs["cl"]))
    expect(page.locator("#queue")).to_be_disabled()

    before, choice = page.locator("#flat canvas").evaluate(DRAWN), Choice("trial/0", steps=(-1.0, -1.0))
    slide(page, 0, -1)
    slide(page, 1, -1)
    shape = server.explorer.design(choice).shape
    expect(page.locator("#source")).to_have_text("Predicted")
    assert page.locator("#flat canvas").evaluate(DRAWN) != before
    expect(measure(page, "thickness")).to_have_value(number(shape.measures()["thickness"]))
    expect(reading(page, "thickness")).to_contain_text("0.1 ✗ broken")
    expect(reading(page, "cl").locator(".value")).to_have_text(
        number(server.explorer.predictions(choice)["cl"].mean)
    )
    expect(reading(page, "cl").locator(".interval")).to_contain_text(" to ")

    downloaded = np.loadtxt(download(page, "dat"), skiprows=1)
    expect(page.locator("#breaks")).to_contain_text("breaks the limits on thickness")
    page.get_by_role("button", name="Queue it anyway").click()
    expect(page.locator("#queue")).to_have_text("This is trial 12")
    expect_steps(page, -1, -1)
    expect(page.locator("#remark")).to_contain_text("Awaiting evaluation")
    expect(page.locator("#source")).to_have_text("Predicted")
    trial = study.ask()
    assert np.array_equal(trial.shape, shape)
    assert np.array_equal(np.loadtxt(trial.design, skiprows=1), downloaded)

    study.tell(trial, {"cd": 0.0123, "cl": 0.456})
    expect(page.locator("#source")).to_have_text("Evaluated · infeasible")
    expect(reading(page, "cl").locator(".value")).to_have_text("0.4560")
    expect(reading(page, "cl").locator(".interval")).to_have_count(1)
    expect(reading(page, "cl").locator(".interval")).to_be_empty()


def test_a_late_prediction_is_never_shown_beside_another_shape(visit, study):
    """The first prediction comes after its shape, since the surrogate must be fitted."""
    page, server = visit(study)
    go_to(page, "trial 0")
    expect(page.locator("#title")).to_have_text("the baseline")
    expect(page.locator("#source")).to_contain_text("Evaluated")
    held = []
    page.route("**/api/outputs*", lambda route: held.append(route))
    with page.expect_request("**/api/outputs*"):
        slide(page, 1, 1)
    slide(page, 1, -1)
    choice = Choice("trial/0", steps=(0, -1.0))
    expect(measure(page, "area")).to_have_value(number(server.explorer.design(choice).measures["area"]))
    with page.expect_request("**/api/outputs*"):
        held.pop().continue_()
    expect(page.locator("#outputs .value")).to_have_text(["…", "…"])
    held.pop().continue_()
    expect(reading(page, "cl").locator(".value")).to_have_text(
        number(server.explorer.predictions(choice)["cl"].mean)
    )


def test_clicks_on_the_front_and_the_map_load_designs_and_join_them(visit, study):
    page, server = visit(study)
    other = next(trial for trial in study.trials[1:] if not trial.feasible)
    go_to(page, name := f"trial {other.number}")
    expect(reading(page, "cd").locator(".value")).to_have_text(number(other.outputs["cd"]))
    on_map = shown_place(page, "#map")
    go_to(page, home := f"trial {study.best[-1].number}")
    expect(reading(page, "cd").locator(".value")).to_have_text(number(study.best[-1].outputs["cd"]))
    on_front = shown_place(page, "#front")
    go_to(page, "baseline")

    page.locator("#front canvas").last.click(position=on_front)
    page.locator("#map canvas").last.click(position=on_map)
    expect(page.locator("#title")).to_have_text(name)
    page.locator("#scrub").fill("12")
    expect(page.locator("#title")).to_have_text(f"25% from {home} to {name}")
    frame = server.explorer.design(
        Choice(f"trial/{study.best[-1].number}", f"trial/{other.number}", 12)
    ).shape
    np.testing.assert_allclose(np.loadtxt(download(page, "dat"), skiprows=1), frame.coordinates, atol=1e-9)


def test_uploads_are_exact_and_names_and_reasons_stay_text(visit, study, uiuc, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    study.add(uiuc("e387"), failed=f"{markup}\udcff")
    page, _ = visit(study)
    go_to(page, "trial 12")
    expect(page.locator("#remark")).to_have_text(f"{markup}?")

    upload(page, f"{markup}.dat", b"words")
    expect(page.locator("#message")).to_contain_text(f"Cannot read {markup}.dat")
    uiuc("s1223").save(file := tmp_path / "mine.dat")
    upload(page, f"{markup}.dat", file.read_bytes())
    expect(page.locator("#title")).to_have_text(f"{markup}.dat")
    np.testing.assert_allclose(
        np.loadtxt(download(page, "dat"), skiprows=1), study.space.read(file).coordinates, atol=1e-9
    )
    expect(page.locator("#message")).to_be_hidden()
    page.fill("#search", "img")
    expect(page.get_by_role("option", name=markup)).to_be_visible()
    assert page.locator("img").count() == 0


def test_an_aircraft_is_lofted_and_can_be_turned(visit, space):
    page, _ = visit(space.configured(length=30))
    canvas = page.locator("#solid canvas")
    before = canvas.evaluate(DRAWN)
    canvas.drag_to(canvas, source_position={"x": 50, "y": 50}, target_position={"x": 150, "y": 90})
    assert 0 != before != canvas.evaluate(DRAWN)
    pixels = "(canvas) => canvas.toDataURL()"
    page.locator("#against").press("Tab")
    expect(canvas).to_be_focused()
    poses = []
    for key in ("Home", "ArrowLeft", "+", "Home"):
        page.keyboard.press(key)
        page.wait_for_function(
            "(canvas) => canvas.width > 1.5 * canvas.clientWidth", arg=canvas.element_handle()
        )
        poses.append(canvas.evaluate(pixels))
    assert len(set(poses)) == 3
    assert poses[0] == poses[3]
    mesh = trimesh.load(download(page, "stl"), file_type="stl")
    assert mesh.extents[1] == pytest.approx(float(measure(page, "span").input_value()), rel=0.01)


def test_a_surface_shows_how_far_it_has_moved_and_when_it_leaves_the_data(visit, surface_space):
    page, server = visit(surface_space)
    expect(page.locator("#within")).to_have_text("Within the data")
    slide(page, 0, 3)
    expect(page.locator("#within")).to_contain_text("Outside the data")
    start, moved = (server.explorer.design(Choice(server.explorer.home, steps=(s,))).shape for s in (0, 3))
    farthest = np.linalg.norm(moved.vertices - start.vertices, axis=1).max()
    expect(page.locator("#solid figcaption")).to_contain_text(re.compile(f"moved by .*{farthest:.3g}"))
    assert page.locator("#solid canvas").evaluate(DRAWN)


def test_an_image_is_drawn_in_its_own_colours(visit, image_space):
    page, _ = visit(image_space)
    slide(page, 0, 0.5)
    expect(page.locator("#title")).to_contain_text("changed")
    pixels = np.asarray(Image.open(download(page, "png")))
    left, right = (
        page.locator("#flat canvas").evaluate(SPOT, [*pixels[0, x].tolist(), 255]) for x in (2, 11)
    )
    assert left["x"] < right["x"]


def test_another_site_can_neither_drive_read_nor_frame_it(visit, study, tmp_path):
    page, server = visit(study)
    queue = f"{server.url}api/queue?" + urlencode({"design": '{"start": "trial/0", "steps": [1]}'})
    (tmp_path / "index.html").write_text(
        f'<iframe src="{server.url}"></iframe><iframe name="sink"></iframe>'
        f'<form method="post" target="sink" action="{queue}"><button>Go</button></form>'
    )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        other = page.context.new_page()
        other.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    tried = "([url, options]) => fetch(url, options).then((answer) => answer.status, () => 0)"
    assert other.evaluate(tried, [f"{server.url}api/about", {}]) == 0
    assert other.evaluate(tried, [queue, {"method": "POST", "mode": "no-cors"}]) == 0
    with other.expect_event("requestfailed"):
        other.click("button")
    assert other.frames[1].locator("#sliders").count() == 0
    assert len(study.trials) == 12
    assert page.evaluate(tried, [queue, {"method": "POST"}]) == 200
    assert len(study.trials) == 13


def test_work_survives_a_reload_a_find_and_the_scrubber_and_can_be_undone(visit, study, uiuc, tmp_path):
    page, server = visit(study)
    uiuc("e387").save(file := tmp_path / "mine.dat")
    upload(page, "mine.dat", file.read_bytes())
    expect(page.locator("#title")).to_have_text("mine.dat")
    slide(page, 0, 0.5)
    slide(page, 1, -0.3)
    page.reload()
    expect(page.locator("#title")).to_have_text("changed from mine.dat")
    expect_steps(page, 0.5, -0.3)
    expect(page.locator("#kept li")).to_contain_text("mine.dat")

    go_to(page, "7")
    expect(page.locator("#from")).to_have_text("changed from mine.dat")
    page.locator("#scrub").fill("24")
    slide(page, 2, 0.4)
    page.locator("#scrub").fill("12")
    expect(page.locator("#title")).to_have_text("changed from 25% from changed from mine.dat to trial 7")
    changed = Choice(server.explorer.find("mine")[0].key, steps=(0.5, -0.3))
    frame = server.explorer.design(Choice(changed, "trial/7", 12, (0, 0, 0.4))).shape
    np.testing.assert_allclose(np.loadtxt(download(page, "dat"), skiprows=1), frame.coordinates, atol=1e-9)
    page.locator("#scrub").fill("0")
    expect_steps(page, 0.5, -0.3, 0)

    page.click("#reset")
    page.reload()
    expect(page.locator("#title")).to_have_text("mine.dat")
    page.keyboard.press("Control+z")
    expect_steps(page, 0.5, -0.3, 0)
    page.click("#redo")
    expect_steps(page, 0, 0, 0)


def test_a_stopped_server_is_plain_and_work_comes_back_after_a_restart(visit, small_aerofoil_space, tmp_path):
    small_aerofoil_space.save(model := tmp_path / "model.h5")
    page, server = visit(model)
    slide(page, 0, 1)
    expect(page.locator("#title")).to_contain_text("changed from")
    thickness = measure(page, "thickness").input_value()
    page.fill("#kept-name", "Thick")
    page.press("#kept-name", "Enter")
    expect(page.locator("#message")).to_contain_text("model-kept-designs")
    expect(page).to_have_url(re.compile("steps"))
    address = page.url
    server.close()
    expect(page.get_by_role("alertdialog")).to_contain_text("The explorer has stopped")

    page, _ = visit(model)
    go_to(page, address)
    expect_steps(page, 1)
    go_to(page, "thick")
    expect(page.locator("#title")).to_have_text("Thick")
    expect(measure(page, "thickness")).to_have_value(thickness)


def test_an_upload_is_known_again_and_says_what_reading_changed(visit, small_aerofoil_space, uiuc, tmp_path):
    study = aerogen.Study.create(
        tmp_path / "run", small_aerofoil_space, objectives={"cd": "minimise"}, trailing_edge_gap=0.004
    )
    page, _ = visit(study)
    uiuc("e387").save(file := tmp_path / "mine.dat")
    upload(page, "mine.dat", file.read_bytes())
    expect(page.locator("#message")).to_contain_text(re.compile("changed its trailing edge from .* to 0.004"))
    page.click("#queue")
    expect(page.locator("#queue")).to_have_text("This is trial 0")
    study.tell(study.ask(), {"cd": 0.0123})
    expect(page.locator("#source")).to_contain_text("Evaluated")
    expect(page.locator("#title")).to_have_text("mine.dat")

    upload(page, "0000.dat", study.trial(0).design.read_bytes())
    expect(page.locator("#message")).to_contain_text("0000.dat is trial 0 of this study.")
    expect(page.locator("#queue")).to_be_disabled()


def test_a_click_takes_the_front_and_not_the_trial_beneath_and_keys_reach_both(visit, study, solver):
    best = study.best[-1]
    twin = study.space.decode(np.array(best.latent) + 1e-3)[0]
    beneath = study.add(twin, {"cd": best.outputs["cd"] * 1.002, "cl": best.outputs["cl"] * 0.995})
    assert best.number in [trial.number for trial in study.best]
    page, _ = visit(study)
    go_to(page, str(beneath.number))
    expect(reading(page, "cl").locator(".value")).to_have_text(number(beneath.outputs["cl"]))
    page.locator("#front canvas").last.click(position=shown_place(page, "#front"))
    expect(page.locator("#title")).to_have_text(f"trial {best.number}")

    page.mouse.move(0, 0)
    page.locator("#fit-all").press("Tab")
    for key in ("ArrowLeft", "ArrowLeft", "ArrowUp"):
        page.keyboard.press(key)
    name = page.text_content("#map .tip").partition(":")[0]
    assert name != f"trial {best.number}"
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text(name)


def test_any_design_is_compared_with_in_performance_and_in_its_curves(visit, study):
    page, _ = visit(study)
    expect(page.locator(".plot").first).to_have_attribute("aria-busy", "false")
    alone = page.locator(".plot canvas").first.evaluate(DRAWN)
    go_to(page, "best", "#against")
    expect(page.locator("#against")).to_have_attribute("placeholder", re.compile(r"trial \d"))
    expect(reading(page, "cd").locator(".change")).to_contain_text("%")
    go_to(page, name := study.space.names[9], "#against")
    expect(page.locator("#remark")).to_contain_text(f"Changes are from a prediction for {name}")
    expect(page.locator("#plots-note")).to_contain_text(f"Dashed: {name}")
    assert 0 != alone != page.locator(".plot canvas").first.evaluate(DRAWN)

    page.fill('#flow [name="reynolds"]', "2e5")
    page.press('#flow [name="reynolds"]', "Enter")
    expect(page.locator("#plots-note")).to_contain_text("Re 200,000")
    page.reload()
    expect(page.locator("#plots-note")).to_contain_text("Re 200,000")


def test_a_typed_measure_moves_the_shape_and_an_error_ends_with_its_cause(visit, airliner_study, airliner):
    page, _ = visit(airliner_study)
    span = round(1.1 * airliner.span)
    go_to(page, f"span {span}")
    expect(measure(page, "span")).to_have_value(f"{span}.00")
    expect(page.locator("#breaks")).to_contain_text("limits on span")
    expect(page.locator(".plot select").first).to_have_value("Span loading")

    measure(page, "sweep_deg").fill("wide")
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("'wide' is not a number")
    measure(page, "sweep_deg").fill("21")
    page.keyboard.press("Enter")
    expect(measure(page, "sweep_deg")).to_have_value("21.00")
    expect(measure(page, "span")).to_have_value(f"{span}.00")
    expect(page.locator("#message")).to_be_hidden()

    expect(page.get_by_role("checkbox", name="fuselage")).to_be_disabled()
    page.get_by_role("checkbox", name="planform").check()
    slide(page, 0, 1)
    expect(page.locator(".effects").first).to_contain_text("moves no measure")
    expect(measure(page, "span")).to_have_value(f"{span}.00")
    page.click("#undo")
    page.click("#undo")
    go_to(page, "span 118 ft")
    expect(page.locator("#message")).to_contain_text("Type span in m")
    go_to(page, "span 300")
    expect(page.locator("#message")).to_contain_text("in place of 300")


def test_typed_measures_come_in_turn_and_nothing_stale_is_queued(visit, study):
    page, _ = visit(study)
    go_to(page, "baseline")
    slide(page, 0, 0.3)
    expect(page.locator("#queue")).to_be_enabled()
    held = []
    page.route("**/api/steps*", lambda route: held.append(route), times=1)
    measure(page, "thickness").fill("0.15")
    with page.expect_request("**/api/steps*"):
        page.locator("#queue").click(force=True)
    expect(page.locator("#queue")).to_be_disabled()
    measure(page, "camber").fill("0.03")
    page.keyboard.press("Enter")
    held.pop().continue_()
    expect(measure(page, "camber")).to_have_value("0.03000")
    expect(measure(page, "thickness")).to_have_value("0.1500")
    expect(page.locator("#queue")).to_be_enabled()
    assert not study.pending
    page.keyboard.press("Control+z")
    expect(measure(page, "camber")).not_to_have_value("0.03000")


def test_an_address_that_needs_an_upload_waits_for_it(visit, small_aerofoil_space, uiuc, tmp_path):
    uiuc("e387").save(file := tmp_path / "mine.dat")
    page, _ = visit(small_aerofoil_space)
    upload(page, "mine.dat", file.read_bytes())
    expect(page.locator("#title")).to_have_text("mine.dat")
    slide(page, 0, 0.5)
    expect(page).to_have_url(re.compile("steps"))

    other, _ = visit(small_aerofoil_space)
    go_to(other, page.url)
    expect(other.locator("#message")).to_contain_text("Upload the file again")
    expect_steps(other, 0)
    upload(other, "mine.dat", file.read_bytes())
    expect(other.locator("#title")).to_have_text("changed from mine.dat")
    expect_steps(other, 0.5)


def test_an_invalid_design_is_never_within_the_data_and_a_nose_is_for_one_file(visit, space, tmp_path):
    page, server = visit(space.configured(length=30))
    server.explorer.design(server.explorer.home).shape.save(picture := tmp_path / "top.png")
    upload(page, "top.png", picture.read_bytes())
    expect(page.locator("#title")).to_have_text("top.png")
    page.select_option('#orientation [name="nose"]', "left")
    page.get_by_role("button", name="Read it again").click()
    expect(page.locator("#message.error")).to_contain_text("nose")
    assert "--" not in page.text_content("#message p")
    upload(page, "again.png", picture.read_bytes())
    expect(page.locator("#message")).to_contain_text("again.png is 30 m long")

    x, y = np.ogrid[-64:64, 0:64]
    disc = server.explorer.add(np.clip((np.hypot(x, 4 * y) - 60) / 32, -1, 1), title="no wing")
    assert server.explorer.design(disc).fault
    go_to(page, "no wing")
    expect(page.locator("#within")).to_contain_text("Not a valid design")
    page.locator(".slider input").first.focus()
    expect(page.locator(".slider input").first).to_have_attribute("style", re.compile("--bad"))


@pytest.mark.parametrize("width", [1024, 683])
def test_a_small_window_keeps_the_shape_the_labels_and_the_menus_in_view(visit, study, width):
    page, _ = visit(study, width)
    page.locator(".slider input").last.focus()
    for part in ("#flat", ".slider input >> nth=-1"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    fits = "(all) => all.every((a) => a.scrollWidth <= a.clientWidth && a.scrollHeight <= a.clientHeight)"
    assert page.locator(".effects > :first-child, body").evaluate_all(fits)
    assert min(page.locator(menu).bounding_box()["width"] for menu in ("#front-x", "#front-y")) > 90
