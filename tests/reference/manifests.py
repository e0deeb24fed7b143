import json


def released_shapes(reference):
    """Of the predictor's checkpoint and the decoder's, by key."""
    predictor, decoder = (
        json.loads((reference / name / "manifest.json").read_text())
        for name in ("predictor", "decoder")
    )
    layers = range(predictor["num_layers"])
    first = predictor["keys"] | {
        key.format(i=i): shape for key, shape in predictor["keys_per_layer"].items() for i in layers
    }
    second = {
        group["prefix"] + key.format(i=i): shape
        for group in decoder["groups"].values()
        for key, shape, *span in group["keys"]
        for i in (range(span[0][0], span[0][1] + 1) if span else [0])
    }
    assert (len(first), len(second)) == (predictor["num_tensors"], decoder["total"]["tensors"])
    return first, second
