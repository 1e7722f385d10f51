"""The installed wheel beside onnx, ONNX Runtime and pandas."""

import unittest
from pathlib import Path

import onnx
import onnxscope
import pandas


class Libraries(unittest.TestCase):
    def test_a_model_proto_is_fixed_and_verified(self):
        result = onnxscope.fix(onnx.load("samples/export.onnx"), target="hlsl", verify=True)
        result.raise_for_verdict()
        self.assertTrue(result.json["verification"]["passed"])
        onnx.checker.check_model(onnx.load_from_string(result.model))

    def test_results_that_differ_raise_and_write_nothing(self):
        with self.assertRaisesRegex(onnxscope.Error, "y differs by"):
            onnxscope.fix("samples/export.onnx", "unwritten.onnx", target="hlsl", verify=True, tolerance=1e-12)
        self.assertFalse(Path("unwritten.onnx").exists())

    def test_the_nodes_load_into_pandas(self):
        result = onnxscope.profile("samples/resnet50.onnx", shapes=(1, 3, 224, 224))
        by_op = pandas.DataFrame(result.nodes).groupby("op")["macs"].sum()
        self.assertEqual(by_op["Gemm"], 2048 * 1000)
