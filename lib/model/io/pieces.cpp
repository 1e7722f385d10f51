#include "lib/model/io/pieces.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/model/io/constant_reader.hpp"
#include "lib/model/io/wire.hpp"
#include "lib/support/system.hpp"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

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

bool same_contents(const FileBytes& a, const FileBytes& b) {
  if (a.view().size() != b.view().size()) return false;
  for (size_t at = 0; at < a.view().size(); at += kChunkBytes) {
    const std::string_view left = a.view().substr(at, kChunkBytes);
    const std::string_view right = b.view().substr(at, kChunkBytes);
    if (left != right) return false;
    a.release(left);
    b.release(right);
  }
  return true;
}

/// Runtimes read external data only from the model's own folder, and some refuse links, so it has to be a copy.
std::vector<fs::path> copy_data_files(const Model& model, const fs::path& path) {
  std::vector<fs::path> copies;
  for (const std::string_view location : model.data_files) {
    const fs::path from = data_file_path(model, location);
    const fs::path to = path.parent_path() / fs::path(location).lexically_normal();
    std::error_code ignored;
    if (fs::weakly_canonical(to, ignored) == fs::weakly_canonical(path, ignored) ||
        fs::equivalent(from, path, ignored)) {
      throw InputError(fmt::format("{} is the name of the model's external data; choose another", path.string()));
    }
    if (!fs::is_regular_file(from, ignored) || fs::equivalent(from, to, ignored)) continue;
    const FileBytes data(from);
    if (fs::exists(to, ignored)) {
      if (same_contents(data, FileBytes(to))) continue;
      throw InputError(fmt::format("the model's external data belongs in {}, which holds something else", to.string()));
    }
    fs::create_directories(to.parent_path(), ignored);
    OutputFile copy(to);
    stream(copy, {data.view()}, data);
    copy.commit();
    copies.push_back(to);
  }
  return copies;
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

std::vector<fs::path> Pieces::write(const Model& model, const fs::path& path) const {
  if (size_ > INT32_MAX)
    throw InputError("the model would pass protobuf's limit of 2 GB; store its weights externally");
  std::vector<std::string_view> views;
  for (const auto& piece : list_)
    views.push_back(std::visit([](const auto& bytes) { return std::string_view(bytes); }, piece));
  OutputFile file(path);
  std::vector<fs::path> copies = copy_data_files(model, path);
  stream(file, views, *model.bytes);
  file.commit();
  return copies;
}

}  // namespace onnxscope
