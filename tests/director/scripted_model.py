"""A language model that tries to write given lines, through the real `generate`."""

from types import SimpleNamespace

import torch

from animegamer_core.director.causal_model import CausalLanguageModel


class ScriptedModel(CausalLanguageModel):
    """Each call to `generate` favours the next line's tokens. The last line is kept."""

    def __init__(self, folder, *lines, prepare=None):
        super().__init__(str(folder), torch.device("cpu"), prepare)
        self.lines, self.prompts, self.token_count = list(lines), [], 0

    def ready_network(self):
        network = super().ready_network()

        def generate(input_ids, logits_processor, **options):
            self.prompts.append(input_ids[0].tolist())
            line = self.lines.pop(0) if self.lines[1:] else self.lines[0]
            wanted_ids = self.tokenizer.encode(line, add_special_tokens=False)

            def favour(token_ids, scores):
                self.token_count += 1
                scores[
                    0, wanted_ids[(token_ids.shape[1] - input_ids.shape[1]) % len(wanted_ids)]
                ] = 1e3
                return scores

            logits_processor.insert(0, favour)
            return network.generate(input_ids, logits_processor=logits_processor, **options)

        return _Callable(call=network, generate=generate)

    @property
    def prompt_texts(self):
        return self.tokenizer.batch_decode(self.prompts)


class _Callable(SimpleNamespace):
    def __call__(self, *arguments, **options):
        return self.call(*arguments, **options)
