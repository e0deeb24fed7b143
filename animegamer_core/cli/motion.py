"""`animegamer motion` generates a skeletal motion, and saves it as BVH, MP4 or GIF."""

from argparse import Namespace

from ..errors import AnimeGamerError
from ..media.gif import write_gif
from ..media.video import write_video
from ..new_files import earlier_file_kept
from ..play.motion_generation import MotionRequest
from ..skeleton.bvh import read_bvh, write_bvh
from ..skeleton.features import ground_speed
from ..skeleton.openpose import Camera, draw_poses, keypoints
from .motion_options import chosen_sampler, open_motion_generator
from .report import Report

_GIF_FPS = 25  # a GIF counts in hundredths of a second


def run(options: Namespace) -> Report:
    path, suffix = options.to.absolute(), options.to.suffix.casefold()
    if suffix not in (".bvh", ".mp4", ".gif"):
        raise AnimeGamerError(f"Can't write {path.name}. End its name in .bvh, .mp4 or .gif.")
    if not (options.text.strip() or options.emotion or options.reference):
        raise AnimeGamerError(
            "Say what the motion is, such as 'a tired walk', or give --reference."
        )
    start_motion, reference_motion = (
        file and read_bvh(file) for file in (options.start, options.reference)
    )
    request = MotionRequest(
        options.text,
        options.seconds,
        options.emotion,
        options.speed,
        options.level,
        start_motion,
        reference_motion,
    )
    generator = open_motion_generator(options)
    motion = generator.generate(request, options.seed, chosen_sampler(options, generator))
    camera = Camera(angle=options.angle, follows=not options.fixed_camera)
    with earlier_file_kept(path) as file_remarks:
        if suffix == ".bvh":
            write_bvh(path, motion)
        elif suffix == ".mp4":
            write_video(path, draw_poses(keypoints(motion, camera), camera), motion.fps)
        else:
            points = keypoints(motion.at_rate(_GIF_FPS), camera)
            write_gif(path, draw_poses(points, camera), _GIF_FPS)
    speed, remarks = ground_speed(motion), [*generator.remarks(request, motion), *file_remarks]
    return Report(
        {
            "file": str(path),
            "frames": len(motion),
            "fps": motion.fps,
            "speed": speed,
            "remarks": remarks,
            "credit": motion.credit,
        },
        [f"Saved a motion of {motion.seconds:g} seconds in {path}.", *remarks, motion.credit],
    )
