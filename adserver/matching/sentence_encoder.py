"""The transformer on the CPU, in int8 on ONNX Runtime."""

import onnxruntime
from tokenizers import Tokenizer

from adserver.errors import UserError
from adserver.matching.models import MODEL_NAME, ModelFiles
from adserver.matching.transformer.graph import onnx_model
from adserver.matching.transformer.weights import read_weights
from taxonomy.vectors import Floats, unit

_CHARACTERS_A_TOKEN = 12  # generous: it only spares the tokenizer text that would be cut anyway


class SentenceEncoder:
    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        try:
            self._table, self._positions, weights = read_weights(files.graph)
            tokenizer = Tokenizer.from_file(str(files.tokenizer))
        except Exception as error:  # neither library has a common base for its errors
            folder = files.tokenizer.parent
            raise UserError(f"The model in {folder} is damaged, or is not {MODEL_NAME}: {error}") from None
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self.dimensions: int = self._positions.shape[1]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # cores are better spent on more texts than on one
        # It would fuse each sum with its norm, into an operator that takes ten times as long.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(onnx_model(weights), options, ["CPUExecutionProvider"])

    def tokens(self, text: str, max_tokens: int) -> list[int]:
        tokens: list[int] = self._tokenizer.encode(text[: max_tokens * _CHARACTERS_A_TOKEN]).ids
        return tokens[:-1][: max_tokens - 1] + tokens[-1:]

    def encode(self, text: str, max_tokens: int) -> Floats:
        """One text a run: the int8 scales are set for each run, so neighbours would change its vector."""
        tokens = self.tokens(text, max_tokens)
        feed = {"tokens": self._table[tokens][None], "positions": self._positions[None, : len(tokens)]}
        return unit(self._session.run(None, feed)[0][0].sum(axis=0))
