import shutil

import pytest
import torch

from animegamer_core import AnimeGamerError
from animegamer_core.weights.released import importer, sources
from animegamer_core.weights.released.checkpoints import open_checkpoint
from animegamer_core.weights.released.sources import Supplier, find_release


class Layout:
    """The tiny checkpoints in the folders of the original's README, to be edited and imported."""

    def __init__(self, reference, root):
        release = find_release(reference)
        self.root, self.out, self._reference = (
            root / "检查点 checkpoints",
            root / "我的 world",
            reference,
        )
        self.predictor, self.decoder = (
            open_checkpoint(release.predictor),
            open_checkpoint(release.decoder),
        )
        self.predictor_file = self.root / "AnimeGamer/MLLM-Qiqi/pytorch_model.bin"
        self.decoder_file = (
            self.root / "AnimeGamer/VDM_Decoder-Qiqi/release/mp_rank_00_model_states.pt"
        )
        (self.root / "vae").mkdir(parents=True)
        shutil.copy(reference / "decoder/3d-vae.pt", self.root / "vae")

    def take(self, prefix):
        taken = [key for key in self.decoder if key.startswith(prefix)]
        return {key.removeprefix(prefix): self.decoder.pop(key).clone() for key in taken}

    def write(self):
        for path, content in (
            (self.predictor_file, self.predictor),
            (self.decoder_file, {"module": self.decoder}),
        ):
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.save(content, path)
        (self.decoder_file.parents[1] / "latest").write_text("release\r\n")
        shutil.copy(self._reference / "predictor/config.json", self.predictor_file.parent)
        shutil.copy(self._reference / "decoder/config.json", self.decoder_file.parents[1])
        return self

    def run(self, **paths):
        given = {extra: paths[extra.option] for extra in sources.EXTRAS if extra.option in paths}
        return importer.import_release(find_release(self.root), self.out, Supplier(given), "tiny")

    def refuses(self, message, **paths):
        with pytest.raises(AnimeGamerError, match=message):
            self.run(**paths)
        assert not list(self.out.parent.glob("*world*"))
