#include <iostream>
#include <onnxscope/onnxscope.hpp>

int main() try {
  const onnxscope::api::Model model("samples/resnet50.onnx", {{"image:1x3x224x224"}});
  std::cout << model.tensors().back().shape.value().back().formula << ' ' << model.costs().macs.value().formula << ' '
            << model.check("dla").findings.at(0).rule << '\n';
  model.check("dls");
} catch (const onnxscope::api::Error& error) {
  std::cout << error.what() << '\n';
} catch (const std::exception&) {
  return 1;
}
