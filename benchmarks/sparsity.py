"""What zeroing more of the click model's weights costs in clicks: python -m benchmarks.sparsity [SHARE...]"""

import argparse

import numpy as np
from msgspec.structs import replace

from adserver.delivery.catalog import TRIAL_CATALOG
from adserver.evaluation.dataset import read_dataset
from adserver.evaluation.workbench import Workbench
from adserver.home import Home
from adserver.insights.clicks.features import FIRST_POSITION, POSITIONS, Numbers
from adserver.insights.clicks.learner import Learner
from adserver.insights.clicks.model import Weights
from adserver.insights.clicks.simulation import Simulation, overall
from adserver.insights.clicks.sparse import Sparse
from adserver.installation import Installation
from adserver.matching.settings import DEFAULT_SETTINGS
from benchmarks.reference import HOME, RELEVANCE
from summarizer import summarize

_SEEDS, _PAGE_VIEWS = range(5), 1_000_000


class TruncatingLearner(Learner):
    """Serves only its best-attested weights. At one sparsity, this keeps far more clicks than a higher L1."""

    def __init__(self, zero_share: float) -> None:
        super().__init__()
        self._zero_share = zero_share

    def weights(self) -> Weights | None:
        whole = super().weights()
        if whole and self.record.standing == "in_use":
            return replace(whole, weights=Sparse.of(self._truncated()))
        return whole

    def weight_counts(self) -> tuple[int, int]:
        return len(self.full.seen_slots()), int(np.count_nonzero(self._truncated()))

    def _truncated(self) -> Numbers:
        seen, weights = self.full.seen_slots(), self.full.all_weights()
        evidence = abs(weights[seen]) * np.sqrt(self.full.n[seen])
        evidence[seen < FIRST_POSITION + POSITIONS] = np.inf
        weights[seen[np.argsort(evidence)[: int(np.ceil(len(seen) * self._zero_share))]]] = 0
        return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shares", type=float, nargs="*", default=[0, 0.6, 0.7, 0.8, 0.9, 0.95])
    shares = parser.parse_args().shares
    with Installation(Home(HOME)) as installation:
        workbench = Workbench(read_dataset(RELEVANCE), installation, DEFAULT_SETTINGS)
        qrels = workbench.dataset.qrels
        pages = [(summarize(page), qrels[key]) for key, page in workbench.pages.items() if key in qrels]
        simulation = Simulation(pages, workbench.matcher, TRIAL_CATALOG)
    for share in shares:
        runs = [simulation.run(seed, _PAGE_VIEWS, TruncatingLearner(share))[0] for seed in _SEEDS]
        total, weights = overall(runs), sum(run.nonzero_weights for run in runs) / len(runs)
        print(
            f"{total['zero_share_of_seen']:.1%} of seen features zero, {weights:,.0f} weights left: "
            f"clicks {total['gain']:+.1%}, predicted/actual {total['predicted_over_actual']:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
