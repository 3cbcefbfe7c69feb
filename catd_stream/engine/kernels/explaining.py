"""What lies behind a truth, and behind a source's weight."""

from catd_stream.engine.kernels.compiler import Claims, Floats, Ints, Items, Matrix, kernel
from catd_stream.engine.kernels.kinds import Verdict, verdict
from catd_stream.engine.kernels.labels.tallying import LIFTED, VOTE
from catd_stream.engine.kernels.numbers.attributes import exactness
from catd_stream.engine.kernels.numbers.fitting import IN_MEDIAN, KEPT
from catd_stream.engine.kernels.weights import (
    LARGEST_DEVIATION,
    PRIOR_LABEL_ERROR,
    SPREAD,
    blended,
    bound,
    face_value,
    mean_deviation,
    prior_deviation,
)
from catd_stream.engine.layout import COUNT, ERROR, NUMBERS
from catd_stream.engine.state import State


@kernel
def weigh_claims(s: State, items: Items, claims: Claims, votes: Floats) -> Verdict:
    """The verdict on one item's live claims, with each one's vote: 0 for an outlier."""
    item, work = items[0], s.work
    truth = verdict(s, item, claims)
    if not item.numeric:
        for place in range(len(votes)):
            votes[place] = blended(
                work[VOTE, place], work[LIFTED, place], face_value(s.run.unproven)
            )
        return truth
    attribute, in_median, in_mean = s.attributes[item.attribute], 0.0, 0.0
    exact = exactness(attribute)
    for place in range(len(votes)):
        votes[place] = work[IN_MEDIAN, place] if work[KEPT, place] else 0.0
        in_median += votes[place]
        in_mean += work[KEPT, place]
    for place in range(len(votes) if in_mean else 0):
        votes[place] = exact * votes[place] / in_median + (1 - exact) * work[KEPT, place] / in_mean
    return truth


@kernel
def weigh_accounts(s: State, accounts: Ints, out: Matrix) -> None:
    """For each account: its count, its squared error, the estimate of that which its weight
    rests on (with a prior, and robust for numbers), and the weight."""
    run = s.run
    prior = prior_deviation(s) if run.has_numbers else 0.0
    for place, account in enumerate(accounts):
        count = error = estimate = 0.0
        if run.has_numbers:
            count = max(s.sums[account, NUMBERS + COUNT] * run.fade, 0.0)
            error = max(s.sums[account, NUMBERS + ERROR] * run.fade, 0.0)
            deviation = SPREAD * mean_deviation(s, account, prior, run.fade) / LARGEST_DEVIATION
            estimate = (count if run.has_labels else max(count, 1.0)) * deviation**2
        if run.has_labels:
            labelled = max(s.sums[account, run.label_sums + COUNT] * run.fade, 0.0)
            wrong = max(s.sums[account, run.label_sums + ERROR] * run.fade, 0.0)
            estimate += wrong + (PRIOR_LABEL_ERROR if labelled or count < 1 else 0.0)
            count, error = count + labelled, error + wrong
        out[0, place], out[1, place], out[2, place] = count, error, estimate
        out[3, place] = bound(s, count) * max(count, 1.0) / estimate
