"""One batch step of the estimator in docs/estimator.md, sharing no code with the engine.

Each function takes a frame of claims with their scores, and gives new scores and the truths.
"""

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import chi2


def bound(count):
    return chi2.ppf(0.025, count) / count


def label_step(claims):
    """Columns: entity, source, value, error, guessed, inverse. At most 16 labels."""
    c = claims.assign(one=1, inverse2=claims["inverse"] ** 2)
    own = c.groupby("source")[["one", "error", "guessed", "inverse", "inverse2"]].transform("sum")
    uses, n = c["value"].value_counts(), own["one"]
    labels = max(2, len(c) ** 2 / (uses**2).sum())
    same_label = c.groupby(["source", "value"])["guessed"].transform("sum")
    habit = (same_label - c["guessed"] + 1.8 / labels) / (own["guessed"] - c["guessed"] + 1.8)
    guesses = np.minimum(own["guessed"], 16 * own["error"]) + 1.8
    odds = (n + 6 - guesses) / guesses
    usual = (c["inverse2"].sum() + 0.5) / (c["inverse"].sum() + 1)
    independence = 1.5 * (own["inverse2"] + 3 * usual) / ((own["inverse"] + 3) * usual)
    vote = np.minimum(independence, 1) * np.log1p(bound(n + 10) * odds / ((habit + 1 / labels) / 2))
    face = np.minimum(1, 6 / (1 - bound(n)).groupby(c["entity"]).transform("sum"))
    vote *= face + (1 - face) * bound(n) * bound(n) * n / (own["error"] + 1)
    share = (uses + 10) / (len(c) + 10 * max(2, len(uses)))

    scores, truths = claims.copy(), {}
    for entity, item in c.assign(vote=vote, knew=odds / (odds + habit)).groupby("entity"):
        tally = item.groupby("value")["vote"].sum()
        score = tally + np.log(np.maximum(labels * share[tally.index], 0.25))
        truths[entity] = score.round(7).idxmax()
        rest = labels * max(0, 1 - share[tally.index].sum())
        for row, claim in item.iterrows():
            mine = score[claim["value"]]
            chance = np.exp(mine) / (rest + np.exp(score).sum())
            excess = (claim["vote"] - tally.sum() / 4) / 0.75
            if face[row] < 1 and excess > 0:
                rival = max([np.log(rest + 1e-300), *score.drop(claim["value"])])
                chance = min(chance, expit(mine - excess - rival))
            company = (item["value"] == claim["value"]).sum()
            new = (1 - chance) ** 2, 1 - chance * claim["knew"], 1 / company
            scores.loc[row, ["error", "guessed", "inverse"]] = (
                new if len(item) > 1 else (0.15, 0.3, 0)
            )
    return scores, truths


def medians(values, weights):
    order = np.argsort(values)
    values, mass = np.asarray(values)[order], np.cumsum(np.asarray(weights)[order])
    mass /= mass[-1]
    return values[np.argmax(mass >= 0.5 - 1e-9)], values[np.argmax(mass > 0.5 + 1e-9)]


def number_step(claims, exact):
    """Columns: entity, source, value, error. Every item has two different values or more.

    `exact` is from 0 to 1: how far the stream's ties have shown its numbers to be facts.
    """
    own = claims.assign(one=1).groupby("source")[["one", "error"]].transform("sum")
    prior = max(1, claims["error"].sum() / (len(claims) + 1))
    face = np.minimum(1, 6 / (1 - bound(own["one"])).groupby(claims["entity"]).transform("sum"))
    trust = bound(own["one"]) + exact * (2 * face - 1).clip(lower=0) * (
        bound(own["one"] + 10) - bound(own["one"])
    )
    c = claims.assign(trust=trust, deviation=(own["error"] + prior) / (own["one"] + 1))
    fits = {}
    for entity, item in c.groupby("entity"):
        centre = np.mean(medians(item["value"].to_numpy(), item["trust"].to_numpy()))
        gap = (item["value"] - centre).abs()
        gaps, weights = list(gap[gap > 0]), list(item["trust"][gap > 0])
        noise = 3 / len(gaps)
        if (gap == 0).any():
            gaps, weights = [*gaps, min(gaps)], [*weights, item["trust"][gap == 0].mean()]
        fits[entity] = centre, np.log(medians(gaps, weights)[0]), noise
    fits = pd.DataFrame(fits.values(), fits.keys(), ["centre", "log", "noise"])
    variety = max(fits["log"].var(ddof=0) - fits["noise"].mean(), 0) + 1 / len(fits)
    usual = fits["log"].mean()
    scale = np.exp(usual + variety / (variety + fits["noise"]) * (fits["log"] - usual))
    offset = (c["value"] - c["entity"].map(fits["centre"])) / c["entity"].map(scale)
    weight = c["trust"] / c["deviation"] ** 1.5 * np.clip(2 - offset.abs() / 4, 0, 1)
    others = weight.groupby(c["entity"]).transform("sum") - weight
    pull = (weight * offset).groupby(c["entity"]).transform("sum") - weight * offset
    mean = np.where(others > 1e-9 * (others + weight), pull / others, 0)
    return claims.assign(error=np.minimum((offset - mean).abs(), 3))
