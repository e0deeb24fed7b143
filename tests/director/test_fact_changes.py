"""Commands change the facts, and questions are answered from them."""

import pytest
import torch

from animegamer_core.director.answers import answer_question, is_question
from animegamer_core.director.director import Director
from animegamer_core.director.fact_changes import MAX_CHANGES, MAX_HELD_THINGS, checked_changes
from animegamer_core.director.memory import StoryMemory, parts_of_turn, scene_context
from animegamer_core.director.turn_facts import settle_facts
from animegamer_core.script.people import Person
from animegamer_core.story.facts import FactChange, Facts, facts_cell, parse_fact_changes
from animegamer_core.story.stats import StatChanges

KNOWN = """Mira has the brass key. Tomo has the map. Kiko wears the straw hat.
The lantern lies on the beach. Yuki trusts Kiko. Mira has the 鍵. Mira has the 钥匙."""
NO_ANSWER = "The story doesn't say."


class ScriptedModel:
    """Gives one answer to whatever it is asked, and keeps the questions."""

    def __init__(self, answer):
        self.answer, self.queries = answer, []

    def choose(self, prompt, answers):
        return answers[-1]

    def scores(self, prompt, answers):
        self.queries.append(prompt.query)
        return torch.tensor([9.0 * (each == self.answer) for each in answers]).log_softmax(0)


@pytest.fixture(scope="module")
def context(starter):
    aliases = {"Mira": "米拉", "Tomo": "托莫", "Kiko": "琪可"}
    return scene_context(starter, [Person(n, aliases=(alias,)) for n, alias in aliases.items()])


def memory_with(text):
    return StoryMemory(facts=Facts().after(parse_fact_changes(text)))


def settled(command, context, model=None):
    memory = memory_with(KNOWN)
    return settle_facts(command, Director(context).read(memory, command), memory, context, model)


def played(context, *commands):
    """Gives the facts after the commands, and the last instruction."""
    memory = StoryMemory()
    for command in commands:
        decision = Director(context).direct(memory, command, 0)
        turn = parts_of_turn(decision.instruction, context)
        memory = memory.after(turn, StatChanges(), decision.fact_changes)
    return memory.facts, decision.instruction


def rows(table):
    return [tuple(map(str.strip, row.split("=>"))) for row in table.strip().splitlines()]


@pytest.mark.parametrize(
    ("command", "wanted"),
    rows("""
    Mira gives the key to Tomo => Tomo has the brass key.
    mira hands tomo the brass key => Tomo has the brass key.
    Mira carefully passes her key over to Kiko. => Kiko has the brass key.
    Mira hands over the key to Yuki for safekeeping => Yuki has the brass key.
    With a sigh, Mira lends the key to the fox girl => Kiko has the brass key.
    Mira tosses Kiko the key => Kiko has the brass key.
    Mira entrusts Yuki with the key => Yuki has the brass key.
    Mira presses the key into Tomo's hand => Tomo has the brass key.
    Mira slips the key into Kiko's pocket => Kiko has the brass key.
    Mira leaves the key with Yuki => Yuki has the brass key.
    Mira lets Tomo keep the key => Tomo has the brass key.
    Mira decides to give the key back to Kiko => Kiko has the brass key.
    Mira takes the key to Yuki => Yuki has the brass key.
    Mira loses the key to Tomo in a bet => Tomo has the brass key.
    Tomo asks Mira for the key, and she hands it over => Tomo has the brass key.
    Mira meets Kiko and gives her the key => Kiko has the brass key.
    Mira finds Tomo in the town and hands him the key => Tomo has the brass key.
    The key is handed to Kiko by Mira => Kiko has the brass key.
    Yuki is given the key => Yuki has the brass key.
    The key now belongs to Yuki => Yuki has the brass key.
    The key is stolen by Kiko => Kiko has the brass key.
    Kiko steals Mira's key while she sleeps => Kiko has the brass key.
    While Mira sleeps, Kiko snatches the key from her => Kiko has the brass key.
    Yuki borrows the map from Tomo => Yuki has the map.
    Kiko runs off with the map => Kiko has the map.
    Kiko wins the map off Tomo => Kiko has the map.
    Tomo trades the map for Mira's key => Mira has the map. Tomo has the brass key.
    Tomo gives Yuki flowers => Yuki has the flowers.
    Tomo buys a music box for Yuki => Yuki has the music box.
    Yuki picks up a silver whistle on the beach => Yuki has the silver whistle.
    Yuki picks the lantern up => Yuki has the lantern.
    Yuki digs up an old, rusty compass => Yuki has the old rusty compass.
    Yuki spots a shiny shell in the sand and pockets it => Yuki has the shiny shell.
    Yuki finds a fishing rod by the pier => Yuki has the fishing rod.
    In town, Yuki buys a jar of jam and a kite => Yuki has the jar of jam. Yuki has the kite.
    Yuki is carrying a wooden flute => Yuki has the wooden flute.
    Yuki has a teddy bear => Yuki has the teddy bear.
    Yuki has found a ring => Yuki has the ring.
    Yuki walks to the town carrying a basket => Yuki has the basket.
    Yuki finds a map => Yuki has the second map.
    Yuki finds a red key => Yuki has the red key.
    Yuki finds a coin and gives it to Tomo => Yuki has the coin. Tomo has the coin.
    The old man gives Yuki a letter => Yuki has the letter.
    Mira puts the key in her pocket =>
    Mira drops the key on the mountain => The brass key lies on the mountain.
    Mira puts the key down => The brass key lies in the meadow.
    Mira leaves the key behind in the town => The brass key lies in the town.
    Mira hides the key under a flat rock => The brass key lies under a flat rock in the meadow.
    At the beach, Tomo buries the map in the sand => The map lies in the sand on the beach.
    The key falls into the well => The brass key lies in the well in the meadow.
    Mira gives the key to the guard => The brass key lies with the guard in the meadow.
    Tomo lets go of the map => The map lies in the meadow.
    Yuki takes hold of the lantern => Yuki has the lantern.
    Tomo burns the map => Nobody has the map.
    Tomo throws the map away => Nobody has the map.
    Yuki puts on a warm coat => Yuki wears the warm coat.
    Yuki pulls her mittens on => Yuki wears the mittens.
    Yuki changes into a yukata => Yuki wears the yukata.
    Yuki ties a pink ribbon in her hair => Yuki wears the pink ribbon.
    Yuki is wearing a green scarf => Yuki wears the green scarf.
    Kiko takes off her hat => Kiko has the straw hat.
    Kiko puts the hat on Tomo's head => Tomo has the straw hat. Tomo wears the straw hat.
    Kiko swaps her straw hat for a felt one => Kiko has the straw hat. Kiko wears the felt hat.
    Kiko takes off the hat and gives it to Yuki => Kiko has the straw hat. Yuki has the straw hat.
    Mira gets angry at Tomo => Mira is angry with Tomo.
    Tomo breaks his promise to Mira, and she is furious => Mira is furious with Tomo.
    Mira is very grateful to Kiko for her help => Mira is grateful to Kiko.
    Tomo falls in love with Yuki => Tomo is in love with Yuki.
    Tomo has a secret crush on Yuki => Tomo has a crush on Yuki.
    Mira begins to trust Tomo => Mira trusts Tomo.
    Mira decides that she hates Tomo => Mira hates Tomo.
    Mira tells Tomo that she loves him => Mira loves Tomo.
    Yuki no longer trusts Kiko => Yuki does not trust Kiko.
    Yuki stops trusting Kiko => Yuki does not trust Kiko.
    Mira hugs Tomo and forgives him => Mira forgives Tomo.
    Kiko is scared of Tomo => Kiko is scared of Tomo.
    Mira and Kiko become best friends => Mira is friends with Kiko. Kiko is friends with Mira.
    Tomo stays on the beach while Mira runs to the town => Tomo is on the beach.
    Mira gives the key to Tomo, who puts it in his pocket => Tomo has the brass key.
    Mira throws the key to Kiko and she catches it => Kiko has the brass key.
    Mira offers the key to Tomo and he accepts => Tomo has the brass key.
    Yuki sees a ring lying on the path and takes it => Yuki has the ring.
    Yuki stumbles upon a diary => Yuki has the diary.
    Yuki finds a toy train => Yuki has the toy train.
    Yuki finds a shady spot =>
    Yuki keeps the ticket safe => Yuki has the ticket.
    Tomo forgets his map on the mountain => The map lies on the mountain.
    A seagull steals the map => The map lies with the seagull in the meadow.
    Tomo gets dressed in a raincoat => Tomo wears the raincoat.
    Kiko takes off her hat and dons a red one => Kiko has the straw hat. Kiko wears the red hat.
    Kiko changes from her hat into a red one => Kiko has the straw hat. Kiko wears the red hat.
    Kiko replaces her hat with a helmet => Kiko has the straw hat. Kiko wears the helmet.
    Yuki loops a chain round her neck => Yuki wears the chain.
    Kiko persuades Mira to give her the key => Kiko has the brass key.
    Mira turns the key over to Kiko => Kiko has the brass key.
    Mira, who is tired, gives the key to her friend Yuki => Yuki has the brass key.
    Kiko wonders who has the key =>
    Tomo leaves the map on the beach and walks to the town => The map lies on the beach.
    Mira is very cross with Tomo => Mira is cross with Tomo.
    Mira feels bitter towards Tomo => Mira feels bitter towards Tomo.
    Mira looks up to Tomo => Mira admires Tomo.
    Tomo earns Mira's trust => Mira trusts Tomo.
    Tomo spoils Yuki's day and she is furious => Yuki is furious with Tomo.
    Yuki trusts Mira instead of Kiko => Yuki feels nothing for Kiko. Yuki trusts Mira.
    Mira is angry with Tomo about Kiko => Mira is angry with Tomo.
    Kiko picks up the lantern Mira left => Kiko has the lantern.
    Kiko finds the lantern where Mira left it => Kiko has the lantern.
    Next to Tomo, Yuki finds a coin => Yuki has the coin.
    Tomo moves the lantern to the town => The lantern lies in the town.
    Kiko puts on a beret instead => Kiko has the straw hat. Kiko wears the beret.
    Mira falls for Tomo => Mira is in love with Tomo.
    Mira and Tomo walk to the town =>
    Mira does not give the key to Tomo =>
    Mira refuses to give Tomo the key =>
    Tomo tries to steal the key =>
    Tomo asks Mira to give him the key =>
    Tomo almost drops the map =>
    Mira shows the key to Tomo =>
    Mira offers Tomo the key =>
    Tomo dreams that he has the key =>
    Tomo looks for the key =>
    Mira says "I gave the key to Tomo" =>
    Mira takes a nap =>
    Mira gives Tomo a big hug =>
    Mira has lunch =>
    Mira eats an apple =>
    Mira dances like Tomo =>
    Mira likes the hat that Kiko made =>
    Mira leaves the meadow =>
    Mira leaves the inn with Tomo => Tomo is in the meadow.
    Tomo takes Mira to the town => Mira is in the town.
    Hours pass =>
    ミラがトモに鍵を渡す => Tomo has the 鍵.
    ミラは鍵をキコにあげた => Kiko has the 鍵.
    ユキが浜辺で青い貝殻を拾う => Yuki has the 青い貝殻.
    ユキちゃんがおにぎりを買って、トモに渡す => Yuki has the おにぎり. Tomo has the おにぎり.
    トモがミラから鍵を受け取る => Tomo has the 鍵.
    トモはミラに鍵をもらった => Tomo has the 鍵.
    ユキが剣を手に入れる => Yuki has the 剣.
    ミラが鍵を木の下に隠す => The 鍵 lies at 木の下.
    ユキが帽子をかぶる => Yuki wears the 帽子.
    ミラはトモが好きになる => Mira likes Tomo.
    ミラはトモに怒っている => Mira is angry with Tomo.
    ユキはキコを信じていない => Yuki does not trust Kiko.
    ミラはトモに鍵を渡さない =>
    ミラが手を振る =>
    米拉把钥匙交给托莫 => Tomo has the 钥匙.
    米拉把钥匙给了琪可。 => Kiko has the 钥匙.
    米拉送给托莫一朵花 => Tomo has the 花.
    琪可在海滩上捡到一个贝壳 => Kiko has the 贝壳.
    琪可捡起一把剑，然后递给托莫 => Kiko has the 剑. Tomo has the 剑.
    托莫从米拉那里拿走了钥匙 => Tomo has the 钥匙.
    米拉把钥匙藏在树下 => The 钥匙 lies at 树下.
    托莫戴上帽子 => Tomo wears the 帽子.
    米拉很喜欢托莫 => Mira likes Tomo.
    米拉生托莫的气 => Mira is angry with Tomo.
    米拉不再信任琪可 => Mira does not trust Kiko.
    米拉不想把钥匙给托莫 =>
    """),
)
def test_a_command_changes_what_it_says_and_no_more(context, command, wanted):
    result = settled(command, context)
    assert (facts_cell(result.changes).replace("\n", " "), result.refusals) == (wanted, ())
    assert facts_cell(parse_fact_changes(wanted)) == facts_cell(result.changes)


@pytest.mark.parametrize(
    ("command", "refusal"),
    rows("""
    Tomo gives the key to Kiko => Tomo doesn't have the brass key.
    Kiko takes the key from Tomo => Tomo doesn't have the brass key.
    Tomo drops the key => Tomo doesn't have the brass key.
    Yuki puts the straw hat on Tomo => Yuki doesn't have the straw hat.
    Yuki gives Tomo the lantern => Yuki doesn't have the lantern.
    Mira gives the key to Zorblat => There is nobody called Zorblat in this story.
    """),
)
def test_what_cannot_be_done_is_refused(context, command, refusal):
    result = settled(command, context)
    assert (result.changes, result.refusals) == ((), (refusal,))


def test_sizes_are_bounded(context):
    coins = [FactChange("holds", "Mira", f"coin {n}") for n in range(MAX_HELD_THINGS + 1)]
    accepted, refusals = checked_changes(coins, Facts(), context)
    assert (len(accepted), refusals) == (MAX_CHANGES, ("That is too much for one turn.",))
    laden = Facts().after(coins[:-1])
    assert checked_changes(coins[-1:], laden, context) == ((), ("Mira can't carry any more.",))
    assert not checked_changes([FactChange("holds", "Mira", "x" * 81)], Facts(), context)[0]


@pytest.mark.parametrize(
    ("command", "answer", "wanted"),
    rows("""
    Kiko wheedles the key out of Mira => Kiko => Kiko has the brass key.
    Mira smuggles the key to Tomo => Tomo => Tomo has the brass key.
    Tomo shreds the map => destroyed => Nobody has the map.
    Tomo folds the map => unchanged =>
    Tomo smuggles the key to Kiko => Kiko =>
    Tomo insults Yuki => angry => Yuki is angry with Tomo.
    """),
)
def test_the_model_decides_an_unknown_verb_and_code_checks_it(context, command, answer, wanted):
    model = ScriptedModel(answer)
    assert (facts_cell(settled(command, context, model).changes), len(model.queries)) == (wanted, 1)


@pytest.mark.parametrize(
    "command",
    ["Mira runs on the beach", "Mira waves at Tomo", "Mira gives Tomo the key", "ミラが踊る"],
)
def test_the_model_is_not_asked_what_code_knows(context, command):
    settled(command, context, model := ScriptedModel("Tomo"))
    assert not model.queries


@pytest.mark.parametrize(
    ("commands", "question", "wanted"),
    rows("""
    Mira has a map|Tomo snatches it from her => Who has it? => Tomo has the map.
    Mira has a map|Kiko yanks it out of her hands => Who has it? => Kiko has the map.
    Mira has a map|Tomo takes it => Who has it? => Tomo has the map.
    Mira has a map|Tomo takes it easy => Who has it? => Mira has the map.
    Mira has a seashell|Tomo takes the shell => Who has the seashell? => Tomo has the seashell.
    Mira has a carpet|Tomo takes the pet => Who has the carpet? => Mira has the carpet.
    Mira has a red cup and a blue cup|She gives Tomo the red one => Who has the red cup? => \
Tomo has the red cup.
    Yuki wears a hat and gloves|Yuki peels the gloves off => How is Yuki dressed? => \
Yuki wears the hat.
    Mira has a map|She turns it over to Tomo => Who has it? => Tomo has the map.
    Mira has a map|Kiko claims that she has the map => Who has it? => Mira has the map.
    Mira has a map|She stuffs it into her pocket => Who has it? => Mira has the map.
    Mira has a map|She slides it under the mat => Where is it? => \
The map lies under the mat in the meadow.
    Yuki laces up her boots => What is Yuki wearing? => Yuki wears the boots.
    Yuki eats in the town|Yuki almost goes to the beach => Where is Yuki? => Yuki is in the town.
    Yuki eats in the town|She hopes to see the beach one day => Where is Yuki? => \
Yuki is in the town.
    A festival kicks off in the town => What is going on? => The event is a festival.
    The rain stops and a fog rolls in => How is the weather? => The event is a fog.
    A parade begins|The parade is over => What is going on? => The story doesn't say.
    ミラが鍵を拾う|ミラはそれをトモに渡す => 誰が鍵を持っている？ => 鍵はTomoが持っています。
    米拉捡到一把铜钥匙|米拉把它交给托莫 => 谁有钥匙？ => 铜钥匙在托莫手里。
    """),
)
def test_a_command_may_refer_to_earlier_turns(context, commands, question, wanted):
    facts, _ = played(context, *commands.split("|"))
    assert answer_question(question, facts, context).text == wanted


@pytest.mark.parametrize("has_world", [True, False])
@pytest.mark.parametrize(
    "wish",
    [
        "Kiko wants to go to the beach",
        "She really hopes to dance on the mountain at night",
        "Kiko would like to sit and eat on the beach",
        "Kiko wishes she could sleep in the meadow",
        "Kiko waves and longs to visit the beach",
        "Kiko wants to wear a red scarf",
        "Kiko wants Tomo to run to the beach",
    ],
)
def test_a_wish_changes_no_fact(context, has_world, wish):
    context = context if has_world else scene_context(None)
    opening = "Tomo sleeps in the meadow", "Kiko eats in the town"
    assert played(context, *opening, wish)[0].lines() == played(context, *opening)[0].lines()


@pytest.mark.parametrize(
    ("command", "motion", "place"),
    [
        ("Kiko wants to dance", "dance", "town"),
        ("Kiko wants to sleep, but runs to the beach", "run", "beach"),
        ("Kiko wants to eat and walks to the beach", "walk", "beach"),
        ("Kiko takes a long walk to the beach", "walk", "beach"),
        ("I wanted to see Kiko dance on the beach", "dance", "beach"),
    ],
)
def test_what_is_no_wish_is_still_played(context, command, motion, place):
    _, instruction = played(context, "Kiko eats in the town", command)
    assert instruction == f"Character: Kiko; Motion: {motion}; Background: day {place}."


def test_an_outfit_stays_on_until_it_is_given_away(context):
    dressing = "Mira puts on a long red scarf", *["Tomo runs"] * 10, "Mira dances"
    assert "Character: Mira with red scarf;" in played(context, *dressing)[1]
    facts, instruction = played(context, *dressing, "Mira gives the red scarf to Kiko", "she runs")
    assert ("scarf" in instruction, facts.things) == (False, ["long red scarf"])
    assert facts.holder_of("long red scarf") == "Kiko"
    facts, instruction = played(context, "Mira finds a blue scarf")
    assert ("scarf" in instruction, facts.as_json()["holds"]) == (False, {"Mira": ["blue scarf"]})


def test_a_character_acts_where_they_are(context):
    apart = "Mira walks on the beach", "Tomo runs in the town"
    assert played(context, *apart, "Mira sleeps")[0].place_of("Mira") == "beach"
    for command in ("Mira sleeps there", "Mira goes to the town", "Mira joins Tomo"):
        assert played(context, *apart, command)[0].place_of("Mira") == "town"
    assert played(context, *apart, "Kiko sleeps")[0].place_of("Kiko") == "town"


def test_an_action_for_two_fetches_nobody_from_another_place(context):
    apart = "Kiko runs in the town", "Tomo sleeps on the mountain", "Mira talks in the town"
    facts, instruction = played(context, *apart)
    assert ("Mira and Kiko" in instruction, facts.place_of("Tomo")) == (True, "mountain")


def test_with_no_world_anyone_who_is_named_can_take_part():
    commands = "Aya finds a letter in the library", "Aya gives the letter to Kenji"
    facts = played(scene_context(None), *commands)[0]
    assert (facts.holder_of("letter"), facts.place_of("Aya")) == ("Kenji", "library")


STORY = f"""{KNOWN} Mira is in the town. Tomo is on the beach. Kiko is on the beach.
Tomo is angry with Mira. Mira loves Tomo. It is night. It is raining. Nobody has the apple.
Tomo has the red ball. Kiko has the blue ball."""


@pytest.mark.parametrize(
    ("question", "wanted"),
    rows(f"""
    Who has the key? => Mira has the brass key.
    who's holding the brass key now => Mira has the brass key.
    Who did Tomo give the key to? => Mira has the brass key.
    Whose is the map? => Tomo has the map.
    Tell me who is carrying the map => Tomo has the map.
    Who has the blue ball? => Kiko has the blue ball.
    Who has the green ball? => {NO_ANSWER}
    Who has the sword? => {NO_ANSWER}
    Who has the apple? => Nobody has the apple.
    Does Tomo still have the key? => No. Mira has the brass key.
    does mira have the key => Yes. Mira has the brass key.
    Does Mira have the sword? => {NO_ANSWER}
    What is Tomo carrying? => Tomo has the map. Tomo has the red ball.
    What does Yuki have? => Yuki isn't carrying anything.
    What is Kiko wearing? => Kiko wears the straw hat.
    What does Kiko have on? => Kiko wears the straw hat.
    What colour hat is Kiko wearing? => Kiko wears the straw hat.
    What colour hat is Mira wearing? => {NO_ANSWER}
    What is Kiko wearing on her head? => Kiko wears the straw hat.
    Where did we last see Tomo? => Tomo is on the beach.
    Who is wearing the hat? => Kiko wears the straw hat.
    What is Mira wearing? => {NO_ANSWER}
    Where is Mira? => Mira is in the town.
    where's the fox girl => Kiko is on the beach.
    Where did Tomo go in the end? => Tomo is on the beach.
    Where is Yuki? => {NO_ANSWER}
    Where is Zorblat? => {NO_ANSWER}
    Where is Mira's sword? => {NO_ANSWER}
    Where did Mira leave the lantern? => The lantern lies on the beach.
    Who has the lantern? => Nobody has the lantern. The lantern lies on the beach.
    Is the lantern on the beach? => Yes. The lantern lies on the beach.
    Where is the map? => The map is with Tomo on the beach.
    What is lying on the beach? => The lantern lies on the beach.
    Is Mira on the beach? => No. Mira is in the town.
    Is Tomo with Kiko? => Yes. Tomo is on the beach. Kiko is on the beach.
    Who is in the town? => Mira is in the town.
    Who is with Tomo? => Kiko is on the beach.
    How does Tomo feel about Mira? => Tomo is angry with Mira.
    What does Mira think of Tomo? => Mira loves Tomo.
    How does Kiko feel about Yuki? => {NO_ANSWER}
    Does Yuki trust Kiko? => Yes. Yuki trusts Kiko.
    Who is Tomo mad at? => Tomo is angry with Mira.
    Who loves Tomo? => Mira loves Tomo.
    Who does Tomo love? => {NO_ANSWER}
    what time is it => It is night.
    Is it day? => No. It is night.
    Is it raining? => Yes. It is raining.
    What's the weather like? => It is raining.
    Why does Mira have the key? => {NO_ANSWER}
    Is Mira hungry? => {NO_ANSWER}
    誰が鍵を持っている？ => 鍵はMiraが持っています。
    鍵はどこですか => 鍵はMiraが持っています。
    トモはどこにいる？ => トモは浜辺にいます。
    トモはミラのことをどう思っている？ => トモはミラに怒っています。
    トモは鍵を持っていますか => いいえ。鍵はMiraが持っています。
    剣は誰が持っているの？ => それは物語に出てきていません。
    今は何時？ => 今は夜です。
    谁有钥匙？ => 钥匙在米拉手里。
    钥匙在谁那里 => 钥匙在米拉手里。
    托莫在哪里 => 托莫在海滩。
    米拉对托莫是什么感觉？ => 米拉爱托莫。
    谁拿着剑？ => 故事里没有提到。
    """),
)
def test_a_question_gets_the_fact_that_it_asks_for(context, question, wanted):
    assert is_question(question)
    assert answer_question(question, memory_with(STORY).facts, context).text == wanted


def test_the_model_finds_a_thing_that_was_named_in_another_language(context):
    reply = answer_question(
        "地図は誰が持っている？", memory_with(STORY).facts, context, ScriptedModel("map")
    )
    assert reply.text == "mapはTomoが持っています。"


@pytest.mark.parametrize(
    "command",
    [
        'Mira asks "Are you hungry?"',
        "Mira: where is the key?",
        "Mira asks Tomo where the key is?",
        "Tomo, are you hungry?",
        "When night falls, Mira sleeps",
        "Where the river bends, Mira rests",
        "What a day!",
        "How about Mira dances?",
        "does a backflip",
        "Has lunch in the town",
        "Will waves",
        "do it again",
        "Mira wakes up. Where is everyone?",
        "ミラが「鍵はどこ？」と聞く",
        "ミラは誰かに手を振る",
        "ミラはどこかへ歩いていく",
        "町は静か",
        "米拉问托莫钥匙在哪里",
        "米拉什么都不做",
        "",
    ],
)
def test_a_command_or_a_characters_own_question_is_a_turn(command):
    assert not is_question(command)
