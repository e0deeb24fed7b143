"""The names of a world's parts, which also name their files."""

TEXT_ENCODER, IMAGE_ENCODER = "text_encoder", "image_encoder"
PROJECTION, PREDICTOR, DENOISER, CODEC = "projection", "predictor", "denoiser", "codec"

PLAY_PARTS = (PROJECTION, PREDICTOR, DENOISER, CODEC)
