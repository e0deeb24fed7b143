"""Has a language model put a sentence that code wrote in English into the player's language."""

from .chat_lines import LineFormat
from .language_model import ChatPrompt, LanguageModel
from .played_scene import PlayedScene
from .reply_languages import ENGLISH, reply_language

_RULES = "You translate one short sentence from a story. Keep it in the present tense."


def translated(sentence: str, scene: PlayedScene, model: LanguageModel) -> str:
    """The sentence stays in English if the model can't finish it."""
    language = scene.language
    names = tuple(name for name in scene.memory.names(scene.context) if name in sentence)
    if language in (ENGLISH, reply_language([sentence], names)):
        return sentence
    target = language.name or f'the language of "{scene.last_words[:200]}"'
    request = f"Translate into {target}: {sentence}"
    subject = next((name for name in names if sentence.startswith(f"{name} ")), "")
    line_format = LineFormat(
        language, 1, names, opening=subject and subject + language.subject_marker
    )
    return model.chat(ChatPrompt(_RULES, request), None).write_line("", line_format) or sentence
