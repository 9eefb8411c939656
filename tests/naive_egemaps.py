"""Slow, obvious float64 versions of eGeMAPS's descriptors and functionals."""

import math

import naive_compare as shared
import naive_functionals as functionals
import numpy as np
from naive_compare import maxima, nearest, vertex
from scipy.linalg import solve_toeplitz


def slope(power, hertz, low, high):
    first, last = math.floor(low / hertz[1]), math.floor(high / hertz[1])
    w = np.ones(last + 1 - first)
    w[0], w[-1] = first + 1 - low / hertz[1], high / hertz[1] - last or 1
    u, level, n = w * hertz[first : last + 1], 10 * np.log10(np.maximum(power[first : last + 1], 1e-14)), last - first
    return (n * u @ level - u.sum() * w @ level) / (n * u @ u - u.sum() ** 2)


def balance(magnitudes, previous, hertz):
    """One frame's alpha ratio, Hammarberg index, two slopes and flux."""
    power = magnitudes**2
    return [
        10 * math.log10(power[(hertz >= 1000) & (hertz <= 5000)].sum() / power[hertz < 1000].sum()),
        10 * math.log10(power[hertz < 2000].max() / power[(hertz >= 2000) & (hertz <= 5000)].max()),
        slope(power, hertz, 0, 500),
        slope(power, hertz, 500, 1500),
        np.sqrt(np.mean((magnitudes - previous)[hertz < 5000] ** 2)),
    ]


def predictor(windowed):
    length, size = len(windowed), 2 ** math.ceil(math.log2(len(windowed)))
    spectrum = np.fft.fft(np.pad(windowed, ((size - length) // 2, 0)), size)[:110]
    y = (
        2
        / size
        * (np.exp(2j * np.pi * np.outer(np.arange(220), np.arange(110)) * length / (220 * size)) @ spectrum).real
    )
    r = np.array([y[: 220 - lag] @ y[lag:] for lag in range(12)])
    return solve_toeplitz(r[:11], -r[1:])


def formants(coefficients):
    """Three pairs of frequency and bandwidth."""
    roots = np.roots([1, *-coefficients])
    pairs = sorted((11000 * np.angle(z) / (2 * np.pi), 11000 * abs(np.log(abs(z))) / np.pi) for z in roots)
    return ([pair for pair in pairs if 50 <= pair[0] <= 5450] + [(0, 0)] * 3)[:3]


def harmonics_to_noise(magnitudes, hertz, pitch):
    correlation = abs(np.fft.irfft(magnitudes**2))[: len(hertz)]
    period = math.floor(2 * hertz[-1] / pitch)
    lag = min(maxima(correlation), key=lambda lag: (abs(lag - period), lag))
    return 10 * math.log10(correlation[lag] / (correlation[0] - correlation[lag]))


def harmonic_levels(magnitudes, hertz, pitch, frequencies):
    """H1-H2, H1-A3, and the level of each formant's harmonic."""
    tops, spacing, found, levels, previous = maxima(magnitudes), pitch / hertz[1], {}, {}, None
    for h in range(1, 101):
        low, centre, high = (nearest(place * spacing) for place in (h - 0.5, h, h + 0.5))
        high = high if (h + 0.5) * pitch < hertz[-1] else centre
        near = [top for top in tops if low <= top <= high and h * pitch < hertz[-1]]
        top = min(near, key=lambda top: (abs(top - centre), -top), default=None)
        if top is None or top == previous:
            levels[h] = -200 if top is None else -201
        else:
            found[h] = top
        previous = top
    for h, top in found.items():
        levels[h] = 20 * math.log10(vertex(magnitudes, top)[1] / magnitudes[found[1]]) if 1 in found else -201
    levels = levels if 1 in found else dict.fromkeys(levels, -201)
    levels[1] = 0
    places = {h: vertex(magnitudes, top)[0] * hertz[1] for h, top in found.items()}
    strongest = [
        max((h for h in found if 0.8 * f <= places[h] <= 1.2 * f), key=lambda h: magnitudes[found[h]], default=None)
        for f in frequencies
    ]
    differences = [levels[2] - levels[3], levels[2] - levels.get(strongest[2], 201)]
    return [*np.clip(differences, -201, 201), *(levels.get(h, 0) for h in strongest)]


def voice_rows(samples, rate):
    """The pitch and the 14 contours of the voice, and the number of undecided frames."""
    short, long = shared.frames(samples, rate, 0.02), shared.frames(samples, rate, 0.06)
    windowed = long * shared.gaussian(long.shape[1])
    magnitudes, hertz = shared.spectra(windowed, 0.06)
    track, undecided = shared.viterbi([shared.candidates(row, hertz, 55, 1000) for row in magnitudes], lag=39)
    pitches = np.where(np.sqrt(np.mean(windowed**2, axis=1)) > 0.001, [pitch for pitch, _ in track], 0)
    quality = shared.voice_quality(samples, rate, pitches, relative=False, leeway=0.1)
    rows = []
    for pitch, frame, spectrum, (jitter, _, shimmer, _) in zip(pitches, short, magnitudes, quality, strict=False):
        if pitch == 0:
            rows.append([0] * 6 + [0, 0, -201] * 3)
            continue
        pairs = formants(predictor(frame * np.hamming(len(frame))))
        h1_h2, h1_a3, *levels = harmonic_levels(spectrum, hertz, pitch, [frequency for frequency, _ in pairs])
        row = [12 * math.log2(pitch / 27.5), jitter, 20 * math.log10(1 + shimmer)]
        row += [harmonics_to_noise(spectrum, hertz, pitch), h1_h2, h1_a3]
        rows.append(row + np.column_stack([pairs, levels]).ravel().tolist())
    return np.transpose(rows), undecided


def spectral_rows(samples, rate):
    """The five of `balance`, four MFCCs and loudness."""
    short = shared.frames(samples, rate, 0.02)
    magnitudes, hertz = shared.spectra(short * np.hamming(short.shape[1]), 0.02)
    earlier = np.vstack([magnitudes[:1], magnitudes[:-1]])
    rows = np.transpose([balance(now, before, hertz) for now, before in zip(magnitudes, earlier, strict=True)])
    bands, centres = shared.mel_bands(magnitudes**2, hertz, 20)
    return np.vstack([rows, shared.mfcc(bands, 4), shared.auditory(bands, centres)[0].mean(axis=1)])


def smoothed(x):
    return np.convolve(np.pad(x, 1, "edge"), np.ones(3) / 3, "valid")


def smoothed_without_zeros(x, used):
    return np.array([smoothed(x)[t] / smoothed(x != 0)[t] for t in range(used) if x[t]])


def mean_and_variation(x):
    return [x.mean(), x.std() / x.mean()] if len(x) else [0, 0]


def ten_functionals(x):
    low, median, high = np.percentile(x, [20, 50, 80])
    return [*mean_and_variation(x), low, median, high, high - low, *functionals.slopes(x, functionals.prominent(x))]


def stretches(mask):
    frames = np.flatnonzero(mask)
    groups = np.split(frames, np.flatnonzero(np.diff(frames) > 2) + 1)
    return np.array([(group[-1] - group[0]) / 100 for group in groups if len(group) >= 3])


def features(samples, rate, voice, spectral, undecided):
    """The 88 values, from the rows of a clip that has voiced and unvoiced stretches."""
    frames, voiced = voice.shape[1], voice[0] > 0
    used, loudness = frames - undecided, smoothed(spectral[9])
    values = ten_functionals(smoothed_without_zeros(voice[0], used)) + ten_functionals(loudness)
    contours = [smoothed(row) for row in spectral[4:9]]
    contours += [smoothed_without_zeros(row[:used], used) for row in voice[1:]]
    contours += [smoothed_without_zeros(row[:frames] * voiced, used) for row in spectral[:9]]
    values += [value for contour in contours for value in mean_and_variation(contour)]
    values += [smoothed_without_zeros(row[:frames] * ~voiced, used).mean() for row in spectral[:5]]
    speech, pauses = stretches(voiced[:used]), stretches(~voiced[:used])
    peaks = sum(kind == 1 for _, kind in functionals.prominent(loudness))
    values += [100 * peaks / len(loudness), 100 * len(speech) / used]
    values += [speech.mean(), speech.std(), pauses.mean(), pauses.std()]
    return [*values, 10 * math.log10(np.mean(shared.frames(samples, rate, 0.02) ** 2))]
