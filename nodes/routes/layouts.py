"""The routes for arranging a layout's figures on a card."""

import base64
from dataclasses import asdict, dataclass
from io import BytesIO

from PIL import Image

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.layouts.adjustments import (
    MAX_SCALE,
    MIN_SCALE,
    Adjustment,
    adjustments_text,
)
from ...animegamer_core.layouts.geometry import Frame, Placement, pivot_of
from ...animegamer_core.layouts.painting import HEIGHT, WIDTH, Layout
from ...animegamer_core.layouts.silhouettes import Box
from ...animegamer_core.layouts.staging import stage_shot
from ...animegamer_core.script.shot import LAYOUT_FIELD
from ..host import routing
from ..loop import graph
from .request import PanelRequest

_PREVIEW_SIDE = 960  # in pixels


@dataclass(frozen=True, kw_only=True)
class LayoutRequest(PanelRequest):
    shot: str  # the shot's id


@dataclass(frozen=True)
class ArrangementRequest:
    adjustments: dict[str, Adjustment]  # by the figure's name


def add_routes() -> None:
    routing.add_json_route("layout", LayoutRequest, _get_layout)
    routing.add_json_route("layout-cells", ArrangementRequest, _arrangement_cells)


def _get_layout(request: LayoutRequest) -> dict[str, object]:
    """A shot's layout in parts, so that the page can move each figure as it is dragged."""
    shot_ids = [shot.id for shot in request.script]
    if request.shot not in shot_ids:
        raise AnimeGamerError(
            "That shot is no longer in the script, so it has no layout. Select another shot."
        )
    shots = [turn.shot for turn in request.story_before_script.turns()]
    *earlier_shots, shot = *shots, *request.script[: shot_ids.index(request.shot) + 1]
    staging = stage_shot(shot, request.body.sheets, earlier_shots)
    layout = Layout(staging, *_preview_size(request))
    return {
        "width": layout.frame.width,
        "height": layout.frame.height,
        "roll": layout.frame.roll,
        "scale_limits": (MIN_SCALE, MAX_SCALE),
        "backdrop": _data_url(layout.backdrop()),
        "figures": [
            _figure_view(layout.default_placements[index], layout.frame)
            | {"picture": _data_url(layout.whole_figure(index, _PREVIEW_SIDE))}
            for index in layout.back_to_front
        ],
    }


def _preview_size(request: LayoutRequest) -> tuple[int, int]:
    """The shape of the loop's Layout node. A side that another node works out is the default."""
    body = request.body
    node_ids = [
        n for n in sorted(body.dependency_ids) if body.nodes[n]["class_type"] == graph.LAYOUT
    ]
    if not node_ids:
        raise AnimeGamerError(
            "This loop has no Layout node, so it has no figures to arrange. Open a workflow that "
            "draws layouts, or add a Layout node to the loop."
        )
    try:
        width, height = (body.constant_number(node_ids[0], side) for side in ("width", "height"))
    except AnimeGamerError:
        width, height = WIDTH, HEIGHT
    zoom = _PREVIEW_SIDE / max(width, height, 1)
    return max(1, round(width * zoom)), max(1, round(height * zoom))


def _figure_view(placement: Placement, frame: Frame) -> dict[str, object]:
    """Lengths are in the preview's pixels. The two boxes are measured from the pivot."""
    x, y = pivot_of(placement, frame)

    def from_pivot(box: Box) -> dict[str, float]:
        return {"left": box.left - x, "top": box.top - y, "width": box.width, "height": box.height}

    return {
        "name": placement.figure.name,
        "adjustment": asdict(placement.figure.adjustment),
        "pivot": frame.rolled(x, y),
        "picture_box": from_pivot(placement.box(placement.silhouette.picture)),
        "handle_box": from_pivot(placement.part_in(frame)),
    }


def _data_url(picture: Image.Image) -> str:
    kind, file = "png" if picture.mode == "RGBA" else "jpeg", BytesIO()
    picture.save(file, kind, compress_level=1, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _arrangement_cells(request: ArrangementRequest) -> dict[str, str]:
    return {LAYOUT_FIELD: adjustments_text(request.adjustments)}
