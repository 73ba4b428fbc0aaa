"""Programs from the physical sciences, written as scientists write them and not to suit the compiler."""

import numpy as np
import pytest
from scipy import linalg, signal

from docc_testing import agree, with_any_host_call

# Astronomy: fit the period of a planet to radial velocities.

TWO_PI = 2 * np.pi


def solve_kepler(mean_anomaly, ecc, tol=1e-12, max_iter=50):
    anomaly = mean_anomaly.copy()
    for _ in range(max_iter):
        step = (anomaly - ecc * np.sin(anomaly) - mean_anomaly) / (1 - ecc * np.cos(anomaly))
        anomaly -= step
        if np.all(np.abs(step) < tol):
            break
    else:
        raise RuntimeError(f"Kepler's equation did not converge for e={ecc:.3f}")
    return anomaly


def fit_orbit(t, rv, err, periods, ecc=0.2):
    best = {"chi2": np.inf, "period": None, "amplitude": None}
    for period in periods:
        anomaly = solve_kepler(np.mod(TWO_PI * t / period, TWO_PI), ecc)
        nu = 2 * np.arctan2(np.sqrt(1 + ecc) * np.sin(anomaly / 2), np.sqrt(1 - ecc) * np.cos(anomaly / 2))
        design = np.column_stack([np.cos(nu) + ecc, np.sin(nu), np.ones_like(t)])
        coef, *_ = np.linalg.lstsq(design / err[:, None], rv / err, rcond=None)
        chi2 = np.sum(((rv - design @ coef) / err) ** 2)
        if chi2 < best["chi2"]:
            best.update(chi2=chi2, period=period, amplitude=np.hypot(*coef[:2]))
    return best


def orbit_arguments(rng):
    t = np.sort(rng.uniform(0, 60, 40))
    rv = 12 * np.sin(TWO_PI * t / 11) + rng.normal(size=40)
    return t, rv, rng.uniform(0.8, 1.2, 40), np.linspace(8, 14, 13)


# Molecular dynamics: a Lennard-Jones crystal under velocity Verlet.

CUTOFF = 2.5


def lj_forces(pos, box, epsilon=1.0, sigma=1.0):
    i, j = np.triu_indices(len(pos), k=1)
    rij = pos[i] - pos[j]
    rij -= box * np.round(rij / box)
    r2 = np.einsum("ij,ij->i", rij, rij)
    near = r2 < CUTOFF**2
    i, j, rij, r2 = i[near], j[near], rij[near], r2[near]
    sr6 = (sigma**2 / r2) ** 3
    fij = (24 * epsilon * (2 * sr6**2 - sr6) / r2)[:, np.newaxis] * rij
    forces = np.zeros_like(pos)
    np.add.at(forces, i, fij)
    np.add.at(forces, j, -fij)
    return forces, 4 * epsilon * np.sum(sr6**2 - sr6)


def run_md(pos, vel, box, steps=20, dt=0.002, stride=5):
    vel -= vel.mean(axis=0)
    forces, potential = lj_forces(pos, box)
    frames, energies = [], []
    for step in range(steps):
        vel += 0.5 * dt * forces
        pos += dt * vel
        pos %= box
        forces, potential = lj_forces(pos, box)
        vel += 0.5 * dt * forces
        if step % stride == 0:
            frames.append(pos.copy())
            energies.append((0.5 * (vel**2).sum(), potential))
    return np.array(frames), np.array(energies)


def md_arguments(rng):
    lattice = 1.2 * np.indices((3, 3, 3)).reshape(3, -1).T + 0.6
    return lattice + rng.normal(0, 0.02, (27, 3)), rng.normal(0, 0.3, (27, 3)), 3.6


# Seismology: pick arrivals with an STA/LTA trigger.


def sta_lta(trace, nsta, nlta):
    energy = np.cumsum(np.r_[0.0, trace**2])
    sta = (energy[nlta:] - energy[nlta - nsta : -nsta]) / nsta
    lta = (energy[nlta:] - energy[:-nlta]) / nlta
    return np.pad(sta / np.maximum(lta, np.finfo(float).tiny), (nlta - 1, 0))


def pick_arrivals(stream, fs, band=(2.0, 15.0), threshold=3.5):
    b, a = signal.butter(2, [f / (fs / 2) for f in band], btype="band")
    picks = []
    for station, raw in enumerate(stream):
        trace = signal.filtfilt(b, a, signal.detrend(raw))
        ratio = sta_lta(trace, int(0.2 * fs), int(2 * fs))
        above = np.where(ratio > threshold)[0]
        if len(above) == 0:
            continue
        onset = above[0]
        peak = np.abs(trace[onset : onset + int(fs)]).max()
        picks.append({"station": station, "time": onset / fs, "magnitude": np.log10(peak) + 2.1})
    picks.sort(key=lambda pick: pick["time"])
    return picks, np.median([pick["magnitude"] for pick in picks])


def arrival_arguments(rng):
    stream = rng.normal(size=(4, 400))
    for k, onset in enumerate([260, 180, 220]):
        stream[k, onset : onset + 50] += 15 * np.sin(0.8 * np.arange(50))
    return stream, 50.0


# Climate: anomalies, their trend and the leading EOF of a field with gaps.


def area_mean(field, lat):
    weights = np.cos(np.deg2rad(lat))
    return np.average(np.nanmean(field, axis=-1), axis=-1, weights=weights)


def analyse_sst(sst, lat, missing=-999.0, modes=2):
    nt, nlat, nlon = sst.shape
    assert nt % 12 == 0, "need whole years"
    sst = np.where(sst == missing, np.nan, sst)
    climatology = np.stack([sst[month::12].mean(axis=0) for month in range(12)])
    anomaly = sst - np.tile(climatology, (nt // 12, 1, 1))
    series = area_mean(anomaly, lat)
    slope, _ = np.polyfit(np.arange(nt) / 12, series, 1)
    smooth = np.convolve(series, np.ones(5) / 5, mode="valid")
    flat = anomaly.reshape(nt, -1)
    ocean = ~np.isnan(flat).any(axis=0)
    _, s, vt = np.linalg.svd(flat[:, ocean], full_matrices=False)
    eof = np.full(nlat * nlon, np.nan)
    eof[ocean] = vt[0] * np.sign(vt[0].sum())
    return {
        "trend": 10 * slope,
        "smooth": smooth,
        "eof": eof.reshape(nlat, nlon),
        "explained": s[:modes] ** 2 / np.sum(s**2),
    }


def sst_arguments(rng):
    sst = 15 + rng.normal(size=(36, 5, 6)) + 0.1 * np.arange(36)[:, None, None]
    sst[:, 1:3, 2] = -999.0
    return sst, np.linspace(-60, 60, 5)


# Quantum physics: a quench in the transverse-field Ising chain.

SX = np.array([[0, 1], [1, 0]], dtype=complex)
SZ = np.array([[1, 0], [0, -1]], dtype=complex)


def site_operator(op, site, n):
    out = np.eye(1)
    for k in range(n):
        out = np.kron(out, op if k == site else np.eye(2))
    return out


def ising(n, field, coupling=1.0):
    bonds = sum(site_operator(SZ, k, n) @ site_operator(SZ, k + 1, n) for k in range(n - 1))
    return -coupling * bonds - field * sum(site_operator(SX, k, n) for k in range(n))


def quench(n, before, after, dt=0.1, steps=8):
    energies, states = np.linalg.eigh(ising(n, before))
    psi = states[:, 0]
    propagator = linalg.expm(-1j * dt * ising(n, after))
    mx, entropy = [], []
    for _ in range(steps):
        psi = propagator @ psi
        mx.append(np.vdot(psi, site_operator(SX, 0, n) @ psi).real)
        half = psi.reshape(2 ** (n // 2), -1)
        p = np.linalg.eigvalsh(half @ half.conj().T)
        p = p[p > 1e-12]
        entropy.append(-np.sum(p * np.log2(p)))
    return energies[1] - energies[0], np.asarray(mx), entropy


def quench_arguments(rng):
    return 4, rng.uniform(1.5, 2), 0.5


# Control: an LQR regulator with a saturating actuator.


def dlqr(a, b, q, r, tol=1e-10):
    p, change = q, np.inf
    while change > tol:
        gain = np.linalg.inv(r + b.T @ p @ b) @ b.T @ p @ a
        updated = q + a.T.dot(p).dot(a - b @ gain)
        change = np.linalg.norm(updated - p, "fro")
        p = updated
    return gain


def regulate(a, b, x0, weights=None, limit=1.0, horizon=30):
    n, m = b.shape
    reach = np.hstack([np.linalg.matrix_power(a, k) @ b for k in range(n)])
    if np.linalg.matrix_rank(reach) < n:
        raise ValueError("the system is not controllable")
    if weights is None:
        weights = [1.0] * n
    gain = dlqr(a, b, np.diag(weights), 0.1 * np.eye(m))
    states, inputs = [x0], []
    for _ in range(horizon):
        u = np.clip(-gain @ states[-1], -limit, limit)
        states.append(a @ states[-1] + b @ u)
        inputs.append(u)
    radius = max(abs(np.linalg.eigvals(a - b @ gain)))
    return np.vstack(states), np.squeeze(inputs), radius


def regulator_arguments(rng):
    return np.array([[1.0, 0.1], [-0.05, 0.98]]), np.array([[0.005], [0.1]]), rng.uniform(1, 2, 2)


# Structural engineering: a plane truss by the direct stiffness method.

STEEL = {"modulus": 210e9, "yield": 250e6}


def bar_stiffness(start, end, area):
    length = np.linalg.norm(end - start)
    c, s = (end - start) / length
    direction = np.array([-c, -s, c, s])
    return STEEL["modulus"] * area / length * np.outer(direction, direction), direction / length


def solve_truss(nodes, bars, areas, loads, fixed):
    ndof = 2 * len(nodes)
    stiffness, force = np.zeros((ndof, ndof)), np.zeros(ndof)
    recover = []
    for (i, j), area in zip(bars, areas, strict=True):
        dofs = [2 * i, 2 * i + 1, 2 * j, 2 * j + 1]
        ke, strain = bar_stiffness(nodes[i], nodes[j], area)
        stiffness[np.ix_(dofs, dofs)] += ke
        recover.append((dofs, strain))
    for node, load in loads.items():
        force[2 * node : 2 * node + 2] = load
    free = np.setdiff1d(np.arange(ndof), fixed)
    u = np.zeros(ndof)
    u[free] = np.linalg.solve(stiffness[free][:, free], force[free])
    stress = np.array([STEEL["modulus"] * strain @ u[dofs] for dofs, strain in recover])
    return u.reshape(-1, 2), stress, bool(np.all(abs(stress) < STEEL["yield"]))


def truss_arguments(rng):
    nodes = np.array([[0.0, 0], [2, 0], [4, 0], [1, 1.5], [3, 1.5]])
    bars = [(0, 1), (1, 2), (0, 3), (1, 3), (1, 4), (2, 4), (3, 4)]
    return nodes, bars, rng.uniform(1e-3, 2e-3, 7), {1: (0.0, -5e4), 3: (1e4, -2e4)}, [0, 1, 5]


# Audio: remove steady noise by spectral subtraction.


def stft(x, size, hop):
    frames = np.lib.stride_tricks.sliding_window_view(x, size)[::hop]
    return np.fft.rfft(frames * np.hanning(size), axis=1)


def denoise(pcm, rate, size=64, floor_db=-25):
    x = pcm.astype(np.float64) / np.iinfo(pcm.dtype).max
    if x.ndim > 1:
        x = x.mean(axis=1)
    hop = size // 4
    spectrum = stft(x, size, hop)
    magnitude, phase = np.abs(spectrum), np.angle(spectrum)
    noise = np.percentile(magnitude, 20, axis=0)
    clean = np.maximum(magnitude - 2 * noise, 10 ** (floor_db / 20) * magnitude)
    window = np.hanning(size)
    out, norm = np.zeros(len(x)), np.zeros(len(x))
    for k, frame in enumerate(np.fft.irfft(clean * np.exp(1j * phase))):
        span = slice(k * hop, k * hop + size)
        out[span] += frame * window
        norm[span] += window**2
    np.divide(out, norm, out=out, where=norm > 1e-3)
    centroid = clean @ np.fft.rfftfreq(size, 1 / rate) / clean.sum(1)
    return out, centroid


def audio_arguments(rng):
    tone = 8000 * np.sin(0.4 * np.arange(512)) * (np.arange(512) > 200)
    return (tone[:, None] + rng.normal(0, 500, (512, 2))).astype(np.int16), 8000


PROGRAMS = {
    "astronomy": (fit_orbit, orbit_arguments),
    "molecular_dynamics": (run_md, md_arguments),
    "seismology": (pick_arrivals, arrival_arguments),
    "climate": (analyse_sst, sst_arguments),
    "quantum": (quench, quench_arguments),
    "control": (regulate, regulator_arguments),
    "structures": (solve_truss, truss_arguments),
    "audio": (denoise, audio_arguments),
}


@pytest.mark.parametrize("field", PROGRAMS)
def test_program_agrees_with_numpy(field):
    entry, make_arguments = PROGRAMS[field]
    # Only the run tells the rank of what `regulate` squeezes.
    with with_any_host_call():
        agree(entry, *make_arguments(np.random.default_rng(0)), may_run_in_python=entry is regulate)
    agree(entry, *make_arguments(np.random.default_rng(0)), may_run_in_python=True)
