#include "lib/model/io/pieces.hpp"

#include <algorithm>

#include "lib/model/io/wire.hpp"

namespace onnxscope {
namespace {

constexpr size_t kChunkBytes = size_t{4} << 20U;

void stream(OutputFile& file, const std::vector<std::string_view>& pieces, const FileBytes& source) {
  size_t unreleased = 0;
  for (const std::string_view bytes : pieces) {
    for (size_t at = 0; at < bytes.size(); at += kChunkBytes) {
      const std::string_view chunk = bytes.substr(at, kChunkBytes);
      file.write(chunk);
      unreleased += chunk.size();
      if (unreleased < kChunkBytes) continue;
      source.release(source.view());
      unreleased = 0;
    }
  }
}

}  // namespace

void Pieces::append(std::string_view piece) {
  size_ += piece.size();
  list_.emplace_back(piece);
}

void Pieces::append_owned(std::string piece) {
  size_ += piece.size();
  list_.emplace_back(std::move(piece));
}

void Pieces::append_message(int number, Pieces message) {
  append_owned(field_header(number, message.size_));
  size_ += message.size_;
  std::ranges::move(message.list_, std::back_inserter(list_));
}

std::string Pieces::joined() const {
  std::string bytes;
  for (const auto& piece : list_) std::visit([&](const auto& part) { bytes += part; }, piece);
  return bytes;
}

void Pieces::write(OutputFile& file, const FileBytes& source) const {
  if (size_ > INT32_MAX)
    throw InputError("the model would pass protobuf's limit of 2 GB; store its weights externally");
  std::vector<std::string_view> views;
  for (const auto& piece : list_)
    views.push_back(std::visit([](const auto& bytes) { return std::string_view(bytes); }, piece));
  stream(file, views, source);
}

}  // namespace onnxscope
