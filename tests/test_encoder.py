import shutil
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from adserver.errors import UserError
from adserver.matching.models import find_model
from adserver.matching.sentence_encoder import SentenceEncoder
from adserver.matching.settings import MAX_TOKENS
from taxonomy.vectors import unit

TEXT = "Trail running shoes"


def test_our_graph_agrees_with_the_published_one(matcher):
    encoder = matcher.encoders.sentence
    titles = [matcher.corpus.listing(row).listing.title for row in range(100)]
    published = onnxruntime.InferenceSession(encoder.files.graph)
    for text in ["", *titles[:20], " ".join(titles)]:
        ids = np.array([encoder.tokens(text, MAX_TOKENS)])
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        assert encoder.encode(text, MAX_TOKENS) @ unit(published.run(None, feed)[0][0].sum(axis=0)) > 0.98


def test_the_graph_is_kept_and_made_again_when_damaged(tmp_path):
    files = find_model(tmp_path)
    (tmp_path / "encoder-0-outdated.onnx").touch()
    expected = SentenceEncoder(files).encode(TEXT, 32)
    [cached] = tmp_path.iterdir()
    whole, made = cached.read_bytes(), cached.stat().st_mtime_ns
    assert np.array_equal(SentenceEncoder(files).encode(TEXT, 32), expected)
    assert cached.stat().st_mtime_ns == made
    cached.write_bytes(whole[: len(whole) // 2])
    assert np.array_equal(SentenceEncoder(files).encode(TEXT, 32), expected)
    assert cached.read_bytes() == whole


def test_it_encodes_alike_where_the_graph_cannot_be_kept(tmp_path, matcher):
    found = SentenceEncoder(find_model(tmp_path / "missing")).encode(TEXT, 32)
    assert np.array_equal(found, matcher.encoders.sentence.encode(TEXT, 32))


def test_a_file_that_is_not_the_model_is_a_clear_error(tmp_path):
    files = find_model(tmp_path)
    other = shutil.copy(files.tokenizer, tmp_path / "model.onnx")
    with pytest.raises(UserError, match="damaged, or is not Xenova"):
        SentenceEncoder(replace(files, graph=other))
