"""Write the file-format cases of the running PyTorch release: `python formats.py OUT_DIR`.

Each case names the releases it is kept for; `--all` tries every case whatever the release. Run releases 2.1 to 2.5 on
Python 3.11, since they cannot export on the newest Python they install with.
"""

import argparse
import fnmatch
import importlib
import shutil
import sys
import traceback
import warnings
import zlib
from pathlib import Path

import torch
from formats_kit import CASES, RELEASE

FAMILIES = ("script", "quantized", "mobile", "nnapi", "export", "weights", "refused")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--all", action="store_true", help="try the cases of other releases too")
    parser.add_argument("--only", default="*", help="a wildcard pattern of case names")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for family in FAMILIES:
        importlib.import_module(f"formats_{family}")  # Which registers its cases.
    release, failures = "{}.{}".format(*RELEASE), 0
    for name, (build, releases) in CASES.items():
        if not fnmatch.fnmatch(name, options.only) or not (options.all or release in releases):
            continue
        folder = options.out / f"{release}-{name}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        torch.manual_seed(zlib.crc32(folder.name.encode()))
        try:
            build(folder)
        except Exception:
            shutil.rmtree(folder)
            failures += release in releases
            print(f"{folder.name}: not written\n{traceback.format_exc(-2)}", file=sys.stderr)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
