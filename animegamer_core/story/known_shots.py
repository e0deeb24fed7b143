"""Keeps the ids of a story's shots for a list that has none, such as a file that is edited."""

from dataclasses import dataclass, field, replace

from ..files import digest, read_record, write_record
from ..script.ids import is_derived, with_ids
from ..script.revision import Change, changes_between
from ..script.shot import Script
from ..script.shot_matching import ShotMatching, with_inherited_id
from .picks import with_ids_of_picks
from .store import SHOTS_FILE, StoryStore
from .story import Story
from .turn import STORY_FORMAT, TurnId, turn_number

_MAX_LISTS = 100


@dataclass(frozen=True, kw_only=True)
class KnownShots:
    format: int = STORY_FORMAT
    after: TurnId | None = None  # the turn that the script goes on from
    script: Script = ()  # as it was last played or edited
    # The ids that earlier lists were given, by each list's hash, so that undoing an edit is exact.
    lists: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The id of the first shot that was left behind, each time that the story was branched.
    branched_from: tuple[str, ...] = ()


def assign_shot_ids(story: Story, shot_list: Script) -> Script:
    """Gives every shot of the list an id. `story` stands before the list's first shot."""
    if story.at_latest or _has_own_ids(shot_list):
        return with_ids(shot_list)
    record = known_shots(story)
    if story.picks and not record.script:
        return with_ids(with_ids_of_picks(shot_list, story.picks))
    if len(ids := record.lists.get(_list_key(shot_list), ())) == len(shot_list):
        return with_ids(list(map(with_inherited_id, shot_list, ids)))
    return ShotMatching(record.script, shot_list).script_with_ids()


def save_shot_ids(story: Story, shot_list: Script, identified_script: Script) -> None:
    """Saves the ids that a list's shots were given, for `assign_shot_ids` on the next run."""
    if story.at_latest:  # each run adds new shots to the end, so there is nothing to find again
        return
    record = known_shots(story)
    lists = record.lists
    if not _has_own_ids(shot_list):
        lists = lists | {_list_key(shot_list): tuple(shot.id for shot in identified_script)}
    newest_lists = dict(list(lists.items())[-_MAX_LISTS:])
    new_record = KnownShots(
        after=story.head,
        script=identified_script,
        lists=newest_lists,
        branched_from=_branched_from(story, record.script, identified_script),
    )
    if new_record != record or not (story.folder / SHOTS_FILE).exists():
        with story.store.write_lock():
            write_record(story.folder / SHOTS_FILE, new_record)


def changes_to_story(story: Story, script: Script) -> tuple[Change, ...]:
    """What a script changes in the story's latest branch."""
    played_script = _latest_shots(story)
    return changes_between(played_script, script) if played_script else ()


def known_shots(story: Story) -> KnownShots:
    """The shots saved for a script that follows `story`, or else those of the latest branch."""
    if (record := saved_known_shots(story.store)) and record.after == story.head:
        return record
    return KnownShots(after=story.head, script=_latest_shots(story))


def saved_known_shots(store: StoryStore) -> KnownShots | None:
    path, fix = (
        store.folder / SHOTS_FILE,
        "Delete it, and it will be rebuilt from the story's saved turns.",
    )
    return read_record(path, KnownShots, STORY_FORMAT, fix) if path.exists() else None


def _branched_from(story: Story, old_script: Script, script: Script) -> tuple[str, ...]:
    """A story is branched by cutting its script short, or by starting one after an earlier turn."""
    saved = saved_known_shots(story.store) or KnownShots()
    old_ids, ids = [shot.id for shot in old_script], [shot.id for shot in script]
    if story.head and story.head != saved.after:
        left_ids = old_ids[:1]
    else:
        left_ids = old_ids[len(ids) :][:1] if old_ids[: len(ids)] == ids else []
    return tuple(dict.fromkeys((*saved.branched_from, *left_ids)))


def _latest_shots(story: Story) -> Script:
    latest_branch = replace(story, head=story.store.index().latest)
    turns = latest_branch.turns()[turn_number(story.head) :]
    follows_head = bool(turns) and turns[0].parent == story.head
    return with_ids([turn.shot for turn in turns]) if follows_head else ()


def _has_own_ids(shot_list: Script) -> bool:
    """Whether the panel has written every shot's id down, so that nothing needs matching."""
    return len({shot.id for shot in shot_list if is_derived(shot.id)}) == len(shot_list)


def _list_key(shot_list: Script) -> str:
    return digest([(shot.id, shot.instruction, shot.action, shot.cells) for shot in shot_list])
