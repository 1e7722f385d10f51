#include "lib/model/io/merge_messages.hpp"

#include <onnx/onnx_pb.h>

#include <climits>

#include "lib/model/io/wire.hpp"

namespace onnxscope {

std::string merge_repeated_messages(std::string_view model) {
  onnx::ModelProto proto;
  if (model.size() > INT_MAX || !proto.ParseFromArray(model.data(), static_cast<int>(model.size()))) {
    throw WireError("protobuf cannot read it");
  }
  return proto.SerializeAsString();
}

}  // namespace onnxscope
