"""Measures each feature beside its peer, and prints one table. Its argument is the build folder.

A further argument picks the groups whose names hold it. Each figure is the best of a few runs, in
which we and the peer take turns.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
SUITE = HERE.parents[1] / "scenarios" / "suite"
BUILD = Path(sys.argv[1]).resolve()
NPURIG, NPUDUMP = BUILD / "bin" / "npurig", BUILD / "bin" / "npudump"
BENCH = BUILD / "tests" / "bench"
MIB = 1 << 20


def run(*command):
    """Gives its seconds, the peak memory in MiB of its largest process, and its output."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-qf%M", "-o", usage.name, *map(str, command)],
                              capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
        return seconds, int(usage.read()) / 1024, done.stdout


def timed(*command):
    return lambda: run(*command)[:2]


def reported(*command):
    """For a command that prints its own time, once for each of its parts."""
    def measure():
        _, memory, output = run(*command)
        return np.mean([float(line) for line in output.splitlines() if line[:1].isdigit()]), memory
    return measure


def show_time(seconds):
    unit, scale = next(each for each in [("s", 1), ("ms", 1e3), ("µs", 1e6), ("ns", 1e9)]
                       if seconds * each[1] >= 1 or each[0] == "ns")
    return f"{seconds * scale:.3g} {unit}"


def row(work, interface, ours, memory, peer, theirs):
    shown = "" if memory is None else f"{memory:.0f} MiB"
    print(f"| {work} | {interface} | {show_time(ours)} | {shown} | {peer} | {show_time(theirs)} "
          f"| {theirs / ours:.2f} |", flush=True)


def compare(work, interface, ours, peer, theirs, rounds=5):
    results = [(ours(), theirs()) for _ in range(rounds)]
    row(work, interface, *min(mine for mine, _ in results), peer,
        min(other[0] for _, other in results))


def pair(transport, work, size, count, copies=1):
    script = f'for i in $(seq {copies}); do "$@" & done; wait'
    return reported(NPURIG, "exec", "--", "sh", "-c", script, "sh", BENCH / "npurig_pair_bench",
                    transport, work, size, count)


def beside_iceoryx():
    with subprocess.Popen(["iox-roudi", "-l", "off"], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as daemon:
        try:
            for mode in ("polling", "blocking"):
                compare("Round trip, 64 B", "driver", pair("driver", "round-trip", 64, 100_000),
                        f"iceoryx, {mode}",
                        reported(BENCH / "npurig_iceoryx_bench", mode, "round-trip", 64, 20_000))
        finally:
            daemon.terminate()


def messages():
    for work, interface, transport, mode, size, count, copies in [
        ("Round trip, 64 B", "ACL channel", "tensor", "round-trip", 64, 20_000, 1),
        ("Round trip, 64 B", "synchronous event", "event", "round-trip", 64, 20_000, 1),
        ("Round trip, 64 B, 8 processes", "driver", "driver", "round-trip", 64, 10_000, 4),
        ("Stream, 64 B", "driver", "driver", "stream", 64, 1_000_000, 1),
        ("Stream, 64 B, 8 processes", "driver", "driver", "stream", 64, 1_000_000, 4),
        ("Stream, 1 MiB", "ACL channel", "tensor", "stream", MIB, 1000, 1),
        ("Stream, 16 MiB", "ACL channel", "tensor", "stream", 16 * MIB, 60, 1),
        ("Stream, 160 MiB", "ACL channel", "tensor", "stream", 160 * MIB, 16, 1),
    ]:
        compare(work, interface, pair(transport, mode, size, count, copies), "Boost message_queue",
                pair("boost", mode, size, count, copies), 3)
    compare("Sliced tensor, 256 MiB", "`system/tdt`", pair("receiver", "round-trip", 256 * MIB, 3),
            "memcpy to new memory", pair("fresh-copy", "round-trip", 256 * MIB, 3), 3)


def commands():
    compare("`exec -- true`", "command", timed(NPURIG, "exec", "--", "true"), "`true`",
            timed("true"), 30)
    count = len(list(SUITE.rglob("*.txtpb")))
    compare(f"The suite, {count} scenarios", "command", timed(NPURIG, "run", SUITE),
            "as many `true`", timed("sh", "-c", f"for i in $(seq {count}); do /bin/true; done"))
    compare("`explore`, 1,000 runs", "command", timed(NPURIG, "explore"), "as many `true`",
            timed("sh", "-c", "for i in $(seq 1000); do /bin/true; done"), 3)


def write_tensor(dump, kind, mib):
    """Gives the arguments with which numpy_statistics.py reads the same numbers."""
    path = Path(dump, "rank_0/net/0/0/Op.op.0.0.1.output.0.ND.npy")
    path.parent.mkdir(parents=True)
    numbers = np.random.default_rng(1).normal(0, 20, MIB)
    block = (numbers.astype("f4").view("u2")[1::2] if kind == "bfloat16" else numbers.astype(kind))
    np.save(path, np.tile(block[:MIB // block.itemsize], mib))
    if kind != "bfloat16":
        return [path]
    # NumPy cannot read the type as MindSpore spells it.
    plain = path.rename(Path(dump, "codes"))
    path.write_bytes(plain.read_bytes().replace(b"<u2", b"<h2", 1))
    return [plain, "--bfloat16"]


def statistics():
    python = ("import sys, time; from npurig import dbg_services as d; start = time.perf_counter();"
              "s = d.DbgServices(sys.argv[1]); s.initialize('net', True);"
              "s.read_tensor_stats([d.TensorInfo('op', 0, 0, 0, 0, True)]);"
              "print(time.perf_counter() - start)")
    for kind, mib, place in [("float32", 128, BUILD), ("float32", 1280, BUILD),
                             ("float32", 1280, None), ("float16", 512, BUILD),
                             ("bfloat16", 512, BUILD), ("float64", 512, BUILD),
                             ("int8", 512, BUILD), ("int64", 512, BUILD)]:
        with tempfile.TemporaryDirectory(dir=place) as dump:
            peer = reported(sys.executable, HERE / "numpy_statistics.py",
                            *write_tensor(dump, kind, mib))
            work = f"Statistics, {mib} MiB {kind}" + ("" if place else ", tmpfs")
            compare(work, "`npudump watch`", timed(NPUDUMP, "watch", dump), "NumPy", peer, 3)
            if kind == "float32" and place:
                compare(work, "Python", reported("env", f"PYTHONPATH={BUILD}/python",
                                                 sys.executable, "-c", python, dump),
                        "NumPy", peer, 3)


def google_benchmarks(*command):
    """Each result has a time, and in `peer_ms` that of the peer which its label names."""
    results = json.loads(run(*command, "--benchmark_format=json")[2])["benchmarks"]
    for result in results:
        if result.get("error_occurred"):
            sys.exit(f"{result['name']}: {result['error_message']}")
        work, interface = result["name"].split("/")[:2]
        seconds = result["real_time"] / {"ms": 1e3, "ns": 1e9}[result["time_unit"]]
        row(work, interface, seconds, result.get("peak_MiB"), result["label"],
            result["peer_ms"] / 1e3)


def files():
    google_benchmarks(BENCH / "npurig_bench")


def calls():
    google_benchmarks(NPURIG, "exec", "--", BENCH / "npurig_abi_bench")


if __name__ == "__main__":
    os.environ.setdefault("TMPDIR", "/dev/shm")
    print("| Work | Through | Time | Memory | Peer | Its time | Ratio |\n" + "|---" * 7 + "|")
    for group in (beside_iceoryx, messages, calls, commands, statistics, files):
        if len(sys.argv) < 3 or sys.argv[2] in group.__name__:
            group()
