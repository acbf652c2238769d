"""Run every GPU test and benchmark, and write the figures to one Markdown file.

Each section is a process with a timeout of its own. The timeouts add up to under ten minutes,
and a section that fails or times out keeps the rows that it has printed.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BENCHMARKS = ROOT / "benchmarks"


def list_sections() -> dict[str, tuple[int, list[object]]]:
    """For each section: its timeout in seconds, and Python's arguments."""
    # Only these files are collected, since a GPU server may lack the other targets' packages.
    tests = [path for path in ROOT.glob("tests/**/test_*.py") if "mark.gpu" in path.read_text()]
    worker_count = min(os.cpu_count() or 1, 8)
    graph = [BENCHMARKS / "graph.py", "--device", "cuda", "--tables"]
    thresholds = [BENCHMARKS / "gpu_thresholds.py", "--tables"]
    return {
        "tests": (
            150,
            ["-m", "pytest", "-q", "--tb=short", "-m", "gpu", "-n", worker_count, *tests],
        ),
        "graph": (100, [*graph, "algorithm1", "shapes"]),
        "million": (150, [*graph, "growth"]),
        "thresholds": (100, [*thresholds, "startup", "graphs", "descents"]),
        "fits": (80, [*thresholds, "fits"]),
    }


def run_section(timeout: int, arguments: list[object]) -> tuple[str, str]:
    """Return the section's status and its output."""
    command = [sys.executable, "-u", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    try:
        result = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=ROOT,
            env=environment,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired as error:
        return "timed out", (error.output or b"").decode()
    return "failed" if result.returncode else "passed", result.stdout.decode()


def describe_machine() -> str:
    import torch

    if not torch.cuda.is_available():
        raise SystemExit(f"torch {torch.__version__} finds no GPU")
    return (
        f"{torch.cuda.get_device_name()}, {os.cpu_count()} CPU cores; "
        f"Python {sys.version.split()[0]}, torch {torch.__version__}"
    )


def main() -> None:
    sections = list_sections()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, default=Path("build/gpu.md"))
    parser.add_argument("--sections", nargs="+", choices=sections, default=list(sections))
    options = parser.parse_args()
    machine = describe_machine()
    options.output.parent.mkdir(parents=True, exist_ok=True)
    statuses = set()
    with options.output.open("w", encoding="utf-8") as file:

        def write(text: str) -> None:
            for stream in sys.stdout, file:
                print(text, file=stream, flush=True)

        write(f"# GPU figures\n\n{machine}\n")
        for name in options.sections:
            start = time.perf_counter()
            status, output = run_section(*sections[name])
            statuses.add(status)
            write(f"## {name}: {status}, {time.perf_counter() - start:.0f} s\n\n{output}")
    raise SystemExit(statuses != {"passed"})


if __name__ == "__main__":
    main()
