"""npurig.dbg_services, imported under MindSpore's name as MindInsight does."""

import dataclasses
import json
import math
import os
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import numpy as np
from mindspore.offline_debug import dbg_services as dbg


def nodes(name="*", ranks="*", graphs="*"):
    return {name: {"rank_id": ranks, "root_graph_id": graphs, "is_output": True}}


class UpstreamCases(unittest.TestCase):
    def replay(self, services, step):
        call = getattr(services, step["op"])
        arguments = {key: step[key] for key in step if not key.startswith(("op", "expect"))}
        for key, kind in ("info", dbg.TensorInfo), ("parameter_list", dbg.Parameter):
            if key in arguments:
                arguments[key] = [kind(**each) for each in arguments[key]]
        answers = call(**arguments)
        if "expect" not in step:
            count = step.get("expect_count")
            return self.assertEqual(answers if count is None else len(answers), count or 0)
        for answer, expected in zip(answers, step["expect"], strict=True):
            found = dataclasses.asdict(answer)
            if "data_ptr" in found:
                found["data_hex"] = found.pop("data_ptr").hex()
            if "avg_value" in found:
                self.assertAlmostEqual(found.pop("avg_value"), expected.pop("avg_value"), 12)
            self.assertEqual(found, expected)

    @unittest.skipUnless(os.environ.get("NPURIG_TEST_DATA"), "NPURIG_TEST_DATA is not set")
    def test_all(self):
        folder = Path(os.environ["NPURIG_TEST_DATA"], "debugger")
        cases = json.loads((folder / "cases.json").read_text())["cases"]
        self.assertEqual(len(cases), 13)
        for case in cases:
            with self.subTest(case["id"]):
                services = dbg.DbgServices(dump_file_path=str(folder / case["dump"]))
                services.initialize(net_name=case["net_name"], is_sync_mode=case["is_sync_mode"])
                for step in case["steps"]:
                    self.replay(services, step)


class Interface(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.services = dbg.DbgServices(self.root)
        self.services.initialize("Net")

    def save(self, node, values, step=0):
        path = self.root / f"rank_0/Net/0/{step}/Op.{node}.0.0.1.output.0.ND.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, values)
        return path

    def test_numpy_reads_back_each_type_in_each_order(self):
        types = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()
        for number, code in enumerate(types, start=1):
            values = np.arange(6).reshape(2, 3).astype(code)
            self.save(code, np.asfortranarray(values.astype(">" + code)))
            [found] = self.services.read_tensors([dbg.TensorInfo(code, 0, 0, 0, 0)])
            self.assertEqual(found, dbg.TensorData(values.tobytes(), values.nbytes, number, [2, 3]))

    def test_what_is_absent_has_mindspores_values(self):
        self.save("nan", [math.nan])
        self.save("weight", [2.0], "init")
        missing, nan, weight = self.services.read_tensor_stats(
            [dbg.TensorInfo(name, 0, step, 0, 0) for name, step in
             [("none", 0), ("nan", 0), ("weight", -1)]])
        self.assertEqual((missing.dtype, missing.avg_value, missing.count), (0, 0, 0))
        self.assertEqual((nan.max_value, nan.nan_count), (-sys.float_info.max, 1))
        self.assertTrue(math.isnan(nan.avg_value))
        self.assertEqual(weight.avg_value, 2)

    def test_one_dict_of_nodes_serves_twice_and_is_left_alone(self):
        self.save("a", [math.nan])
        watched = nodes("kernel_graph_0/X/a", {0, 1}, [0])
        for number in 1, 2:
            self.services.add_watchpoint(number, 13, watched, [])
        self.assertEqual(watched, nodes("kernel_graph_0/X/a", {0, 1}, [0]))
        hits = self.services.check_watchpoints(0, error_on_no_value=True)
        self.assertEqual([hit.name for hit in hits], ["kernel_graph_0/X/a"] * 2)

    def test_a_bad_file_raises_and_keeps_the_other_hits(self):
        self.save("a", [math.nan])
        os.truncate(self.save("b", [1.0]), 130)
        self.services.add_watchpoint(0, 0, nodes(), [])
        with self.assertRaisesRegex(dbg.DumpError, "Op.b.0") as caught:
            self.services.check_watchpoints(0)
        self.assertEqual([hit.name for hit in caught.exception.hits], ["a"])
        with self.assertRaises(dbg.DumpError):
            self.services.read_tensors([dbg.TensorInfo("b", 0, 0, 0, 0)])

    def test_mistakes_have_mindspores_exceptions(self):
        add = self.services.add_watchpoint
        for error, call in [
            (ValueError, lambda: dbg.DbgServices(self.root / "none")),
            (RuntimeError, lambda: dbg.DbgServices(self.root).check_watchpoints(0)),
            (ValueError, lambda: self.services.remove_watchpoint(2**32)),
            (TypeError, lambda: self.services.remove_watchpoint(True)),
            (TypeError, lambda: dbg.Parameter("param", False, 1)),
            (ValueError, lambda: add(0, 99, nodes(), [])),
            (ValueError, lambda: add(0, 3, nodes(), [dbg.Parameter("parm", False, 1.0)])),
            (ValueError, lambda: add(0, 0, {"a": {"rank": [0]}}, [])),
        ]:
            self.assertRaises(error, call)

    def test_other_threads_run_during_a_check(self):
        # This thread gets the interpreter back only if the other gives it up inside the call.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        self.save("a", np.zeros(1 << 16, "f2"))
        self.services.add_watchpoint(0, 0, nodes(), [])
        state = {"checks": 0, "stop": False}

        def check():
            while not state["stop"] and state["checks"] < 100_000:
                self.services.check_watchpoints(0)
                state["checks"] += 1

        thread = threading.Thread(target=check)
        thread.start()
        state["stop"] = True
        thread.join()
        self.assertLess(state["checks"], 100_000)


if __name__ == "__main__":
    unittest.main(verbosity=2)
