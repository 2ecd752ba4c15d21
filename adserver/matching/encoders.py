"""The two encoders together. A text's vector is their vectors side by side."""

import numpy as np

from adserver.errors import UserError
from adserver.matching.fitted import PROBE_TEXT, fitted
from adserver.matching.models import MODEL_NAME, ModelFiles
from adserver.matching.sentence_encoder import SentenceEncoder
from adserver.matching.static_encoder import StaticEncoder
from taxonomy.vectors import Floats


class Encoders:
    def __init__(self, files: ModelFiles) -> None:
        self.digest = files.digest
        self.static = StaticEncoder()
        self.sentence = SentenceEncoder(files)
        self.encode_page = self.sentence.encode  # a server may hand this to its GPU

    def probe(self) -> Floats:
        return self.sentence.encode(PROBE_TEXT, 32)

    def check(self) -> None:
        """Another model would give noise with the fitted weights."""
        probe = self.probe()
        if probe.shape != fitted("probe").shape or probe @ fitted("probe") < 0.95:
            raise UserError(f"The model in use is not {MODEL_NAME}; check ADSERVER_MODEL_DIR")


def join(sentence: Floats, static: Floats) -> Floats:
    """Unit vectors in, a unit vector out."""
    return np.concatenate([sentence, static], axis=-1) * np.float32(0.5**0.5)
