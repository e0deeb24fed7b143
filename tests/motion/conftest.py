import pytest

from animegamer_core.play.moving import Mover, Request
from animegamer_core.weights.motion import BUILT_IN, MotionModel
from animegamer_core.weights.sentences import SentenceEncoder


@pytest.fixture(scope="session")
def mover():
    return Mover(MotionModel.open(BUILT_IN), SentenceEncoder())


@pytest.fixture(scope="session")
def walk(mover):
    return mover.move(Request("walk", seconds=2), seed=0)
