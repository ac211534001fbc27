"""Writes the fuzzer's seeds from the conformance cases: a folder TARGET.SUBJECT for each parser."""

import io
import json
import re
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

# The cases whose models seed each run.
RUNS = {
    "file.zip": ["*-zip-*", "*-weights-no-crc", "*-numpy-npz-compressed"],
    "file.legacy": ["*-legacy"],
    "file.tar": ["*-weights-tar"],
    "file.npy": ["*-numpy-npy*"],
    "file.flatbuffer": ["*-flatbuffer*"],
    "file.ir_text": ["*-ir-text"],
    "pickle.plain": ["*-numpy-pickle-*", "*-weights-plain-pickle"],
    "entries.checkpoint": ["*-weights-*"],
    "entries.torchscript": ["*-script-*", "*-quantized-*"],
    "entries.model_json": ["*-script-model-json"],
    "entries.bytecode": ["*-lite*"],
    "entries.nnapi": ["*-nnapi-*"],
    "entries.exported": ["*-pt2-*"],
}

# Parsers of which the cases hold no whole file.
HEADER = b'{"__metadata__":{},"w":{"dtype":"F16","shape":[1,2],"data_offsets":[0,4]}}'
WRITTEN = {
    "file.safetensors": len(HEADER).to_bytes(8, "little") + HEADER + bytes(4),
    "aten.text": b"""class N(Module): parameter w: List[int] constant c = (1.5, "a", b"b")
        root N() with {"w": qint8[1]{1} quantized(float64[]{0.5}, int64[]{0}, None)}
        graph(%x: float32[n,max(m,2)//3], %k: size(k) = 1) -> Tensor: guard(n<=4) names("a")
          %y = prim::Loop.o(%k, a=True) as int in "m" block(%i): -> (%i, complex64[]{1, 2})
          return %y, %x""",
}

LARGEST = 60_000


def models(packed: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(packed) as cases:
        for member in cases:
            path = Path(member.name)
            if path.stem == "model" and (content := cases.extractfile(member)):
                yield path.parent.name, content.read()


def entries(model: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(model)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except zipfile.BadZipFile:
        return {}


def unpacked(run: str, model: bytes) -> bytes:
    """The form that the target `entries` takes. Bytecode is read only where there is no source."""
    unwanted = "sample_inputs|example_inputs" + ("|/code/" if run == "entries.bytecode" else "")
    kept = {name: content for name, content in entries(model).items() if not re.search(unwanted, name)}
    return b"".join(b"\n@@%s\n%s" % (name.encode(), content) for name, content in kept.items())


def expressions(model: bytes) -> Iterator[str]:
    for name, content in entries(model).items():
        if name.endswith(("/model.json", "program.json")):
            yield from json.loads(content).get("guards_code", [])
            yield from re.findall(r'"expr_str": "(.*?)"', content.decode())


def seeds(cases: Path) -> Iterator[tuple[str, bytes]]:
    yield from WRITTEN.items()
    for case, model in [*models(cases / "formats.tar.xz"), *models(cases / "traps.tar.xz")]:
        for run, patterns in RUNS.items():
            if any(fnmatch(case, pattern) for pattern in patterns):
                yield run, unpacked(run, model) if run.startswith("entries.") else model
        for expression in expressions(model):
            yield "guard.text", expression.encode()


def main(cases: Path, folder: Path) -> None:
    for number, (run, seed) in enumerate(sorted(set(seeds(cases)))):
        if 0 < len(seed) <= LARGEST:
            (folder / run).mkdir(parents=True, exist_ok=True)
            (folder / run / f"seed{number}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
