"""Writes a turn's reply. Code decides who speaks and what was refused, and a model finds words."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rapidfuzz import fuzz

from ..story.reply import Reply
from ..story.stats import DEFAULT_CHARACTER_NAME
from .chat_lines import LineFormat
from .language_model import LanguageModel
from .plain_replies import english_account, plain_line, plain_narration
from .played_scene import PlayedScene
from .reply_languages import ENGLISH
from .reply_prompt import reply_prompt
from .translation import translated

OnWords = Callable[[str], None]  # is given the reply's text so far

_MAX_SPEAKERS, _ATTEMPT_COUNT, _IDEA_COUNT = 2, 2, 3
_NARRATION_WORDS, _LONE_NARRATION_WORDS, _SPEECH_WORDS, _SUGGESTION_WORDS = 7, 16, 8, 4
_REPEAT_SIMILARITY = 85  # per cent


class ReplyWriter:
    def __init__(self, scene: PlayedScene, model: LanguageModel, seed: int) -> None:
        self._scene, self._language, self._model = scene, scene.language, model
        self._speakers = scene.speakers[:_MAX_SPEAKERS]
        self._chat = model.chat(reply_prompt(scene, self._event(), self._speakers), seed)
        self._reply = Reply()

    def write(self, on_words: OnWords) -> Reply:
        self._reply = Reply(self._narration(on_words), self._scene.player_speech)
        on_words(self._reply.text)
        for speaker in self._speakers:
            self._add_speech(speaker, on_words)
            on_words(self._reply.text)
        return self._reply

    def suggested_speech(self) -> list[str]:
        """A move in which the player answers the reply. It needs them awake, and a listener."""
        player, is_asleep = self._scene.player, self._scene.turn.action.startswith("sleep")
        if is_asleep or not (player and self._scene.listeners):
            return []
        line = self._line(self._script(player), _SUGGESTION_WORDS)
        move = self._language.says if player != DEFAULT_CHARACTER_NAME else '"{text}"'
        return [move.format(speaker=player, text=line)] if line else []

    def suggested_actions(self) -> Iterator[str]:
        """Moves that follow from the reply, unless the world draws only its own few actions."""
        scene, language = self._scene, self._language
        if scene.context.vocabulary or scene.tired_names:
            return
        answer = f"{self._script()}\n\n{language.ideas_heading}"
        for name in scene.turn.names[:1] * _IDEA_COUNT:
            opening = name + language.subject_marker
            if idea := self._line(f"{answer}\n- ", 1, opening=opening):
                answer += f"\n- {idea}"
                yield idea.rstrip(".。")

    def _narration(self, on_words: OnWords) -> str:
        """A refusal is told in code's own words, so that no model can turn it round."""
        scene, language = self._scene, self._language
        if not scene.refusals:
            words = _NARRATION_WORDS if self._speakers else _LONE_NARRATION_WORDS
            return self._line(f"{language.narrator}:", words, on_words) or plain_narration(scene)
        if scene.tired_refusal and (language is ENGLISH or language.tired_narration):
            return plain_narration(scene)
        reasons = (translated(each, scene, self._model) for each in scene.refusals)
        return language.refusal_opening + " ".join(reasons)

    def _add_speech(self, speaker: str, on_words: OnWords) -> None:
        scene, language, opening = self._scene, self._language, ""
        if speaker in scene.tired_names:
            opening = language.tired_opening
        elif scene.fact_refusals and speaker == self._speakers[0]:
            opening = language.objection_opening

        def with_line(text: str) -> Reply:
            speech = scene.speech_by(speaker, text)
            return replace(self._reply, speech=(*self._reply.speech, speech))

        text = self._line(
            self._script(speaker),
            _SPEECH_WORDS,
            lambda text: on_words(with_line(text).text),
            opening,
        )
        if text := text or plain_line(scene, speaker):
            self._reply = with_line(text)

    def _line(
        self, answer: str, words: int, on_text: OnWords | None = None, opening: str = ""
    ) -> str:
        """Writes a line that is new and whole. It is empty if the model can't."""
        scene = self._scene
        earlier_lines = [
            line
            for reply in (*scene.recap.replies, scene.recap.rejected_reply, self._reply)
            for line in (reply.narration, *(speech.text for speech in reply.speech))
        ]
        earlier_lines += [line for each in scene.context.people for line in each.example_lines[:2]]
        line_format = LineFormat(self._language, words, scene.names, opening)
        # A name in kana or Han is many tokens long, so the ban on repeats would misspell it.
        phrases = earlier_lines
        for spelling in scene.name_spellings.values():
            phrases = [phrase.replace(spelling, " ") for phrase in phrases]
        for _ in range(_ATTEMPT_COUNT):
            line = self._chat.write_line(answer, line_format, phrases, on_text)
            if line and all(fuzz.ratio(line, old) < _REPEAT_SIMILARITY for old in earlier_lines):
                return line
        return ""

    def _script(self, next_speaker: str = "") -> str:
        """The reply so far as the model's own answer, up to the next speaker's opening quote."""
        speech_line = self._language.speech.format
        lines = [f"{self._language.narrator}: {self._reply.narration}"]
        lines += (speech_line(speaker=s.speaker, text=s.text) for s in self._reply.speech)
        if next_speaker:
            lines.append(speech_line(speaker=next_speaker, text="")[:-1])
        return "\n".join(lines)

    def _event(self) -> str:
        """What happens. The model never sees a refused command, so it can't play it anyway."""
        scene = self._scene
        if scene.refusals:
            return f"{' '.join(scene.refusals)} So what {scene.player} tries doesn't happen."
        # Nor does the narrator see the player's line, which it would only say a second time.
        return scene.speech.action or english_account(scene)
