"""The language model that predicts a turn's shot representation and its four answers.

The answers are the motion level and three stat changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import transformers  # This import is quick, because a model's code loads on first use.
from torch import Tensor, nn

from ..errors import AnimeGamerError
from .prompt import ANSWER_VALUES, BOS, EXTRA_TOKEN_COUNT, PromptGrammar, TokenSpan, TokenTree
from .shot_encoder import mlp
from .sizes import PredictorSize, RepresentationReading, RepresentationSize


@dataclass(frozen=True)
class PastTurn:
    instruction_token_ids: Sequence[int]
    representation: Tensor
    motion_level_and_changes: Sequence[int]  # in the order of `prompt.ANSWER_TAGS`


@dataclass(frozen=True)
class PredictorOutput:
    representation: Tensor
    motion_level_and_changes: tuple[int, ...]
    logits: Tensor  # [answers, possible values]


class Predictor(nn.Module):
    def __init__(self, size: PredictorSize, representation_size: RepresentationSize) -> None:
        super().__init__()
        self.size = size
        self.grammar = PromptGrammar(size.text_vocabulary, representation_size.token_count)
        config = transformers.MistralConfig(  # type: ignore[call-arg]
            vocab_size=size.text_vocabulary + EXTRA_TOKEN_COUNT,
            hidden_size=size.width,
            num_hidden_layers=size.layers,
            num_attention_heads=size.heads,
            num_key_value_heads=size.key_value_heads,
            intermediate_size=size.mlp_width,
            rms_norm_eps=size.norm_eps,
            rope_theta=size.rope_theta,
            attn_implementation="sdpa",
            sliding_window=None,  # `predict` refuses a prompt longer than Mistral's window.
        )
        self.model = transformers.MistralModel(config)
        # `shot_in` and `shot_out` project representations. `strength_head` scores answers' values.
        self.shot_in = mlp(representation_size.width, size.width)
        self.shot_out = mlp(size.width, representation_size.width)
        self.strength_head = nn.Linear(size.width, len(ANSWER_VALUES), bias=False)

    def forward(
        self,
        trees: Sequence[TokenTree],
        device: torch.device,
        cache: "transformers.DynamicCache | None" = None,
    ) -> Tensor:
        """Returns the hidden states, [trees, tokens, width], of the tokens that `cache` lacks."""
        cached_length = cache.get_seq_length() if cache is not None else 0
        max_length = max(len(tree.token_ids) for tree in trees)
        token_ids = torch.zeros(len(trees), max_length, dtype=torch.long)
        positions = torch.zeros_like(token_ids)
        visibility = torch.eye(max_length, dtype=torch.bool).repeat(len(trees), 1, 1, 1)
        for tree_index, tree in enumerate(trees):
            token_count = len(tree.token_ids)
            token_ids[tree_index, :token_count] = torch.tensor(tree.token_ids)
            positions[tree_index, :token_count] = torch.tensor(tree.positions)
            visibility[tree_index, 0, :token_count, :token_count] = tree.visibility()

        embeddings = self.model.embed_tokens(token_ids[:, cached_length:].to(device))
        if not cached_length:
            embeddings = self._insert_representations(embeddings, trees)
        # The mask is additive, because on a GPU transformers 4.50 refuses a boolean one.
        is_visible = visibility[:, :, cached_length:].to(device)
        mask = torch.where(is_visible, 0, -torch.inf).to(embeddings)
        positions = positions[:, cached_length:].to(device)
        # The arguments go by position, because transformers is renaming the cache argument.
        output = self.model(None, mask, positions, cache, embeddings, use_cache=cache is not None)
        hidden: Tensor = output.last_hidden_state
        return hidden

    def _insert_representations(self, embeddings: Tensor, trees: Sequence[TokenTree]) -> Tensor:
        slots = [
            (tree_index, start)
            for tree_index, tree in enumerate(trees)
            for start in tree.representations
        ]
        if not slots:
            return embeddings
        representations = torch.stack(
            [trees[tree_index].representations[start] for tree_index, start in slots]
        ).to(embeddings)
        tree_indices, starts = torch.tensor(slots, device=embeddings.device).T[..., None]
        token_indices = starts + torch.arange(representations.shape[1], device=embeddings.device)
        return embeddings.index_put(
            (tree_indices, token_indices), self.shot_in(representations).to(embeddings)
        )

    def prompt(
        self, history: Sequence[PastTurn], instruction_token_ids: Sequence[int]
    ) -> tuple[TokenTree, TokenSpan]:
        """Returns the prompt up to the current turn's representation queries, and its last span."""
        tree, grammar = TokenTree(), self.grammar
        span = tree.add([BOS], None)
        for turn in history:
            span = tree.add(grammar.turn_opening(turn.instruction_token_ids), span)
            span = tree.add(
                grammar.representation_queries() + grammar.answers(turn.motion_level_and_changes),
                span,
                representation=turn.representation,
            )
        return tree, tree.add(grammar.turn_opening(instruction_token_ids), span)

    def add_representation_queries(
        self, tree: TokenTree, parent: TokenSpan, reading: RepresentationReading
    ) -> slice:
        """Adds queries that all attend to each other. Returns where the representation is read."""
        token_count = self.grammar.representation_token_count
        span = tree.add(
            self.grammar.representation_queries(), parent, bidirectional_count=token_count
        )
        start = span.start if reading == "query positions" else span.stop - token_count
        return slice(start, start + token_count)

    def predict(
        self,
        history: Sequence[PastTurn],
        instruction_token_ids: Sequence[int],
        device: torch.device,
        reading: RepresentationReading = "last positions",
    ) -> PredictorOutput:
        """Predicts a turn in two passes over the weights, where greedy decoding takes fourteen.

        Each pass predicts two answers. It has a branch for each of the first one's eleven values,
        and the second is read from the branch of the likeliest value.
        """
        tree, prefix = self.prompt(history, instruction_token_ids)
        representation_slice = self.add_representation_queries(tree, prefix, reading)
        # Answers are read under a plain causal mask.
        span = tree.add(self.grammar.representation_queries(), prefix)
        if (token_count := tree.positions[-1] + 10) > self.size.context:
            raise AnimeGamerError(
                f"The story so far is too long for this world: it is {token_count:,} tokens, and "
                f"the world reads at most {self.size.context:,}. Shorten the shots' text, or lower "
                "the 'history' setting."
            )

        cache, hidden_by_pass, logits = transformers.DynamicCache(), [], []
        for answer_index in (0, 2):
            branches = [
                tree.add(self.grammar.answer(answer_index, value), span) for value in ANSWER_VALUES
            ]
            hidden_by_pass.append(self([tree], device, cache)[0])
            hidden = torch.cat(hidden_by_pass)
            logits.append(self.strength_head(hidden[span.stop - 1]))
            likeliest_branch = branches[int(logits[-1].argmax())]
            logits.append(self.strength_head(hidden[likeliest_branch.stop - 1]))
            span = tree.add(
                self.grammar.answer(answer_index + 1, _likeliest_value(logits[-1])),
                likeliest_branch,
            )
        motion_level_and_changes = tuple(map(_likeliest_value, logits))
        return PredictorOutput(
            self.shot_out(hidden[representation_slice]),
            motion_level_and_changes,
            torch.stack(logits),
        )


def _likeliest_value(logits: Tensor) -> int:
    return ANSWER_VALUES[int(logits.argmax())]
