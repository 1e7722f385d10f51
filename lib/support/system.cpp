#include "lib/support/system.hpp"

#include <ranges>

#include "lib/support/error.hpp"
#include "lib/support/native.hpp"

namespace onnxscope {
namespace {

native::File temporary_file(std::string_view contents = {}) {
  native::File file(std::tmpfile(), std::fclose);
  const bool is_written =
      file && (contents.empty() || std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size());
  if (!is_written || std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw InputError("cannot write a temporary file: " + native::last_error());
  }
  return file;
}

std::string contents_of(const native::File& file) {
  return std::fseek(file.get(), 0, SEEK_SET) == 0 ? native::read_whole(file.get()) : "";
}

}  // namespace

StandardStreams::~StandardStreams() {
  for (const auto& restore : std::views::reverse(restorers_)) restore();
}

std::optional<ProgramResult> run_program(std::vector<std::string> arguments, std::string_view input,
                                         const std::filesystem::path& output_file) {
  // Files rather than pipes, so that neither side waits for the other.
  const native::File given = temporary_file(input);
  const native::File output =
      output_file.empty() ? temporary_file() : native::File(native::open(output_file, "wb"), std::fclose);
  if (!output) throw InputError("cannot write a temporary file: " + native::last_error());
  const native::File errors = temporary_file();
  const auto succeeded = native::run_succeeds(std::move(arguments), given.get(), output.get(), errors.get());
  if (!succeeded) return std::nullopt;
  return ProgramResult{
      .succeeded = *succeeded, .output = output_file.empty() ? contents_of(output) : "", .errors = contents_of(errors)};
}

}  // namespace onnxscope
