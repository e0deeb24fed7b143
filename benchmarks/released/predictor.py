"""Times the predictor beside transformers' `generate`, used as AnimeGamer's own code uses it."""

from collections.abc import Iterator

import torch
from transformers import MistralForCausalLM

from animegamer_core.models.predictor import PastTurn, Predictor
from animegamer_core.play.runtime import has_bfloat16, pick_dtype
from animegamer_core.play.weight_loader import WeightLoader
from animegamer_core.weights.parts import PREDICTOR
from animegamer_core.weights.world import World

from .timing import median_seconds
from .worlds import INSTRUCTION

_DECODED_TOKENS = 13
_TEXT_TOKENS = 20  # as many as Mistral's tokenizer makes of a short line


@torch.inference_mode()
def time_turn(world: World, device: torch.device) -> Iterator[tuple[str, str]]:
    """Times a turn. Both sides share one weight loader, so on a small GPU both are streamed."""
    spec, dtype = world.spec, pick_dtype(world, PREDICTOR, device, has_bfloat16(device))
    loader = WeightLoader(PREDICTOR, world.load_mapped(PREDICTOR), device, dtype)
    free = torch.cuda.mem_get_info(device)[0] - (4 << 30) if device.type == "cuda" else 8 << 30
    ours, text = loader.module, world.tokenizer.encode_instruction(INSTRUCTION)[:_TEXT_TOKENS]
    free = max(free, 1 << 30)  # the embedding stays, since `generate` takes its device from it
    stock = _stock_model(ours, device, dtype)
    past = PastTurn(text, torch.randn(spec.shot.token_count, spec.shot.width), (3, 0, 0, 0))

    loader.load((), free)
    for history in ([], 4 * [past]):
        our_seconds, stock_seconds = median_seconds(
            device,
            lambda history=history: ours.predict(history, text, device),
            lambda history=history: _predict_with_generate(ours, stock, history, text, device),
        )
        speedup = stock_seconds / our_seconds
        figures = f"{our_seconds:.2f} s; generate {stock_seconds:.2f} s; {speedup:.2f}x faster"
        yield f"Predictor, {len(history)} earlier turns", figures

    loader.load((), 0)
    reads = []
    with ours.model.layers[0].register_forward_hook(lambda *_: reads.append(1)):
        ours.predict(4 * [past], text, device)
    (streamed,) = median_seconds(device, lambda: ours.predict(4 * [past], text, device))
    yield "Predictor streamed, 4 earlier turns", f"{streamed:.2f} s; {len(reads)} reads of a layer"
    loader.release()


def _stock_model(ours: Predictor, device: torch.device, dtype: torch.dtype) -> MistralForCausalLM:
    with torch.device("meta"):
        stock = MistralForCausalLM(ours.model.config)
    stock.model = ours.model
    stock.lm_head.to(dtype).to_empty(device=device).weight.normal_(std=0.01)
    return stock.eval()


def _predict_with_generate(
    ours: Predictor,
    stock: MistralForCausalLM,
    history: list[PastTurn],
    text: list[int],
    device: torch.device,
) -> None:
    """Runs one prefill for the shot and another for the stats, which it decodes token by token."""
    tree, prefix = ours.prompt(history, text)
    rows = ours.add_representation_queries(tree, prefix, "last positions")
    ours.shot_out(ours([tree], device)[0, rows])
    embeddings = stock.model.embed_tokens(torch.tensor([tree.token_ids], device=device))
    for start, shot in tree.representations.items():
        embeddings[0, start : start + len(shot)] = ours.shot_in(shot.to(embeddings))
    stock.generate(
        inputs_embeds=embeddings,
        attention_mask=torch.ones(1, len(tree.token_ids), dtype=torch.long, device=device),
        min_new_tokens=_DECODED_TOKENS,
        max_new_tokens=_DECODED_TOKENS,
        do_sample=False,
        pad_token_id=0,
    )
