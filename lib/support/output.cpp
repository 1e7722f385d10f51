#include "lib/support/output.hpp"

#include <fmt/format.h>

#include <mutex>
#include <random>
#include <set>
#include <system_error>
#include <utility>

#include "lib/support/error.hpp"
#include "lib/support/input_guard.hpp"
#include "lib/support/native.hpp"
#include "lib/support/system.hpp"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

std::string random_name() {
  std::random_device random;
  return fmt::format("onnxscope-{:08x}{:08x}", random(), random());
}

void remove_temporary(const fs::path& path) {
  std::error_code ignored;
  // Windows does not remove a file that is read-only.
  fs::permissions(path, fs::perms::owner_write, fs::perm_options::add, ignored);
  fs::remove_all(path, ignored);
}

/// Whoever makes, renames or removes one of the paths holds the mutex.
struct Temporaries {
  std::mutex mutex;
  std::set<fs::path> paths;

  void discard(const fs::path& path) {
    const std::scoped_lock lock(mutex);
    if (paths.erase(path) > 0) remove_temporary(path);
  }
};

Temporaries& temporaries() {
  // Never destroyed, because a signal may arrive while the program ends.
  static auto* const kTemporaries = [] {
    native::on_termination([] {
      temporaries().mutex.lock();  // for good, so that no further file is made
      for (const fs::path& path : temporaries().paths) remove_temporary(path);
    });
    return new Temporaries();
  }();
  return *kTemporaries;
}

/// The last link may lead to a file that does not exist yet.
fs::path follow_links(const fs::path& start) {
  constexpr int kMostLinks = 40;
  fs::path path = start;
  for (int links = 0; links < kMostLinks; ++links) {
    if (native::is_special(path)) return path;
    std::error_code is_no_link;
    const fs::path target = fs::read_symlink(path, is_no_link);
    if (is_no_link) return real_path(path).value_or(path);
    path = path.parent_path() / target;
  }
  throw InputError(fmt::format("cannot write {}: its symbolic links form a loop", start.string()));
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : path_(path), target_(follow_links(path)) {
  std::error_code ignored;
  const fs::file_status old = fs::status(target_, ignored);
  if (native::is_special(target_)) {
    // A file that the shell has opened, as behind /dev/stdout, keeps what it holds.
    if (fs::is_regular_file(old)) InputGuard::claim(path);
    file_ = native::open(target_, fs::is_regular_file(old) ? "ab" : "wb");
    if (file_ == nullptr) fail();
    return;
  }
  InputGuard::claim(target_);
  temporary_ = target_.parent_path() / fmt::format(".{}.tmp", random_name());
  const std::scoped_lock lock(temporaries().mutex);
  file_ = native::create(temporary_);
  if (file_ == nullptr) fail();
  temporaries().paths.insert(temporary_);
  if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (is_regular()) temporaries().discard(temporary_);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::finish() {
  if (std::fflush(file_) != 0 || (is_regular() && !native::flush_to_disk(file_))) fail();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
}

void OutputFile::fail() const {
  const std::string cause = native::last_error();
  throw InputError(fmt::format("cannot write {}: {}", path_.string(), cause));
}

void OutputFiles::commit() {
  for (OutputFile& file : files_) file.finish();
  const std::scoped_lock lock(temporaries().mutex);
  for (const OutputFile& file : files_) {
    if (file.is_regular() && !native::replace(file.temporary_, file.target_)) file.fail();
    temporaries().paths.erase(file.temporary_);
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFiles files;
  files.add(path).write(bytes);
  files.commit();
}

ScratchFolder::ScratchFolder() {
  std::error_code error;
  path_ = fs::temp_directory_path(error) / random_name();
  const std::scoped_lock lock(temporaries().mutex);
  if (!error && fs::create_directory(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
  if (error) throw InputError(fmt::format("cannot make the folder {}: {}", path_.string(), error.message()));
  temporaries().paths.insert(path_);
}

ScratchFolder::~ScratchFolder() {
  temporaries().discard(path_);
}

}  // namespace onnxscope
