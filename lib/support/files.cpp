#include "lib/support/files.hpp"

#include <fmt/format.h>

#include <random>
#include <system_error>
#include <utility>

#include "lib/support/error.hpp"
#include "lib/support/native.hpp"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

std::string random_name() {
  std::random_device random;
  return fmt::format("onnxscope-{:08x}{:08x}", random(), random());
}

}  // namespace

FileBytes::FileBytes(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw InputError("is a folder; name the .onnx file in it");
  const native::File file(native::open(path, "rb"), std::fclose);
  if (!file) throw InputError("cannot be opened: " + native::last_error());
  const size_t size = native::file_size(file.get());
  if (size == 0) {
    owned_ = native::read_whole(file.get());
    view_ = owned_;
    return;
  }
  const char* mapping = native::map(file.get(), size);
  if (mapping == nullptr) throw InputError("cannot be mapped: " + native::last_error());
  view_ = {mapping, size};
  is_mapped_ = true;
}

FileBytes::~FileBytes() {
  if (is_mapped_) native::unmap(view_);
}

void FileBytes::release(std::string_view part) const {
  const std::less<> before;
  const bool inside = !before(part.data(), view_.data()) && before(part.data(), view_.data() + view_.size());
  if (!is_mapped_ || !inside) return;
  const size_t page = native::page_size();
  const auto offset = static_cast<size_t>(part.data() - view_.data());
  const size_t first = offset / page * page;
  const size_t last = (offset + part.size()) / page * page;
  if (last > first) native::evict(view_.substr(first, last - first));
}

void Skimmer::passed(std::string_view part) {
  constexpr ptrdiff_t kStride = 16 << 20;
  const char* end = part.data() + part.size();
  if (end - kept_from_ < kStride) return;
  file_.release({kept_from_, end});
  kept_from_ = end;
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  if (native::is_special(path)) {
    file_ = native::open(path, "wb");
  } else {
    temporary_ = path.parent_path() / fmt::format(".{}.tmp", random_name());
    file_ = native::open(temporary_, "wbx");
  }
  if (file_ == nullptr) fail();
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (is_regular() && fs::exists(old)) fs::permissions(temporary_, old.permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (temporary_.empty()) return;
  // Windows does not remove a file that is read-only.
  std::error_code ignored;
  fs::permissions(temporary_, fs::perms::owner_write, fs::perm_options::add, ignored);
  fs::remove(temporary_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0) fail();
  if (temporary_.empty()) return;
  if (!native::flush_to_disk(file_) || std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!native::replace(temporary_, path_)) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  const std::string cause = native::last_error();
  throw InputError(fmt::format("cannot write {}: {}", path_.string(), cause));
}

ScratchFolder::ScratchFolder() {
  std::error_code error;
  path_ = fs::temp_directory_path(error) / random_name();
  if (!error && fs::create_directory(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
  if (error) throw InputError(fmt::format("cannot make the folder {}: {}", path_.string(), error.message()));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_standard_input() {
  return native::read_whole(stdin);
}

}  // namespace onnxscope
