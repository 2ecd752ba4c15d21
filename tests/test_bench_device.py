import faiss
import numpy as np
import pytest

from adserver.bench.blending import blend
from adserver.bench.device_trial import DeviceTrial
from adserver.errors import UserError
from adserver.matching.quantised import QuantisedRows
from summarizer import Page
from tests import devices

PAGES = [Page(url="https://a.example/", title=title) for title in ("Brewing espresso", "Training a puppy")]


def test_a_blend_is_nearest_to_its_main_source_and_skips_rows_with_no_vector():
    real = QuantisedRows.of(np.diag([1.0, 1, 0, 1, 1]))
    blended, main_rows = blend(real, 20_000)
    second, first = np.sort(blended[:])[:, -2:].T
    assert np.array_equal(blended[:].argmax(axis=1), main_rows) and set(main_rows) == {0, 1, 3, 4}
    assert np.allclose(np.linalg.norm(blended[:], axis=1), 1, atol=0.01)
    weights = (second / first)[second > 0]
    assert (weights.min(), weights.max()) == pytest.approx((0.2, 0.5), abs=0.01)
    assert np.array_equal(blend(real, 20_000)[0].codes, blended.codes)


def test_nothing_to_blend_is_a_clear_error():
    with pytest.raises(UserError, match="no English listing"):
        blend(QuantisedRows.of(np.zeros((3, 4))), 10)


def test_a_device_is_checked_and_measured(matcher):
    trial = DeviceTrial(matcher, PAGES, devices.encoding(), required=True, seconds=0.01)
    index, encoder = trial.index(2000), trial.encoder()
    assert (index.device, index.listings, index.recall_at_10, index.batch) == ("owned cpu", 2000, 1, 512)
    assert (encoder.device, encoder.batch) == ("owned cpu", 256) and 0.95 < encoder.lowest_cosine < 1


def test_a_full_device_gives_way_to_the_cpu_unless_it_is_required(matcher):
    index = DeviceTrial(matcher, PAGES, devices.full(), required=False, seconds=0.01).index(200)
    assert index.device == "cpu" and "out of memory" in index.note
    with pytest.raises(UserError, match="failed at 200 listings: it is out of memory"):
        DeviceTrial(matcher, PAGES, devices.full(), required=True, seconds=0.01).index(200)


def test_the_command_on_the_cpu(cli):
    options = ["bench-device", "--device", "cpu", "--seconds", "0.01", "--size", "5"]
    result = cli(*options, "--size", "1000", "--json")
    assert [(one["listings"], one["device"]) for one in result["indexes"]] == [(5, "cpu"), (1000, "cpu")]
    assert result["indexes"][1]["recall_at_10"] > 0.95 and result["encoder"]["device"] == "cpu"
    assert "searches a second" in cli(*options)


@pytest.mark.skipif(faiss.get_num_gpus() > 0, reason="needs a machine without a GPU")
def test_the_command_refuses_to_measure_a_missing_gpu(cli):
    assert "Use --device auto" in cli("bench-device", "--device", "gpu", status=1)
