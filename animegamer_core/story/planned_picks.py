"""The picks that a story will have after a run, for the files that are saved while it lasts."""

from dataclasses import replace

from .picks import Pick, TakeSettings, pick_of, picks_of, shot_key
from .reuse import PlannedTurn, RunRequest
from .run import Run


def planned_picks(run: Run) -> list[Pick]:
    store, earlier_turns = run.start.store, run.start.turns()
    picks = picks_of(earlier_turns, store)
    picked_files = {turn.take.file for turn in earlier_turns if turn.take}
    for planned in run.plan:
        saved_pick = None
        if planned.source and planned.source.takes:
            turn = replace(planned.source, shot=planned.shot, picked=planned.take_index or 0)
            saved_pick = pick_of(turn, store, picked_files)
            if planned.take_index is not None:
                picked_files.add(turn.takes[planned.take_index].file)
        if planned.needs_drawing:
            picks.append(_pick_to_draw(planned, saved_pick, run.request))
        elif saved_pick:
            picks.append(saved_pick)
    return picks


def _pick_to_draw(planned: PlannedTurn, first_pick: Pick | None, request: RunRequest) -> Pick:
    """`first_pick` describes the first take of the turn, if that is saved already."""
    shot_id, instruction_hash = shot_key(planned.shot)
    take = TakeSettings(planned.take_seed, planned.quality, request.fast_lora_for(planned.quality))
    first_pick = first_pick or Pick(
        shot_id=shot_id,
        instruction_hash=instruction_hash,
        turn_id=planned.id,
        take_cache_key=planned.cache_keys.take,
        shot_seed=planned.seed,
        take=planned.first_take or take,
    )
    return replace(
        first_pick,
        take=take,
        first_take=None if first_pick.take == take else first_pick.take,
        loop_quality=request.renderer.quality,
        mismatch="settings" if planned.renderer_changed_since_lock else "",
    )
