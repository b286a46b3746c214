import io

import numpy as np
import pytest
from PIL import Image

import octvox
from tests.viz.looking import BLUE, FROM_ABOVE, GREEN, RED, is_drawn, is_hue, middle_of

# The last lies under the first.
POINTS = np.array([[0, 0, 4], [4, 0, 0], [0, 4, 0], [0, 0, 0]]) * 0.01 + [5e5, 5.4e6, 0]
COLORS = np.array([RED, GREEN, BLUE, GREEN])
CLOUD = octvox.PointCloud(POINTS, np.tile([1, 1, 0], (4, 1)), {"rgb": COLORS})


def seen(page):
    """The canvas alone, once it has drawn."""
    page.evaluate("""() => {
        document.getElementById("panels").style.opacity = 0;
        return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    }""")
    png = page.screenshot(clip=page.locator("canvas").bounding_box())
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))[2:-2]


def places(page):
    """Of red, green and blue, in each of two panels."""
    halves = np.split(seen(page), 2, axis=1)
    return np.array([[middle_of(is_hue(half, color)) for color in COLORS[:3]] for half in halves])


def drag(page):
    page.mouse.move(200, 240)
    page.mouse.down()
    page.mouse.move(207, 240)
    page.mouse.up()


def test_mouse_keys_and_touch_move_both_panels(opened):
    page = opened(CLOUD, resolution=8, **FROM_ABOVE)
    first = places(page)
    assert np.sign(first).tolist() == [[[-1, -1], [1, -1], [-1, 1]]] * 2
    assert np.ptp(first[:, 1:, 0], axis=1) == pytest.approx(np.ptp(first[:, :, 1], axis=1), abs=3)

    drag(page)
    assert (places(page)[:, 1, 1] > first[:, 1, 1] + 5).all()  # Anticlockwise.
    page.click("#reset")
    page.mouse.move(175, 240)
    page.mouse.wheel(0, 250)
    assert np.ptp(places(page), axis=1) == pytest.approx(np.ptp(first, axis=1) * 0.61, abs=4)
    page.keyboard.press("0")
    page.keyboard.press("Shift+ArrowRight")
    assert places(page) - first == pytest.approx(np.broadcast_to([10.5, 0], first.shape), abs=2)

    page.keyboard.press("0")
    touch = page.context.new_cdp_session(page)
    for kind, gap in [("touchStart", 80), ("touchMove", 40)]:
        fingers = [{"x": 175 + way * gap, "y": 240} for way in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert np.ptp(places(page), axis=1) == pytest.approx(np.ptp(first, axis=1) / 2, abs=4)


def test_the_slider_cuts_the_tree(opened):
    page = opened(octvox.build_octree(POINTS, 2), **FROM_ABOVE)
    areas = []
    for level in "210":
        page.fill("#level", level)
        areas.append(is_drawn(seen(page)).sum())
        assert page.inner_text("#level-shown") == level
    assert np.divide(areas, areas[-1]) == pytest.approx([3 / 16, 3 / 4, 1], abs=0.02)


def test_colour_and_normals_can_be_chosen(opened):
    page = opened(CLOUD, "voxels", **FROM_ABOVE)
    plain = seen(page)
    page.check("#normals")
    assert is_drawn(seen(page)).sum() > is_drawn(plain).sum() + 10
    page.select_option("#color", label="height")
    assert is_hue(plain, RED).any()
    assert not is_hue(seen(page), RED).any()
    assert page.inner_text(".key").split() == ["height", "0.00125", "0.03875"]


def test_markup_stays_text(opened):
    names = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "$script ${scene} $", "\\"]
    cloud = octvox.PointCloud(POINTS, features=dict.fromkeys(names, np.arange(4)))
    title = f"</title>{names[0]}$style<!--"
    page = opened(cloud, "points", color=names[0], title=title)
    assert is_drawn(seen(page)).any()
    assert page.title() == page.inner_text("h1") == title
    assert page.locator("option").all_text_contents() == [names[0], "height", *names[1:]]
    assert page.inner_text(".key b") == names[0]
    assert page.locator("img").count() == 0
    assert page.get_attribute("meta[http-equiv]", "content").startswith("default-src 'none';")


def test_thinning_is_told_and_an_empty_panel_does_no_harm(opened):
    tree = octvox.build_octree(np.indices((64, 64, 64)).reshape(3, -1).T, 6)
    page = opened([np.empty((0, 3)), tree], "points")
    assert is_drawn(seen(page)).any()
    assert "262,144 leaves as 32,768 cells" in page.inner_text("#notes")


def test_it_says_when_webgl_is_missing(opened):
    page = opened(CLOUD, before="HTMLCanvasElement.prototype.getContext = () => null")
    assert page.is_visible("#message")
    assert "needs WebGL" in page.inner_text("#message")
