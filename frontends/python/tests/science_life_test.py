"""Programs from the life and social sciences, written as scientists write them, not to suit the compiler."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy import ndimage, special, stats

from docc_testing import agree, with_any_host_call

# Epidemiology: an age-structured SEIR model with a lockdown.


def seir(y, contacts, beta, sigma, gamma):
    s, e, i, _ = y
    infections = beta * s * (contacts @ (i / y.sum(axis=0)))
    return np.array([-infections, infections - sigma * e, sigma * e - gamma * i, gamma * i])


def rk4(f, y, dt):
    k1 = f(y)
    k2 = f(y + dt / 2 * k1)
    k3 = f(y + dt / 2 * k2)
    k4 = f(y + dt * k3)
    return y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def outbreak(population, contacts, params, days=40):
    y = np.zeros((4, population.size))
    y[0], y[2] = population - 10, 10
    rates = {name: params[name] for name in ("beta", "sigma", "gamma")}
    history, lockdown = [y], None
    for day in range(days):
        if lockdown is None and y[2].sum() > params.get("trigger", 200):
            lockdown = day
            rates["beta"] *= 0.4
        y = rk4(lambda state: seir(state, contacts, **rates), y, 1.0)
        history.append(y)
    history = np.array(history)
    return history, history[:, 2].sum(axis=1).argmax(), lockdown


def outbreak_arguments(rng):
    return np.array([2e4, 5e4, 3e4]), rng.uniform(1, 4, (3, 3)), {"beta": 0.08, "sigma": 0.3, "gamma": 0.2}


# Finance: an American put by least-squares Monte Carlo.


def black_scholes_put(spot, strike, rate, vol, maturity):
    d1 = (math.log(spot / strike) + (rate + vol**2 / 2) * maturity) / (vol * math.sqrt(maturity))
    d2 = d1 - vol * math.sqrt(maturity)
    return strike * math.exp(-rate * maturity) * stats.norm.cdf(-d2) - spot * stats.norm.cdf(-d1)


def american_put(spot, strike, seed, rate=0.05, vol=0.25, maturity=1.0, steps=10, paths=200):
    rng = np.random.default_rng(seed)
    dt = maturity / steps
    z = rng.standard_normal((steps, paths // 2))
    z = np.concatenate((z, -z), axis=1)
    prices = spot * np.exp(np.cumsum((rate - 0.5 * vol**2) * dt + vol * np.sqrt(dt) * z, axis=0))
    payoff = (strike - prices).clip(min=0)
    value = payoff[-1].copy()
    for t in reversed(range(steps - 1)):
        value *= np.exp(-rate * dt)
        itm = payoff[t] > 0
        if itm.sum() > 3:
            fit = np.polyfit(prices[t, itm] / strike, value[itm], deg=2)
            exercise = itm & (payoff[t] > np.polyval(fit, prices[t] / strike))
            value[exercise] = payoff[t, exercise]
    price = value.mean() * np.exp(-rate * dt)
    premium = price - black_scholes_put(spot, strike, rate, vol, maturity)
    return price, value.std(ddof=1) / paths**0.5, premium


def put_arguments(rng):
    return rng.uniform(95, 100), 100.0, 7


# Genomics: align reads to a reference and count their substitutions.

BASES = "ACGT"
CODE = {base: k for k, base in enumerate(BASES)}


def encode(sequence):
    return np.array([CODE[base] for base in sequence.upper()], dtype=np.int8)


def smith_waterman(a, b, match=2, mismatch=-1, gap=-2):
    score = np.zeros((len(a) + 1, len(b) + 1), dtype=int)
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            diagonal = score[i - 1, j - 1] + (match if a[i - 1] == b[j - 1] else mismatch)
            score[i, j] = max(0, diagonal, score[i - 1, j] + gap, score[i, j - 1] + gap)
    i, j = np.unravel_index(score.argmax(), score.shape)
    return score[i, j], j - i


def call_variants(reference, reads, min_score=12):
    ref = encode(reference)
    pileup = np.zeros((len(ref), 4), dtype=int)
    for read in reads:
        codes = encode(read)
        score, start = smith_waterman(codes, ref)
        if score >= min_score and 0 <= start <= len(ref) - len(codes):
            pileup[start + np.arange(len(codes)), codes] += 1
    consensus = np.where(pileup.any(axis=1), pileup.argmax(axis=1), ref)
    changes = Counter(f"{BASES[ref[k]]}>{BASES[consensus[k]]}" for k in np.flatnonzero(consensus != ref))
    return "".join(BASES[code] for code in consensus), dict(changes), np.isin(ref, [1, 2]).mean()


def variant_arguments(rng):
    reference = "".join(rng.choice(list(BASES), 40))
    sample = reference[:20] + BASES[CODE[reference[20]] - 1] + reference[21:]
    return reference, [sample[k : k + 14] for k in range(0, 26, 5)]


# Neuroscience: a network of leaky integrate-and-fire neurons.

V_REST, V_RESET, V_THRESHOLD = -65.0, -70.0, -50.0


def isi_cv(times):
    if times.size < 3:
        return np.nan
    intervals = np.diff(times)
    return intervals.std() / intervals.mean()


def simulate_network(weights, drive, rng, duration=100.0, dt=0.5, tau=10.0):
    n = weights.shape[0]
    np.fill_diagonal(weights, 0)
    v = rng.uniform(V_RESET, V_THRESHOLD, size=n)
    last_spike = -np.inf * np.ones(n)
    spike_times, spike_ids = [], []
    for t in np.arange(0, duration, dt):
        active = t - last_spike > 2.0
        v[active] += dt / tau * (V_REST - v[active] + drive[active]) + rng.normal(0, 0.3, active.sum())
        (fired,) = np.nonzero(v >= V_THRESHOLD)
        if fired.size:
            v += weights[:, fired].sum(axis=1)
            v[fired] = V_RESET
            last_spike[fired] = t
            spike_times.extend([t] * len(fired))
            spike_ids.extend(fired)
    times, ids = np.array(spike_times), np.array(spike_ids)
    psth, _ = np.histogram(times, bins=10, range=(0, duration))
    cv = [isi_cv(times[ids == k]) for k in range(n)]
    return np.bincount(ids, minlength=n) * 1000 / duration, psth, np.nanmean(cv)


def network_arguments(rng):
    return rng.normal(0, 0.5, (12, 12)), rng.uniform(16, 26, 12), rng


# Ecology: diversity, and a permutation test of community composition.


def shannon(counts):
    p = counts[counts > 0] / counts.sum()
    return -(p * np.log(p)).sum()


def pseudo_f(distance, groups):
    n, levels = len(groups), np.unique(groups)
    total = np.sum(np.triu(distance) ** 2) / n
    within = 0
    for level in levels:
        members = groups == level
        within += (distance[members][:, members] ** 2).sum() / (2 * np.count_nonzero(members))
    return (total - within) / (len(levels) - 1) / (within / (n - len(levels)))


def permanova(abundance, habitat, permutations=30, seed=1):
    abundance = abundance[:, (abundance > 0).sum(axis=0) >= 2]
    diversity = np.apply_along_axis(shannon, 1, abundance)
    x = np.sqrt(abundance / abundance.sum(axis=1, keepdims=True))
    with np.errstate(invalid="ignore"):
        bray_curtis = np.nan_to_num(np.abs(x[:, None] - x).sum(-1) / (x[:, None] + x).sum(-1))
    observed = pseudo_f(bray_curtis, habitat)
    rng = np.random.default_rng(seed)
    null = np.array([pseudo_f(bray_curtis, rng.permutation(habitat)) for _ in range(permutations)])
    means = {int(level): diversity[habitat == level].mean() for level in np.unique(habitat)}
    return means, observed, (1 + np.sum(null >= observed)) / (1 + permutations)


def community_arguments(rng):
    return rng.poisson(rng.gamma(1, 3, 9), (12, 9)), np.repeat([0, 1, 2], 4)


# Medical imaging: segment the largest lesion of a CT slice.


def otsu(image, bins=32):
    counts, edges = np.histogram(image.ravel(), bins)
    centers = 0.5 * (edges[1:] + edges[:-1])
    low, high = np.cumsum(counts), np.cumsum(counts[::-1])[::-1]
    mean_low = np.cumsum(counts * centers) / low
    mean_high = (np.cumsum((counts * centers)[::-1]) / high[::-1])[::-1]
    return centers[np.argmax(low[:-1] * high[1:] * (mean_low[:-1] - mean_high[1:]) ** 2)]


def segment_lesion(raw, header, window=(-100, 300)):
    hu = np.clip(raw * header["slope"] + header["intercept"], *window)
    smooth = ndimage.gaussian_filter(hu, sigma=1.0)
    labels, count = ndimage.label(ndimage.binary_fill_holes(smooth > otsu(smooth)))
    if not count:
        return None
    lesion = labels == 1 + np.bincount(labels.flat)[1:].argmax()
    points = np.argwhere(lesion)
    (y0, x0), (y1, x1) = points.min(0), points.max(0) + 1
    gy, gx = np.gradient(smooth, *header["spacing"])
    rim = lesion ^ ndimage.binary_erosion(lesion)
    area = lesion.sum() * np.prod(header["spacing"])
    return lesion[y0:y1, x0:x1].astype(np.uint8), round(area, 2), np.hypot(gx, gy)[rim].mean()


def lesion_arguments(rng):
    y, x = np.ogrid[:24, :24]
    raw = rng.normal(1050, 15, (24, 24)) + 150 * ((y - 10) ** 2 + (x - 13) ** 2 < 25)
    return raw.astype(np.uint16), {"slope": 1.0, "intercept": -1024.0, "spacing": (0.7, 0.8)}


# Statistics: a Gaussian mixture by expectation maximization.


def log_density(x, mean, cov):
    chol = np.linalg.cholesky(cov)
    z = np.linalg.solve(chol, (x - mean).T)
    return -0.5 * (np.sum(z**2, axis=0) + len(mean) * np.log(2 * np.pi)) - np.log(np.diag(chol)).sum()


def fit_mixture(x, k=2, tol=1e-6, max_iter=50, verbose=False):
    n, d = x.shape  # noqa: RUF059
    means = np.array([part.mean(axis=0) for part in np.array_split(x[x[:, 0].argsort()], k)])
    covs = [np.cov(x, rowvar=False) for _ in range(k)]
    weights = np.full(k, 1 / k)
    trace = []
    while len(trace) < max_iter:
        joint = np.log(weights) + np.array([log_density(x, means[c], covs[c]) for c in range(k)]).T
        evidence = special.logsumexp(joint, axis=1, keepdims=True)
        trace.append(float(evidence.sum()))
        if verbose:
            print(f"iteration {len(trace)}: {trace[-1]:.4f}")
        if len(trace) > 1 and abs(trace[-1] - trace[-2]) < tol:
            break
        resp = np.exp(joint - evidence)
        weights = resp.mean(axis=0)
        for c in range(k):
            means[c] = np.average(x, axis=0, weights=resp[:, c])
            centered = x - means[c]
            covs[c] = (resp[:, c] * centered.T) @ centered / resp[:, c].sum() + 1e-6 * np.eye(d)
    return weights, means, covs, trace


def mixture_arguments(rng):
    return (np.vstack([rng.normal(-2, 1, (30, 2)), rng.normal(3, 0.7, (20, 2))]),)


PROGRAMS = {
    "epidemiology": (outbreak, outbreak_arguments),
    "finance": (american_put, put_arguments),
    "genomics": (call_variants, variant_arguments),
    "neuroscience": (simulate_network, network_arguments),
    "ecology": (permanova, community_arguments),
    "medical_imaging": (segment_lesion, lesion_arguments),
    "statistics": (fit_mixture, mixture_arguments),
}


@pytest.mark.parametrize("field", PROGRAMS)
def test_program_agrees_with_numpy(field):
    entry, make_arguments = PROGRAMS[field]
    with with_any_host_call():
        agree(entry, *make_arguments(np.random.default_rng(0)))
    agree(entry, *make_arguments(np.random.default_rng(0)), may_run_in_python=True)
