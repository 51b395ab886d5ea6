"""Wall time and peak memory of whole commands, each from nothing, on a machine that is otherwise idle.

    python benchmarks/commands.py OUTPUT [CASE...]

Real data are found through AEROGEN_TEST_DATA. The models and studies are left in OUTPUT.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(os.environ["AEROGEN_TEST_DATA"])
EXAMPLES = Path(__file__).parents[1] / "examples"
CASES = {
    "airliner": ["optimise", EXAMPLES / "airliner.toml"],
    "aerofoil": ["optimise", EXAMPLES / "aerofoil.toml"],
    "meshes.h5": ["train", DATA / "aircraft"],
    "silhouettes.h5": ["train", DATA / "silhouettes", "--kind", "aircraft"],
    "mnist.h5": ["train", DATA / "mnist", "--latent", "10"],
    "aerofoils.h5": ["train", "aerofoils"],
}


def main(folder, *names):
    for name in names or CASES:
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "aerogen", *CASES[name], "-o", Path(folder, name)])
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        print(f"== {name}: {seconds:.0f} s, {usage.ru_maxrss / 2**20:.2f} GiB, status {status}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
