"""The GPU's share of embedding many texts, as an import does. It needs no owner, since it holds no index."""

import logging
from collections.abc import Sequence

from adserver.errors import UserError
from adserver.matching.gpu.batch_encoder import BatchEncoder
from adserver.matching.gpu.extra import installed_arrays
from adserver.matching.sentence_encoder import SentenceEncoder
from taxonomy.vectors import Floats

_WORTH_STARTING = 256  # texts; the CPU is done with fewer before CUDA is ready

logger = logging.getLogger(__name__)


class BulkEncoder:
    def __init__(self, cpu: SentenceEncoder, arrays: str | None = None) -> None:
        self._cpu = cpu
        self._arrays = installed_arrays() if arrays is None else arrays
        self._encoder: BatchEncoder | None = None

    def __call__(self, texts: Sequence[str], max_tokens: int) -> Floats | None:
        """None leaves them to the CPU."""
        if not self._arrays or (not self._encoder and len(texts) < _WORTH_STARTING):
            return None
        try:
            self._encoder = self._encoder or BatchEncoder(self._arrays, self._cpu)
            return self._encoder.encode([self._cpu.tokens(text, max_tokens) for text in texts])
        except UserError as error:
            logger.warning("The GPU's encoder failed: %s; embedding on the CPU", error)
            self._arrays, self._encoder = "", None
            return None
