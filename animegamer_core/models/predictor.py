"""The next shot, its motion level and three stat changes, from the story so far."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import transformers  # which loads a model's code only when it is named
from torch import Tensor, nn

from ..errors import AnimeGamerError
from .prompt import BOS, EXTRA_TOKENS, STRENGTHS, Grammar, Run, TokenTree
from .shot_encoder import mlp
from .sizes import PredictorSize, ShotReading, ShotSize


@dataclass(frozen=True)
class PastTurn:
    text: Sequence[int]
    shot: Tensor
    states: Sequence[int]  # in the order of `prompt.STATES`


@dataclass(frozen=True)
class Forecast:
    shot: Tensor
    states: tuple[int, ...]
    logits: Tensor  # [states, strengths]


class Predictor(nn.Module):
    def __init__(self, size: PredictorSize, shot: ShotSize) -> None:
        super().__init__()
        self.size = size
        self.grammar = Grammar(size.text_vocabulary, shot.tokens)
        config = transformers.MistralConfig(
            vocab_size=size.text_vocabulary + EXTRA_TOKENS,
            hidden_size=size.width,
            num_hidden_layers=size.layers,
            num_attention_heads=size.heads,
            num_key_value_heads=size.key_value_heads,
            intermediate_size=size.mlp_width,
            rms_norm_eps=size.norm_eps,
            rope_parameters={"rope_type": "default", "rope_theta": size.rope_theta},
            sliding_window=None,  # prompts that would reach it are refused
        )
        self.model = transformers.MistralModel(config)
        self.model.set_attn_implementation("sdpa")  # which takes the boolean mask as it is
        self.shot_in = mlp(shot.width, size.width)
        self.shot_out = mlp(size.width, shot.width)
        self.strength_head = nn.Linear(size.width, len(STRENGTHS), bias=False)

    def forward(
        self,
        trees: Sequence[TokenTree],
        device: torch.device,
        cache: "transformers.DynamicCache | None" = None,
    ) -> Tensor:
        """Hidden states [trees, tokens, width] of the tokens that `cache` has not seen yet."""
        seen = cache.get_seq_length() if cache is not None else 0
        length = max(len(tree.ids) for tree in trees)
        ids = torch.zeros(len(trees), length, dtype=torch.long)
        positions = torch.zeros_like(ids)
        sees = torch.eye(length, dtype=torch.bool).repeat(len(trees), 1, 1, 1)
        for row, tree in enumerate(trees):
            count = len(tree.ids)
            ids[row, :count] = torch.tensor(tree.ids)
            positions[row, :count] = torch.tensor(tree.positions)
            sees[row, 0, :count, :count] = tree.visibility()

        embeddings = self.model.embed_tokens(ids[:, seen:].to(device))
        if not seen:
            embeddings = self._insert_shots(embeddings, trees)
        mask, positions = sees[:, :, seen:].to(device), positions[:, seen:].to(device)
        # By position, because transformers is renaming the cache argument.
        output = self.model(None, mask, positions, cache, embeddings, use_cache=cache is not None)
        hidden: Tensor = output.last_hidden_state
        return hidden

    def _insert_shots(self, embeddings: Tensor, trees: Sequence[TokenTree]) -> Tensor:
        slots = [(row, start) for row, tree in enumerate(trees) for start in tree.shots]
        if not slots:
            return embeddings
        shots = torch.stack([trees[row].shots[start] for row, start in slots]).to(embeddings)
        rows, starts = torch.tensor(slots, device=embeddings.device).T[..., None]
        columns = starts + torch.arange(shots.shape[1], device=embeddings.device)
        return embeddings.index_put((rows, columns), self.shot_in(shots).to(embeddings))

    def prompt(self, history: Sequence[PastTurn], text: Sequence[int]) -> tuple[TokenTree, Run]:
        """Everything before the current turn's queries."""
        tree, grammar = TokenTree(), self.grammar
        run = tree.add([BOS], None)
        for turn in history:
            run = tree.add(grammar.opening(turn.text), run)
            run = tree.add(grammar.tail() + grammar.answers(turn.states), run, shot=turn.shot)
        return tree, tree.add(grammar.opening(text), run)

    def add_shot_queries(self, tree: TokenTree, after: Run, reading: ShotReading) -> slice:
        """Adds the tail whose queries all see each other, and says where its shot is read."""
        tokens = self.grammar.shot_tokens
        run = tree.add(self.grammar.tail(), after, mutual=tokens)
        start = run.start if reading == "query positions" else run.stop - tokens
        return slice(start, start + tokens)

    def forecast(
        self,
        history: Sequence[PastTurn],
        text: Sequence[int],
        device: torch.device,
        reading: ShotReading = "last positions",
    ) -> Forecast:
        """Two passes over the weights, where decoding token by token takes fourteen.

        Each pass settles two states: it reads the first, and carries a branch for each of its
        eleven values so that the second can be read from the branch that turns out right.
        """
        tree, prefix = self.prompt(history, text)
        shot_rows = self.add_shot_queries(tree, prefix, reading)
        run = tree.add(self.grammar.tail(), prefix)  # states are read under a plain causal mask
        if (length := tree.positions[-1] + 10) > self.size.context:
            raise AnimeGamerError(
                f"The story so far is {length:,} tokens, and the predictor reads at most "
                f"{self.size.context:,}. Shorten the instructions or lower the history."
            )

        cache, passes, logits = transformers.DynamicCache(), [], []
        for state in (0, 2):
            branches = [tree.add(self.grammar.answer(state, value), run) for value in STRENGTHS]
            passes.append(self([tree], device, cache)[0])
            hidden = torch.cat(passes)
            logits.append(self.strength_head(hidden[run.stop - 1]))
            chosen = branches[int(logits[-1].argmax())]
            logits.append(self.strength_head(hidden[chosen.stop - 1]))
            run = tree.add(self.grammar.answer(state + 1, _strength(logits[-1])), chosen)
        states = tuple(map(_strength, logits))
        return Forecast(self.shot_out(hidden[shot_rows]), states, torch.stack(logits))


def _strength(logits: Tensor) -> int:
    return STRENGTHS[int(logits.argmax())]
