"""What the cast look like."""

from dataclasses import dataclass
from random import Random

from .colours import GRID, SKINS, Colour, along_grid, rgb

# Left halves, mirrored when drawn. H hair, h its shade, L its shine, S skin, A accent.
HEADS = {
    "twin tails": """
        ............
        ............
        ............
        ............
        .......HHHHH
        ..AA.HHHHHHH
        .HAAHHLLLHHH
        HHHAHLLHHHHH
        HLHHHHHHHHHH
        HLhHHHHHHHHH
        HHhHHHhHHHhH
        HHhHHhShHhSh
        HHhHhSSShSSS
        HHhHhSSSSSSS
        HHhHhSSSSSSS
        Hh.HhSSSSSSS
        Hh.hhSSSSSSS
        .h..hhSSSSSS
        .......SSSSS""",
    "spikes": """
        ............
        ............
        ..........H.
        ......H..HHH
        ......HHHHHH
        ...HHHHHHHHH
        ....HHLLHHLH
        ..HHHLLHHHHH
        ...HHHHHHHHH
        ..HAAAAAAAAA
        ...AAAAAAAAA
        ...HHhShHhSh
        ...HhSSShSSS
        ...HhSSSSSSS
        ...SSSSSSSSS
        ...SSSSSSSSS
        .....SSSSSSS
        ......SSSSSS
        .......SSSSS""",
    "fox ears": """
        ............
        ...H........
        ...HH.......
        ...HAH......
        ...HAAHHHHHH
        ...HAAHHHHHH
        ...HHHHLLHHH
        ...HHLLHHHHH
        ...HHHHHHHHH
        ...HHHHHHHHH
        ...HHHHhHHHH
        ...HHhhShHHh
        ..HHhSSSShhS
        ..HHhSSSSSSS
        ...HhSSSSSSS
        ..HHhSSSSSSS
        .HHhhSSSSSSS
        ...hhhSSSSSS
        .......SSSSS""",
    "bobble hat": """
        ..........LL
        ..........LL
        ........AAAA
        ......AAAAAA
        .....AAAAAAA
        ....AAAAAAAA
        ....AAAAAAAA
        ...LLLLLLLLL
        ...LLLLLLLLL
        ...HHHHHHHHH
        ...HHHHHHHHH
        ..HHHhhhHhhh
        ..HHhSSSSSSS
        ..HHhSSSSSSS
        ..HHhSSSSSSS
        ..HHhSSSSSSS
        ..HHhSSSSSSS
        ..HHhhSSSSSS
        ..HHhh.SSSSS""",
    "pointed hat": """
        ...........A
        ..........AA
        .........AAA
        ........AAAA
        .......AAAAA
        ......AAAAAA
        ......LLLLLL
        ...AAAAAAAAA
        .AAAAAAAAAAA
        ...hhhhhhhhh
        ...HHHHHHHHH
        ...HHhShHHhS
        ...HhSSSShSS
        ...HhSSSSSSS
        ...HhSSSSSSS
        ...HhSSSSSSS
        ...HhSSSSSSS
        ...HhhSSSSSS
        .......SSSSS""",
    "buns": """
        ............
        ............
        ...HHH......
        ..HLLHH.....
        ..HLHHHHHHHH
        ..HHHAHHHHHH
        ...HAHHLLHHH
        ...HHHLHHHHH
        ...HHHHHHHHH
        ...HHHHHHHHh
        ...HHHHHHhhS
        ...HHHhhhSSS
        ...HhSSSSSSS
        ...HhSSSSSSS
        ...HhSSSSSSS
        ....hSSSSSSS
        .....SSSSSSS
        ......SSSSSS
        .......SSSSS""",
}


@dataclass(frozen=True)
class Costume:
    head: str
    hair: tuple[Colour, Colour, Colour]  # colour, shade, shine
    accent: Colour
    coat: tuple[Colour, Colour]  # colour, shade
    skin: Colour = SKINS[0]
    skirt: bool = False


# Nobody wears a scarf's colour near the neck.
CAST = {
    "Mira": Costume(
        "twin tails",
        (rgb("ff7eb6"), rgb("d9539b"), rgb("ffc4de")),
        rgb("ffffff"),
        (rgb("9257e0"), rgb("6a38b3")),
        skirt=True,
    ),
    "Tomo": Costume(
        "spikes",
        (rgb("7a4a2e"), rgb("55301f"), rgb("a9744a")),
        rgb("35d0c5"),
        (rgb("f6f1e4"), rgb("5b6078")),
        SKINS[1],
    ),
    "Kiko": Costume(
        "fox ears",
        (rgb("ff9433"), rgb("d96a1e"), rgb("ffc577")),
        rgb("f6f1e4"),
        (rgb("5b6078"), rgb("3d3f56")),
    ),
    "Yuki": Costume(
        "bobble hat",
        (rgb("c9d6f2"), rgb("94a3d6"), rgb("ffffff")),
        rgb("9257e0"),
        (rgb("ffc4de"), rgb("d9539b")),
        skirt=True,
    ),
}


def random_costume(random: Random) -> Costume:
    hair, accent, coat = random.sample(GRID, 3)
    return Costume(
        random.choice(list(HEADS)),
        (hair, along_grid(hair, -1), along_grid(hair, 1)),
        accent,
        (coat, along_grid(coat, -1)),
        random.choice(SKINS),
        random.random() < 0.5,
    )


def random_name(random: Random) -> str:
    syllables = (random.choice("bdfghjlnprsvz") + random.choice("aeiou") for _ in range(2))
    return "".join(syllables).title() + random.choice(["", "n", "x", "la"])
