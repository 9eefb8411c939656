"""Slow, obvious float64 versions of the ComParE descriptors, and a voice to try them on."""

import itertools
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import CubicSpline


def voice(seconds, rate=16000, seed=0):
    """Synthetic: a gliding, slightly rough buzz in bursts, over noise."""
    random = np.random.default_rng(seed)
    time = np.arange(round(seconds * rate)) / rate
    pitch = random.uniform(90, 260) * (1 + 0.2 * np.sin(5 * time + seed) + 0.1 * random.normal(size=len(time)))
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 12))
    bursts = np.clip(3 * np.sin(14 * time + seed) + 1.5, 0, 1)
    return (0.2 * buzz * bursts + 0.003 * random.normal(size=len(time))).astype(np.float32)


def nearest(value):
    return math.floor(value + 0.5)


def quantised(samples):
    return (np.trunc(np.clip(samples * 32768, -32768, 32767)) / np.float32(32767)).astype(float)


def frames(samples, rate, seconds):
    return sliding_window_view(quantised(samples), nearest(seconds * rate))[:: nearest(0.01 * rate)]


def spectra(windowed, seconds):
    """Magnitudes, and the frequency of each bin."""
    size = 2 ** math.ceil(math.log2(windowed.shape[1]))
    return abs(np.fft.rfft(windowed, size)), np.arange(size // 2 + 1) * windowed.shape[1] / (size * seconds)


def gaussian(length):
    return np.exp(-0.5 * ((np.arange(length) - (length - 1) / 2) / (0.2 * (length - 1))) ** 2)


def zero_crossings(rows):
    before, current, after = rows[:, :-2], rows[:, 1:-1], rows[:, 2:]
    return ((before * current < 0) | ((current == 0) & (before * after <= 0))).sum(axis=1) / rows.shape[1]


def mel_bands(power, hertz, lowest):
    """Each band's power and centre."""
    highest, bins = min(8000, hertz[-1]), np.arange(len(hertz))
    points = np.linspace(1127 * np.log(1 + lowest / 700), 1127 * np.log(1 + highest / 700), 28)
    used = (bins > nearest(lowest / hertz[1])) & (bins < nearest(highest / hertz[1]))
    triangles = [np.interp(1127 * np.log(1 + hertz / 700), points[b : b + 3], [0, 1, 0]) * used for b in range(26)]
    return power @ np.transpose(triangles), 700 * (np.exp(points[1:-1] / 1127) - 1)


def mfcc(bands, orders):
    logs = np.log(np.maximum(1, 32767**2 * bands))
    return [
        (1 + 11 * np.sin(np.pi * j / 22)) * math.sqrt(2 / 26) * logs @ np.cos(np.pi * j * (np.arange(26) + 0.5) / 26)
        for j in range(1, orders + 1)
    ]


def auditory(bands, centres):
    """The plain and the RASTA-filtered auditory spectrum."""
    w = 2 * np.pi * centres
    weights = 1e32 * w**4 * (w**2 + 5.68e7) / ((w**2 + 6.3e6) ** 2 * (w**2 + 3.8e8) * (w**7 + 1.7e31))
    v = np.log(np.maximum(bands, 9.3e-10))
    y = np.zeros_like(v)
    for t in range(5, len(v)):
        y[t] = 0.9372095 * y[t - 1] + 0.2002094 * (v[t] - v[t - 4]) + 0.0995801 * (v[t - 1] - v[t - 3])
    return (weights * np.exp(v)) ** 0.33, (weights * np.exp(y)) ** 0.33


def shape(magnitudes, previous, hertz):
    """One frame's fifteen spectral descriptors."""
    power, f = magnitudes[1:] ** 2, hertz[1:]

    def band(low, high):
        first, last = math.floor(low), math.floor(high)
        edges = (first + 1 - low) * magnitudes[first] ** 2 + (high - last or 1) * magnitudes[last] ** 2
        return (edges + (magnitudes[first + 1 : last] ** 2).sum()) / len(f)

    share, centroid = power / power.sum(), np.average(f, weights=power)
    second, third, fourth = (share @ (f - centroid) ** order for order in (2, 3, 4))
    floored = np.maximum(power, 1e-7) / max(power.sum(), 1e-7)
    z = 26.81 * f / (f + 1960) - 0.53
    z = np.where(z < 2, 0.85 * z + 0.3, np.where(z > 20.1, 1.22 * z - 4.422, z))
    fives = sliding_window_view(power, 5)
    middles, others = fives[:, 2], fives[:, [0, 1, 3, 4]]
    extremes = middles[(middles > others.max(axis=1)) | (middles < others.min(axis=1))]
    return [
        *(band(low / f[0], high / f[0]) for low, high in ((250, 650), (1000, 4000))),
        *f[np.searchsorted(share.cumsum(), [0.25, 0.5, 0.75, 0.9])],
        np.sqrt(np.mean((magnitudes - previous)[1:] ** 2)),
        *(centroid, -floored @ np.log2(floored), second, third / second**1.5, fourth / second**2),
        (len(f) - 1) * np.polyfit(f, power, 1)[0],
        0.11 * share @ (z * (1 + (np.maximum(z - 16, 0) / 4) ** 1.5849625)),
        abs(np.diff(extremes)).sum() / (2 * len(f)),
    ]


def maxima(values):
    return [i for i in range(1, len(values) - 1) if values[i - 1] < values[i] > values[i + 1]]


def vertex(values, index):
    parabola = np.polyfit([-1, 0, 1], values[index - 1 : index + 2], 2)
    offset = -parabola[1] / (2 * parabola[0])
    return index + offset, np.polyval(parabola, offset)


def candidates(magnitudes, hertz, lowest=52, highest=620):
    """One frame's six slots, as (pitch, voicing)."""
    count, bins = len(hertz), np.arange(len(hertz))
    peaks = np.array(maxima([-1, *magnitudes, -1])) - 1
    far = (abs(bins[:, None] - peaks).min(axis=1) > 2) & (bins > peaks[0]) & (bins < peaks[-1])
    isolated = np.where(far, 0, magnitudes)
    smoothed = np.append(np.convolve(isolated, [0.25, 0.5, 0.25], "same")[:-1], isolated[-1])
    axis = np.linspace(math.log2(25), math.log2(hertz[-1]), count)
    density = count / math.log2(hertz[-1] / 25)
    spectrum = np.maximum(0, CubicSpline(np.log2([hertz[1] / 2, *hertz[1:]]), smoothed, bc_type="natural")(axis))
    spectrum = np.pad(
        spectrum * (0.5 + np.arctan(3 * (bins + 2 - density * math.log2(1.3)) / density) / np.pi), (0, count)
    )
    sums = sum(0.85 ** (h - 1) * spectrum[bins + math.floor(density * math.log2(h))] for h in range(1, 16)) / 15
    tops = [vertex(sums, index) for index in sorted(maxima(sums), key=lambda index: -sums[index])[:6]]
    slots = [(2 ** np.interp(place, bins, axis), max(0, 1 - sums.mean() / height), height) for place, height in tops]
    slots = [slot for slot in slots if lowest <= slot[0] <= highest]
    if slots:
        best = np.argmax([slot[2] for slot in slots])
        slots[0], slots[best] = slots[best], slots[0]
    return [slot[:2] for slot in slots] + [(0, 0)] * (6 - len(slots))


def viterbi(slots, lag=29):
    """Each frame's (pitch, voicing), and the number of undecided frames."""

    def local(frame, state):
        if state == 6:
            return 8 * any(v >= 0.7 for _, v in slots[frame])
        f, v = slots[frame][state]
        prior = 2 if f == 0 else 1.2 if f >= 600 else max(0, 1 - f / 100, (f - 350) / 250)
        return -2 * math.log(max(v, 0.01)) + 8 * (v < 0.7) + prior

    def transition(frame, old, new):
        if 6 in (old, new):
            return 1 if old == new else 10
        before, now = [f for f, _ in slots[frame - 1]], slots[frame][new][0]
        if before[old] == 0 or now == 0:
            return 999
        jump = math.log(now / before[old])
        extra = math.log(before[old - 1] / before[old]) if old else jump - (frame == 1 and new == 0)
        return 10 * abs(jump) + 10 * abs(extra)

    paths = [(local(0, state), [state]) for state in range(7)]
    cheapest = [min(paths)[1]]
    for frame in range(1, len(slots)):
        paths = [
            min((cost + transition(frame, path[-1], new) + local(frame, new), [*path, new]) for cost, path in paths)
            for new in range(7)
        ]
        cheapest.append(min(paths)[1])
    states = [cheapest[min(frame + lag, len(slots) - 1)][frame] for frame in range(len(slots))]
    undecided = sum(len(set(column)) > 1 for column in zip(*(path for _, path in paths), strict=True))
    return [(0, row[0][1]) if state == 6 else row[state] for row, state in zip(slots, states, strict=True)], min(
        undecided, lag
    )


def log_hnr(span, marks, period):
    template = np.mean([span[start : start + period] for start in marks[:-1]], axis=0)
    cycles = [span[start : min(end, start + period)] for start, end in itertools.pairwise(marks)]
    noise = np.concatenate([(cycle - template[: len(cycle)])[2:-2] for cycle in cycles])
    return max(-100, 10 * math.log10((template[3:-2] ** 2).sum() / (period - 4) / np.mean(noise**2)))


def voice_quality(samples, rate, pitches, relative, leeway=0.25):
    """Each frame's jitter, jitter of jitter, shimmer and log HNR."""
    signal, hop, advance, rows = quantised(samples), nearest(0.01 * rate), math.ceil(0.01 * rate), []
    backlog, periods, held = 0, [], [0, 0, 0]
    for frame, pitch in enumerate(pitches):
        if pitch == 0:
            backlog, periods, held = 0, [], [0, 0, 0]
            rows.append([*held, -100])
            continue
        usual = nearest(rate / pitch)
        low, high = math.floor((1 - leeway) * rate / pitch), math.ceil((1 + leeway) * rate / pitch)
        span = signal[frame * hop - backlog * (hop == advance) : frame * hop + nearest(0.06 * rate)]
        span = span[: max(advance + backlog, 2 * high + 2)]
        offsets, marks, amplitudes, old, worst = [0], [], [], len(periods), math.inf
        while (a := offsets[-1]) < len(span) - 2 * high - 1:
            scores = np.array([np.corrcoef(span[a : a + 2 * lag].reshape(2, -1))[0, 1] for lag in range(low, high)])
            best = max(maxima(scores), key=scores.__getitem__, default=None)
            offsets.append(a + (usual if best is None else low + best))
            if best is not None:
                marks.append(a)
                place, score = vertex(scores, best)
                worst = min(worst, float(np.float32(score)))
                if score > (worst if relative else 0.5):
                    periods.append(low + place)
                    amplitudes.append(np.ptp(span[a : a + 2 * (low + best)].reshape(2, -1)[:, 1:-1], axis=1))
        backlog += advance - max(offset for offset in offsets if offset < advance + backlog - 1)
        if new := len(periods) - old:
            changes = abs(np.diff(periods))
            bends = abs(np.diff(changes))[-new:][changes[:-1][-new:] > 1e-9]
            means = (part.mean() if len(part) else 0 for part in (changes[-new:], bends))
            shimmer = abs(np.diff(amplitudes)).sum() / (np.sum(amplitudes) / 2)
            held = np.minimum(1, [*(mean / np.mean(periods[old:]) for mean in means), shimmer])
        rows.append([*held, log_hnr(span, [*marks, offsets[-1], 2 * offsets[-1] - offsets[-2]], usual)])
    return np.array(rows)


def delta(row):
    """Two frames longer than the row."""
    wide = np.pad(row, (2, 4), "edge")
    return (wide[3:-1] - wide[1:-3] + 2 * (wide[4:] - wide[:-4])) / 10


def voiced_deltas(rows):
    wide, norm, out = np.pad(rows, ((0, 0), (2, 4)), "edge"), 10, np.zeros((len(rows), len(rows[0]) + 2))
    for frame, row in np.ndindex(out.shape[::-1]):
        values = wide[row, frame : frame + 5]
        reaches = [reach for reach in (1, 2) if values[2 - reach] and values[2 + reach]]
        norm += sum(reach**2 for reach in reaches)
        out[row, frame] = sum(reach * (values[2 + reach] - values[2 - reach]) for reach in reaches) / norm
    return out


def periodicity(power, least):
    """One frame's voicing, HNR and lag."""
    correlation, cepstrum = abs(np.fft.irfft(power))[: len(power) - 1], np.fft.irfft(np.log1p(power))[: len(power) - 1]
    rising = [correlation[i] for i in range(least, len(correlation)) if correlation[i] > correlation[i - 1]]
    threshold = 0.6 * (cepstrum[least + 1 :].max() + abs(cepstrum).mean())
    lag = next((i for i in maxima(cepstrum) if i >= least + 2 and cepstrum[i] > threshold), 0)
    ratio = correlation[lag] / (correlation[0] - correlation[lag]) if lag else 1e20
    return max([correlation[-1], *rising]) / correlation[0], 10 * math.log(max(1e-11, ratio)), lag


def followed(raw):
    reference, pitches = next((pitch for pitch in raw if pitch), 0), np.zeros(len(raw))
    for frame in np.flatnonzero(raw):
        near = 0.6 * reference < raw[frame] < 1.4 * reference
        lone = np.count_nonzero(raw[max(0, frame - 1) : frame + 2]) == 1
        pitches[frame] = 0 if lone else raw[frame] if near else reference
        reference += (0.3 if near else 0.1) * (raw[frame] - reference)
    back1, back2 = np.pad(pitches, (1, 0))[:-1], np.pad(pitches, (2, 0))[:-2]
    return np.where(back1 * back2 > 0, (back1 + back2) / 2, back1)


def frames141(samples, window):
    """At 16 kHz."""
    raw = frames(samples, 16000, 0.025)
    emphasised = raw - 0.97 * np.pad(raw, ((0, 0), (1, 0)), "edge")[:, :-1]
    magnitudes, hertz = spectra(emphasised * np.hamming(400), 0.025)
    rows = [*mfcc(mel_bands(magnitudes**2, hertz, 0)[0], 12), np.log(np.maximum(1, 32767**2 * (raw**2).sum(axis=1)))]
    rows += [delta(row) for row in rows]
    rows += [delta(row) for row in rows[13:]]
    rows = [row if index % 13 == 12 else row - row.mean() for index, row in enumerate(rows)]
    voicing, hnr, lags = np.transpose([periodicity(row**2, 31) for row in magnitudes])
    pitch = followed(np.where((lags > 0) & (voicing >= 0.55), 16000 / np.maximum(lags, 1), 0))
    rows += [
        voicing,
        hnr,
        pitch,
        *voiced_deltas([voicing, hnr, pitch]),
        zero_crossings(raw),
        delta(zero_crossings(raw)),
    ]
    columns = [row[: len(raw)] for row in rows]
    for row in rows:
        windows = sliding_window_view(np.pad(row, (window // 2, window), "edge"), window)[: len(raw)]
        columns += [windows.std(axis=1), windows.mean(axis=1)]
    return np.transpose(columns)
