"""Writes every model, sound, picture and font into the games' assets folders, and catalogue.md."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import faces.house
import faces.hunt
import faces.keep
import faces.wilds
import house
import hunt
import keep
import sounds
import wilds
from kit import font, gltf, synth
from kit.canvas import png_content
from kit.mesh import Mesh
from kit.rig import Figure

HERE = Path(__file__).resolve().parent
GAMES = {
    "keep": (keep.models, sounds.keep, faces.keep.pictures, faces.keep.HAND),
    "bunny-hunt": (hunt.models, sounds.hunt, faces.hunt.pictures, faces.hunt.HAND),
    "house": (house.models, sounds.house, faces.house.pictures, faces.house.HAND),
    "wilds": (wilds.models, sounds.wilds, faces.wilds.pictures, faces.wilds.HAND),
}
# Loops play all the time, so they sit well under the effects.
LOOPS, LOOP_PEAK, EFFECT_PEAK = {"music", "dungeon", "fire"}, 0.3, 0.7


def _row(name: str, figure: Figure) -> str:
    size = " x ".join(f"{round(metres, 2):g}" for metres in figure.mesh.size())
    tinted = "yes" if any(face.paint.material == "tint" for face in figure.mesh.faces) else ""
    return f"| `{name}` | {size} | {figure.mesh.triangles()} | {tinted} | {', '.join(figure.clips)} |"


def files() -> Iterator[tuple[Path, bytes]]:
    lines = ["# Catalogue", "", "Written by `make.py`. Sizes are width, height and depth in metres."]
    for game, (models, effects, pictures, hand) in GAMES.items():
        assets = HERE.parent / "games" / game / "assets"
        lines += [
            "",
            f"## {game}",
            "",
            "| Model | Size | Triangles | Tinted | Clips |",
            "|---|---|---|---|---|",
        ]
        for name, model in models().items():
            figure = Figure(model) if isinstance(model, Mesh) else model
            lines.append(_row(f"{name}.glb", figure))
            yield assets / f"{name}.glb", gltf.encode(figure)
        lines += ["", "| Sound | Seconds |", "|---|---|"]
        for name, sound in effects().items():
            lines.append(f"| `{name}.wav` | {sound.seconds():.1f} |")
            yield assets / f"{name}.wav", synth.encode(sound, LOOP_PEAK if name in LOOPS else EFFECT_PEAK)
        lines += ["", "| Picture | Pixels |", "|---|---|"]
        for name, picture in pictures().items():
            lines.append(f"| `ui/{name}.png` | {picture.width} x {picture.height} |")
            yield assets / "ui" / f"{name}.png", picture.png()
        yield assets / "ui" / "heading.ttf", font.encode(hand)
    yield HERE / "catalogue.md", "\n".join([*lines, ""]).encode()


def _is_current(path: Path, data: bytes) -> bool:
    content = png_content if path.suffix == ".png" else bytes
    return path.exists() and content(path.read_bytes()) == content(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any file is out of date")
    check = parser.parse_args().check
    stale = {path: data for path, data in files() if not _is_current(path, data)}
    if check and stale:
        sys.exit("Out of date; run make.py:\n" + "\n".join(map(str, stale)))
    for path, data in stale.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        print(path.relative_to(HERE.parent))


if __name__ == "__main__":
    main()
