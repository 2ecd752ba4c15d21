"""Opens our graph on ONNX Runtime. It is kept on disk, since making it takes a second and 50 MB."""

from contextlib import suppress
from pathlib import Path

import onnxruntime

from adserver.files import replace_file
from adserver.matching.models import ModelFiles

_VERSION = 1  # raise it when the same weights would give another graph


def open_session(files: ModelFiles) -> onnxruntime.InferenceSession:
    cached = files.cache_folder / f"encoder-{_VERSION}-{files.digest}.onnx"
    with suppress(Exception):  # it is missing or damaged; ONNX Runtime's errors have no common base
        return _session(cached)
    from adserver.matching.transformer.graph import onnx_model
    from adserver.matching.transformer.weights import read_weights

    model = onnx_model(read_weights(files.graph))
    try:
        for outdated in set(files.cache_folder.glob("encoder-*.onnx")) - {cached}:
            outdated.unlink(missing_ok=True)
        replace_file(cached, model)
    except OSError:  # a full disk must not keep a server from starting
        return _session(model)
    return _session(cached)


def _session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # cores are better spent on more texts than on one
    # It would fuse each sum with its norm, into an operator that takes ten times as long.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
