"""The space in which a page lies near the ads that its reader would want."""

import numpy as np
from sklearn.linear_model import Ridge

from taxonomy.vectors import Floats, affine, unit

_DIMENSIONS = 512
_SOFTNESS = 4  # directions with less than this many times the mean variance are hardly rescaled
_RIDGE = 5
_AFFINITY = 0.45


def fit_space(
    real_pages: Floats, real_listings: Floats, pages: Floats, ads: tuple[Floats, Floats, Floats]
) -> tuple[Floats, Floats]:
    """Affine maps for pages and for listings.

    Each side loses its mean, which is what vague texts consist of. Directions in which listings vary most
    are damped. A page then moves towards the ads of like example pages, and away from their traps.
    """
    variances, directions = np.linalg.eigh(np.cov(real_listings.T))
    whitening = (directions / np.sqrt(variances / variances.mean() + _SOFTNESS))[:, -_DIMENSIONS:]
    # The index codes four dimensions at a time, so each four get an even share of the variance.
    quarters = np.arange(_DIMENSIONS).reshape(4, -1)
    whitening = whitening[:, np.column_stack([*quarters[::2], *quarters[1::2, ::-1]]).ravel()]

    def centring(sample: Floats) -> Floats:
        return np.vstack([whitening, -sample.mean(axis=0) @ whitening]).astype(np.float32)

    first, second, trap = (unit(affine(one, centring(np.vstack(ads)))) for one in ads)
    ridge = Ridge(_RIDGE, fit_intercept=False).fit(
        unit(affine(pages, centring(pages))), first + second - trap
    )
    towards_ads = np.eye(_DIMENSIONS) + _AFFINITY * ridge.coef_.T
    return centring(real_pages) @ towards_ads.astype(np.float32), centring(real_listings)


def fit_light_meaning(statics: Floats, meanings: Floats) -> Floats:
    ridge = Ridge(1).fit(statics, meanings)
    return np.vstack([ridge.coef_.T, ridge.intercept_]).astype(np.float32)
