"""The motion network's losses: on its features, joint positions, velocities and planted feet."""

from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from ...models.motion_net import EXACT, ROUGH, MotionNet, MotionSize, Wish
from ...sampling.schedule import TIMESTEPS, training_signal
from ...skeleton.anatomy import anatomy_of
from ...skeleton.features import CONTACTS, body_in, feature_count, travel_in
from ...weights.sentences import SentenceEncoder
from ..objective import Objective
from .library import Library
from .restyling import Restyler
from .windows import Window, Windows

_SIGNAL = torch.from_numpy(training_signal()).float()
_LEAST_SPREAD = 0.12  # so that a joint that hardly moves isn't blown up into noise
_WORD_NOISE = 0.5  # other wordings land near the ones that it saw
_PHRASINGS_PER_PAIR = 24
_MADE_UP = 0.4  # of a batch
# In squared metres, these are small beside the features' own error.
_POSITION, _VELOCITY, _CONTACT = 20, 60, 60


class MotionPhase(Objective):
    def __init__(self, library: Library, encoder: SentenceEncoder) -> None:
        super().__init__()
        self.skeleton = library.skeleton
        self.network = MotionNet(MotionSize(feature_count(self.skeleton)))
        clips = library.split(held_out=False)
        self.windows = Windows(clips, self.network.size.frames)
        self.restyler = Restyler(clips, self.network.size.frames)
        features = self.windows.everything()
        self.network.mean.copy_(features.mean(0))
        self.network.spread.copy_(features.std(0).nan_to_num().clamp(min=_LEAST_SPREAD))

        wordings = library.notes.wordings or {}
        self.said = {w: [w, *wordings.get(w, ())] for w in (*library.actions, *library.styles)}
        pairs = sorted({(clip.action, clip.style) for clip in clips})
        self.styled = {pair: self._phrasings(*pair) for pair in pairs}
        alone = {action: self._phrasings(action, "") for action in library.actions}
        self.styled |= {(action, ""): texts for action, texts in alone.items()}
        texts = sorted({t for group in (*self.said.values(), *self.styled.values()) for t in group})
        embeddings = encoder(texts)
        self.network.sentence_mean.copy_(embeddings.mean(0))
        self.sentences: dict[str, Tensor] = dict(
            zip(texts, self.network.centred(embeddings), strict=True)
        )

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        network, drawn = self.network, (self.windows.draw(random) for _ in range(batch))
        windows = [
            self.restyler.restyled(each, random) if random.random() < _MADE_UP else each
            for each in drawn
        ]
        device = network.mean.device
        true = torch.stack([window.features for window in windows]).to(device)
        real = torch.stack([window.real for window in windows]).to(device)
        clean = network.standardised(true)
        wish = Wish.joined([self._wish(*each, random) for each in zip(windows, clean, strict=True)])
        # What is done, and when, is settled while the noise is heavy.
        evenly = (torch.randperm(batch) + torch.rand(batch)) / batch
        timesteps = ((TIMESTEPS - 1) * (1 - evenly**1.3)).round().long()
        signal = _SIGNAL[timesteps].view(-1, 1, 1).to(device)
        noisy = signal * clean + (1 - signal**2).sqrt() * torch.randn_like(clean)
        guess = network(noisy, timesteps.to(device), wish, real).float()

        def mean(errors: Tensor) -> Tensor:
            weights = real[:, : errors.shape[1]] * (0.25 + 3 * signal[:, 0]).clamp(max=1)
            return (errors.square().flatten(2).mean(2) * weights).mean()

        (body, soles), (true_body, true_soles) = map(self._joints, (network.restored(guess), true))
        planted = true[:, :-1, CONTACTS, None]
        return {
            "features": mean(guess - clean),
            "position": _POSITION * mean(body - true_body),
            "velocity": _VELOCITY * mean((body - true_body).diff(dim=1)),
            "contact": _CONTACT * mean(planted * (soles - true_soles).diff(dim=1)),
        }

    def _joints(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Every joint from the root, and the soles in the world."""
        body, (turns, root) = body_in(features, self.skeleton), travel_in(features)
        return body, body[:, :, anatomy_of(self.skeleton).soles] @ turns.mT + root[:, :, None]

    def _wish(self, window: Window, clean: Tensor, random: Random) -> Wish:
        action, style = window.clip.action, window.clip.style
        where = random.choices(["text", "own", "nowhere"], [4, 4, 2])[0] if style else "nowhere"
        where = where if (action, style) in self.styled else "own"  # a made-up pair has no sentence
        text = random.choice(self.styled[action, style if where == "text" else ""])
        manner = random.choice(self.said[style]) if where == "own" else ""
        hint, trust = clean.clone(), torch.zeros_like(clean[:, :1])
        if is_rough := random.random() < 0.15:
            hint, trust = _roughened(clean), trust + ROUGH
        chance = random.random()  # guidance needs a few with no text, and fewer with no words
        text, manner = text * (chance >= (0.4 if is_rough else 0.1)), manner * (chance > 0.07)
        if window.real[0] and (known := random.choices([0, 1, 3], [7, 1, 2])[0]):
            hint[:known], trust[:known] = clean[:known], EXACT
            hint[:known] += 0.1 * torch.randn_like(hint[:known])
        speed = clean.new_tensor([window.speed if random.random() < 0.5 else -1])
        what, how = (self._embedded(each, random).to(clean) for each in (text, manner))
        return Wish(what[None], how[None], speed[None], hint[None], trust[None])

    def _embedded(self, text: str, random: Random) -> Tensor:
        if not text:
            return torch.zeros(self.network.size.sentence)
        embedding = self.sentences[text]
        return embedding.add(torch.randn_like(embedding), alpha=_WORD_NOISE * random.random())

    def _phrasings(self, action: str, style: str) -> list[str]:
        random = Random(action + style)
        forms = ["{1}", "{1}", "a {1}", "she {1}", "someone {1}", "the man {1} in the park"]
        if style:
            forms = ["a {0} {1}", "{0} {1}", "{1}, {0}", "a {0} person {1}", "{1} in a {0} way"]
        drawn = (
            random.choice(forms).format(
                *map(random.choice, (self.said.get(style, [""]), self.said[action]))
            )
            for _ in range(_PHRASINGS_PER_PAIR * (1 if style else 3))
        )
        return [forms[0].format(style, action)] * 4 + list(drawn)


def _roughened(clean: Tensor) -> Tensor:
    """Blurred, shaky and in another posture, so that style has to come from the words."""
    blurred = F.avg_pool1d(F.pad(clean.T[None], (2, 2), mode="replicate"), 5, stride=1)[0].T
    blur, shake, posture = torch.rand(3).tolist()
    noise = 0.6 * shake * torch.randn_like(clean) + 0.8 * posture * torch.randn_like(clean[:1])
    rough: Tensor = clean.lerp(blurred, blur) - posture * clean.mean(0) + noise
    return rough
