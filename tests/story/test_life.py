import pytest
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core.errors import AnimeGamerError
from animegamer_core.story.life import EXAMPLE_LIFE_RULES, checked_life, parse_life
from animegamer_core.story.stats import StatChanges, StatEffect, StatRules
from animegamer_core.story.story import Story


def lived(folder, rules, actions):
    story = Story(folder)
    for action in actions:
        stats = story.stats_after(
            StatEffect(StatChanges(), ("Mira",), action), StatRules(life=rules)
        )
        story = story.record(action, stats=stats)
    return [turn.stats for turn in story.turns()]


def test_an_event_fires_once_each_time_that_its_threshold_is_crossed(tmp_path):
    stats = lived(tmp_path, EXAMPLE_LIFE_RULES, ["wave"] * 5 + ["is eating rice", "cheats", "wave"])
    assert [each.of_lead["hunger"] for each in stats] == [35, 50, 65, 80, 95, 50, 65, 80]
    fired = [[event.text for event in each.events] for each in stats]
    assert fired == [[], [], [], ["Mira eats"], [], [], [], ["Mira eats"]]


@pytest.mark.parametrize("deed", ["dance", "dances # why", "dancing"])
def test_a_deed_may_be_in_any_form(tmp_path, deed):
    (stats,) = lived(tmp_path, f"social +9 on {deed}", ["quickly dance"])
    assert stats.of_lead["social"] == 59


@given(st.integers(0, 100), st.integers(-100, 100))
def test_a_stat_stays_within_its_limits(tmp_path_factory, start, step):
    rules = f"Sweet Tooth = {start}\r\n# why\r\nsweet tooth {step:+} every turn."
    stats = lived(tmp_path_factory.mktemp("life"), rules, "ab")
    assert stats[-1].of_lead["sweet tooth"] == min(max(start + 2 * step, 0), 100)


@given(
    st.lists(st.sampled_from([*EXAMPLE_LIFE_RULES.split(), "\n", "#", "social", "-", "猫"])).map(
        " ".join
    )
)
def test_rules_are_read_or_their_line_is_named(text):
    try:
        outcome = parse_life(checked_life(text)) == parse_life(text)
    except AnimeGamerError as error:
        outcome = str(error).startswith("Line ")
    assert outcome


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nhunger +5 each turn", "Line 2: there is no stat 'hunger'"),
        ("stamina starts at 5", "on the Story node"),
        ("luck starts at 500", "Use a number from 0 to 100"),
        ("be happy", "Rules look like"),
        ("#" * 30_000, "Shorten"),
    ],
    ids=range(5),
)
def test_a_bad_rule_is_explained(text, message):
    with pytest.raises(AnimeGamerError, match=message):
        parse_life(text)
