"""A small synthesiser: tones and noise, mixed and written as 16-bit mono WAV."""

import io
import math
import random
import struct
import wave
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

RATE = 22050

# A voice is its partials, each a (multiple of the pitch, strength).
Voice = Sequence[tuple[float, float]]
PURE: Voice = [(1, 1)]
FLUTE: Voice = [(1, 1), (2, 0.2), (3, 0.08)]
LUTE: Voice = [(1, 1), (2, 0.5), (3, 0.3), (4, 0.12), (5, 0.06)]
REED: Voice = [(1, 1), (2, 0.6), (3, 0.6), (4, 0.35), (5, 0.3), (6, 0.15)]
BELL: Voice = [(1, 1), (2.01, 0.45), (2.76, 0.3), (5.4, 0.1)]
MARIMBA: Voice = [(1, 1), (4, 0.18)]

SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


@dataclass(frozen=True)
class Sound:
    samples: Sequence[float]

    def __add__(self, other: "Sound") -> "Sound":
        return Sound([a + b for a, b in zip_longest(self.samples, other.samples, fillvalue=0.0)])

    def __mul__(self, gain: float) -> "Sound":
        return Sound([sample * gain for sample in self.samples])

    def after(self, seconds: float) -> "Sound":
        return Sound([0.0] * round(seconds * RATE) + list(self.samples))

    def repeat(self, count: int, every: float) -> "Sound":
        return sum((self.after(every * index) for index in range(1, count)), self)

    def flutter(self, hertz: float) -> "Sound":
        """Makes the volume shake."""
        step = math.tau * hertz / RATE
        return Sound([sample * (0.6 + 0.4 * math.sin(step * i)) for i, sample in enumerate(self.samples)])

    def looped(self, seconds: float) -> "Sound":
        """Folds whatever rings on past the end back over the start, so that the join cannot be heard."""
        length = round(seconds * RATE)
        return Sound([sum(self.samples[index::length]) for index in range(length)])

    def seconds(self) -> float:
        return len(self.samples) / RATE


def _shaped(samples: Sequence[float], attack: float) -> Sound:
    """Rises for `attack` seconds, and dies away to nothing."""
    count = len(samples)
    return Sound([s * min(1, i / (attack * RATE)) * (1 - i / count) ** 2.5 for i, s in enumerate(samples)])


def tone(hertz: float, seconds: float, voice: Voice = PURE, glide: float = 1, attack: float = 0.004) -> Sound:
    """`glide` is the last pitch over the first. Higher partials fade sooner, as a real instrument's do."""
    count, angle, samples = round(seconds * RATE), 0.0, []
    audible = [(multiple, gain) for multiple, gain in voice if multiple * hertz * max(1, glide) < RATE / 2]
    for index in range(count):
        age = index / count
        angle += math.tau * hertz * glide**age / RATE
        samples.append(sum(gain * math.sin(angle * n) / (1 + age * (n - 1)) for n, gain in audible))
    return _shaped(samples, attack)


def noise(hertz: float, seconds: float, attack: float = 0.002) -> Sound:
    """Hiss with little in it above `hertz`."""
    dice, follow = random.Random(round(hertz)), 1 - math.exp(-math.tau * hertz / RATE)
    once, twice, samples = 0.0, 0.0, []
    for _ in range(round(seconds * RATE)):
        once += follow * (dice.uniform(-1, 1) - once)
        twice += follow * (once - twice)
        samples.append(twice * 1.5 / math.sqrt(follow))
    return _shaped(samples, attack)


def pitch(note: str) -> float:
    """Of a note such as "A4" or "F#3"."""
    semitones = SEMITONES[note[0]] + note.count("#") + 12 * (int(note[-1]) - 4) - 9
    return 440 * math.pow(2, semitones / 12)


def tune(notes: str, step: float, voice: Voice, ring: float = 0.5, attack: float = 0.004) -> Sound:
    """Plays a note every `step` seconds, each for `ring`. A dot is a rest, and a bar is only for the eye."""
    beats = notes.replace("|", " ").split()
    played = {note: tone(pitch(note), ring, voice, attack=attack) for note in beats if note != "."}
    samples = [0.0] * (round((step * (len(beats) - 1) + ring) * RATE) + 1)
    for beat, note in enumerate(beats):
        if note in played:
            for index, sample in enumerate(played[note].samples, round(beat * step * RATE)):
                samples[index] += sample
    return Sound(samples)


def encode(sound: Sound, peak: float) -> bytes:
    """`peak` is the loudest sample's share of full scale."""
    gain = 32767 * peak / max(map(abs, sound.samples))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(struct.pack(f"{len(sound.samples)}h", *(round(s * gain) for s in sound.samples)))
    return file.getvalue()
