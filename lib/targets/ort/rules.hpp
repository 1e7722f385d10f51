// The causes of findings that all providers of ONNX Runtime share.
#pragma once

#include <array>

#include "lib/check/rule.hpp"

namespace onnxscope::ort {

inline constexpr Rule kUnknownVersion = {
    .id = "ort/unknown-version",
    .title = "The rules of this version of ONNX Runtime are not known",
    .evidence = Evidence::Inferred,
    .why = "Kernels and opset limits change with each release.",
    .remedy = "Name a version from 1.6 to 1.30 with --runtime-version.",
    .source = "ONNX Runtime's compatibility table and release branches",
};

inline constexpr Rule kNearestTable = {
    .id = "ort/nearest-table",
    .title = "This version has no kernel table of its own",
    .evidence = Evidence::Inferred,
    .why =
        "The tables grow with each release, so a newer one can overstate an older runtime. The limits on opset and IR "
        "version are this version's own.",
    .remedy = "Confirm on that version where a node has an unusual type or the newest opset.",
    .source = "ONNX Runtime's docs/OperatorKernels.md",
};

inline constexpr Rule kIrVersion = {
    .id = "ort/ir-version",
    .title = "The file's IR version is too new for this runtime",
    .evidence = Evidence::Source,
    .why = "ONNX Runtime refuses an IR version above that of the ONNX release that it was built with.",
    .remedy =
        "Set the model's ir_version to the limit, which is safe unless it uses newer types; or use a newer runtime.",
    .source = "ONNX Runtime, onnxruntime/core/graph/model.cc",
};

inline constexpr Rule kOpset = {
    .id = "ort/opset",
    .title = "The model's opset is too new for this runtime",
    .evidence = Evidence::Source,
    .why = "ONNX Runtime refuses an opset above that of the ONNX release that it was built with.",
    .remedy = "Export at the opset that the message gives as the limit, or use a newer runtime.",
    .source = "ONNX Runtime, onnxruntime/core/graph/model_load_utils.h",
};

inline constexpr Rule kUnknownOperator = {
    .id = "ort/unknown-operator",
    .title = "ONNX Runtime does not know this operator at this opset",
    .evidence = Evidence::Source,
    .why = "A model loads only if each node has a schema that is not deprecated, or is one of the model's functions.",
    .remedy = "Replace it with standard operators. If you register it from a library, say so with --plugin.",
    .source = "ONNX Runtime, onnxruntime/core/graph/graph.cc",
};

inline constexpr Rule kPlugin = {
    .id = "ort/plugin",
    .title = "A custom operator runs on the provider that its library registers it for",
    .evidence = Evidence::Documented,
    .why = "The model does not say which that is.",
    .remedy = "List the operator in a target file that extends this target.",
    .source = "ONNX Runtime's documentation of custom operators",
};

inline constexpr Rule kTypeError = {
    .id = "ort/type-error",
    .title = "An input has a type that ONNX does not allow for this operator",
    .evidence = Evidence::Source,
    .why = "Types are checked against the operator's schema when the model loads, on every provider.",
    .remedy = "Insert a Cast before the node, or export at an opset that allows the type.",
    .source = "ONNX Runtime, onnxruntime/core/graph/graph.cc",
};

inline constexpr Rule kNoKernel = {
    .id = "ort/no-kernel",
    .title = "The provider does not have this operator",
    .evidence = Evidence::Source,
    .why = "A node that the provider has no kernel for goes to the CPU. If that has none either, the session fails.",
    .remedy = "Write it with other operators, or move it to the start or the end of the model.",
    .source = "ONNX Runtime's kernel registrations and docs/OperatorKernels.md",
    .rewritten_ops = "Gelu",
};

inline constexpr Rule kKernelOpset = {
    .id = "ort/kernel-opset",
    .title = "The provider has this operator, but not at the model's opset",
    .evidence = Evidence::Source,
    .why = "A kernel matches only the versions of the operator that it was registered for, not later ones.",
    .remedy = "Export at an opset that the message lists.",
    .source = "ONNX Runtime, onnxruntime/core/framework/kernel_registry.cc",
};

inline constexpr Rule kKernelType = {
    .id = "ort/kernel-type",
    .title = "The provider has this operator, but not for this type",
    .evidence = Evidence::Source,
    .why = "Kernels are registered type by type. Only float16 is converted for the CPU.",
    .remedy = "Cast to a type that the message lists.",
    .source = "ONNX Runtime's kernel registrations and docs/OperatorKernels.md",
};

inline constexpr Rule kExpanded = {
    .id = "ort/expanded",
    .title = "An operator without a kernel runs as the body that ONNX gives it",
    .evidence = Evidence::Source,
    .why =
        "A node that no provider takes, the CPU included, is replaced by its function body, which is placed in turn.",
    .remedy = "If a part of the body leaves the provider, write the operator out and mend that part.",
    .source = "ONNX Runtime, onnxruntime/core/framework/graph_partitioner.cc",
};

inline constexpr Rule kFloat16Casts = {
    .id = "ort/float16-casts",
    .title = "The CPU runs this float16 node in float",
    .evidence = Evidence::Source,
    .why = "Most CPU kernels have no float16, so the runtime puts Casts around the node.",
    .remedy = "Use a float model on the CPU; float16 saves no time there.",
    .source = "ONNX Runtime, onnxruntime/core/optimizer/insert_cast_transformer.cc",
};

inline constexpr Rule kHostArithmetic = {
    .id = "ort/host-arithmetic",
    .title = "Shape arithmetic stays on the CPU on purpose",
    .evidence = Evidence::Source,
    .why =
        "Small integer tensors that follow from Shape are cheaper there. It is no fallback, but it fails a session "
        "that has session.disable_cpu_ep_fallback set.",
    .remedy = "Nothing is needed. To remove it, pin the input dims with `onnxscope fix --dim`.",
    .source = "ONNX Runtime, onnxruntime/core/framework/fallback_cpu_capability.cc",
};

inline constexpr Rule kCopies = {
    .id = "ort/copies",
    .title = "Tensors are copied between the device and the host",
    .evidence = Evidence::Source,
    .why =
        "Each tensor that is made on one side and read on the other gets a Memcpy node. A copy to the host waits for "
        "the device, and any copy rules out graph capture.",
    .remedy = "Mend the fallbacks, and make shape-like inputs constants.",
    .source = "ONNX Runtime, onnxruntime/core/optimizer/transformer_memcpy.cc",
};

inline constexpr std::array kRules = {
    &kUnknownVersion, &kNearestTable, &kIrVersion,  &kOpset,    &kUnknownOperator, &kPlugin,         &kTypeError,
    &kNoKernel,       &kKernelOpset,  &kKernelType, &kExpanded, &kFloat16Casts,    &kHostArithmetic, &kCopies};

}  // namespace onnxscope::ort
