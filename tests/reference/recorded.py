import json

import torch
from safetensors.torch import load_file


class Recorded:
    """One folder of cases: `recorded["name"]` is its description, `recorded.tensor` its data."""

    def __init__(self, folder):
        self.cases = json.loads((folder / "cases.json").read_text("utf-8"))
        self._tensors = load_file(folder / "cases.safetensors")

    def __getitem__(self, name):
        return self.cases[name]

    def tensor(self, name):
        tensor = self._tensors[name]
        return tensor.float() if tensor.is_floating_point() else tensor

    def expect(self, found, name, atol):
        torch.testing.assert_close(found, self.tensor(name), atol=atol, rtol=0)
