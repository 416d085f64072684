#!/usr/bin/env python3
"""Writes a week of five-minute samples for 5,000 VMs in each layout, and an inventory of those VMs.

Usage: benches/monitoring_data.py OUTPUT_DIRECTORY
"""

import json
import math
import random
import sys
import time
from collections.abc import Iterable
from pathlib import Path

VM_COUNT = 5000
HOST_COUNT = 250
TICKS_PER_DAY = 288
TIMES = [1_748_822_400 + 300 * tick for tick in range(7 * TICKS_PER_DAY)]
MISSING_SHARE = 0.01


def generate_samples(rng: random.Random) -> list[str]:
    """Returns one VM's percentages as text, with a daily peak at a random time. A gap is empty."""
    phase = rng.uniform(0, 2 * math.pi)
    levels = (
        30 + 25 * math.sin(phase + 2 * math.pi * tick / TICKS_PER_DAY) for tick in range(len(TIMES))
    )
    return [
        "" if rng.random() < MISSING_SHARE else f"{level + 10 * rng.random():.2f}"
        for level in levels
    ]


def write_lines(path: Path, header: str, lines: Iterable[str]) -> None:
    with path.open("w") as file:
        file.write(f"{header}\n")
        file.writelines(f"{line}\n" for line in lines)


def write_files(directory: Path) -> None:
    rng = random.Random(1)
    series = {f"vm-{index}": generate_samples(rng) for index in range(VM_COUNT)}
    dates = [time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds)) for seconds in TIMES]
    write_lines(
        directory / "hosts.csv", "host,cores,memory", (f"h{i},64,512" for i in range(HOST_COUNT))
    )
    vm_rows = (f"{name},4,8,h{index % HOST_COUNT}" for index, name in enumerate(series))
    write_lines(directory / "vms.csv", "vm,vcpus,memory,host", vm_rows)
    write_lines(
        directory / "wide.csv",
        ",".join(["time", *series]),
        map(",".join, zip(dates, *series.values(), strict=True)),
    )
    long_rows = (
        f"{date},{name},{value}"
        for name in series
        for date, value in zip(dates, series[name], strict=True)
        if value
    )
    write_lines(directory / "long.csv", "time,vm,value", long_rows)
    result = [
        {"metric": {"vm": name}, "values": [it for it in zip(TIMES, samples, strict=True) if it[1]]}
        for name, samples in series.items()
    ]
    answer = {"status": "success", "data": {"resultType": "matrix", "result": result}}
    (directory / "prometheus.json").write_text(json.dumps(answer, separators=(",", ":")))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    output_directory = Path(sys.argv[1])
    output_directory.mkdir(parents=True, exist_ok=True)
    write_files(output_directory)
