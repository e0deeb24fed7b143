"""Speaks a line on the CPU with Piper, which is an optional extra."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import scipy  # which loads its slow signal module only when it is used

from ...errors import AnimeGamerError, first_line
from ...media.audio import SAMPLE_RATE, Samples

_LENGTH_SCALE = 1.1  # These voices hurry short lines, which blurs their consonants.
_SENTENCE_PAUSE = 0.15  # seconds
_SILENCE_LEVEL, _EDGE_SECONDS = 0.015, 0.03  # for trimming a sentence to its words
_RMS_LEVEL, _PEAK_LEVEL = 0.13, 0.8


def require_piper() -> None:
    if find_spec("piper") and find_spec("onnxruntime"):
        return
    # Every build of onnxruntime shares one folder, so pip would overwrite another pack's GPU build.
    packages = "--no-deps piper-tts pathvalidate" if find_spec("onnxruntime") else "piper-tts"
    is_windows = sys.platform == "win32"
    opening = "Press the Windows key, type cmd and press Enter" if is_windows else "Open a terminal"
    raise AnimeGamerError(
        "Temporary voices need the speech library Piper (piper-tts, licensed under GPL-3.0), which "
        f"is not installed. Switch voices off, or install it like this. {opening}. Paste the "
        "command that ends this message, press Enter, and restart ComfyUI when it has finished: "
        f'"{sys.executable}" -m pip install {packages}'
    )


class Synthesiser:
    def __init__(self, model_path: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reports its use otherwise
        from piper import PiperVoice

        self._path = model_path
        try:
            self._voice = PiperVoice.load(model_path)
        except Exception as error:  # onnxruntime's errors share no base class
            raise AnimeGamerError(
                f"Can't load the voice {model_path} ({first_line(error)}). Delete it, and export "
                "again to download it anew."
            ) from error

    def speak(self, text: str, semitones: int) -> Samples:
        """Gives one channel, with no silence at either end. The same line always sounds alike."""
        from piper import SynthesisConfig

        # Playing the samples at another rate moves the pitch, and slower speech undoes the haste.
        speed = 2 ** (semitones / 12)
        length_scale = self._voice.config.length_scale * _LENGTH_SCALE * speed
        config = SynthesisConfig(length_scale=length_scale, noise_scale=0, noise_w_scale=0)
        source_rate = round(self._voice.config.sample_rate * speed / 50) * 50
        try:
            chunks = [chunk.audio_float_array for chunk in self._voice.synthesize(text, config)]
        except ImportError as error:
            raise AnimeGamerError(
                f"The voice {self._path.stem} needs a library that is not installed "
                f"({first_line(error)}). Install it in ComfyUI's Python, or choose another voice "
                "on the character's sheet."
            ) from error
        sentences = [
            _trimmed(scipy.signal.resample_poly(each, SAMPLE_RATE, source_rate)) for each in chunks
        ]
        pause = np.zeros(round(_SENTENCE_PAUSE * SAMPLE_RATE), np.float32)
        samples = np.concatenate(
            [part for each in sentences for part in (pause, each)][1:] or [pause]
        )
        rms, peak = np.sqrt(np.mean(samples**2)) + 1e-6, np.abs(samples).max() + 1e-6
        return np.asarray(samples[None] * min(_RMS_LEVEL / rms, _PEAK_LEVEL / peak), np.float32)


def _trimmed(samples: Samples) -> Samples:
    is_heard, edge = np.abs(samples) > _SILENCE_LEVEL, round(_EDGE_SECONDS * SAMPLE_RATE)
    return samples[max(is_heard.argmax() - edge, 0) : len(samples) - is_heard[::-1].argmax() + edge]
