// Loads and runs models in a real ONNX Runtime library. judge.py starts it and reads its answers.
//
// usage: judge LIBRARY cpu|cuda|dml|dnnl|webgpu
// A request is a line of "place|run, model, number of inputs", and then a line of "name, type, file, dims..." for each
// input. Each line of the answer is "tag, text", and the last has the tag "end". Tabs separate the fields.
#define ORT_API_MANUAL_INIT
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <list>
#include <sstream>
#include <string>
#include <vector>

#ifdef _WIN32
#include <windows.h>

#include "mock_device.h"
#define _Frees_ptr_opt_  // MinGW lacks this annotation
#else
#include <dlfcn.h>
#endif

#include <onnxruntime_cxx_api.h>

namespace {

// The oldest release that is asked has this version of the API.
constexpr uint32_t kApiVersion = 8;

class Library {
 public:
#ifdef _WIN32
  explicit Library(const char* path) : handle_(LoadLibraryA(path)) {}
  void* symbol(const char* name) const { return reinterpret_cast<void*>(GetProcAddress(HMODULE(handle_), name)); }
#else
  explicit Library(const char* path) : handle_(dlopen(path, RTLD_NOW)) {}
  void* symbol(const char* name) const { return dlsym(handle_, name); }
#endif

  template <typename Result, typename... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* function = handle_ == nullptr ? nullptr : symbol(name);
    if (function == nullptr) throw std::runtime_error(std::string("cannot load ") + name + " from the library");
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

 private:
  void* handle_;
};

void say(std::string_view tag, std::string text = {}) {
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  std::cout << tag << '\t' << text << '\n' << std::flush;
}

void log_placement(void* /*context*/, OrtLoggingLevel /*level*/, const char* /*category*/, const char* /*id*/,
                   const char* where, const char* message) {
  if (std::string_view(where).find("VerifyEachNode") != std::string_view::npos) say("placement", message);
  if (std::string_view(message).find("fallback to CPU") != std::string_view::npos) say("host", message);
  if (std::string_view(message).starts_with("Add Memcpy")) say("copy", message);
}

std::vector<std::string> read_fields() {
  std::string line;
  std::getline(std::cin, line);
  std::istringstream stream(line);
  std::vector<std::string> fields;
  for (std::string field; std::getline(stream, field, '\t');) fields.push_back(field);
  return fields;
}

void add_provider(const Library& library, std::string_view provider, Ort::SessionOptions& options) {
  OrtSessionOptions* raw = options;
  if (provider == "cuda") options.AppendExecutionProvider_CUDA_V2(*Ort::CUDAProviderOptions());
  if (provider == "webgpu") options.AppendExecutionProvider("WebGPU");
  if (provider == "dnnl") {
    Ort::ThrowOnError(library.call<OrtStatus*>("OrtSessionOptionsAppendExecutionProvider_Dnnl", raw, /*arena*/ 1));
  }
#ifdef _WIN32
  static const MockDevice kDevice = make_mock_device();
  Ort::ThrowOnError(
      library.call<OrtStatus*>("OrtSessionOptionsAppendExecutionProviderEx_DML", raw, kDevice.directml, kDevice.queue));
#endif
}

/// To see placement, nothing is fused and the log is verbose. Otherwise the options are a user's defaults.
Ort::SessionOptions session_options(bool shows_placement) {
  Ort::SessionOptions options;
  options.DisableMemPattern().SetIntraOpNumThreads(1);
  options.SetLogSeverityLevel(shows_placement ? ORT_LOGGING_LEVEL_VERBOSE : ORT_LOGGING_LEVEL_FATAL);
  if (shows_placement) {
    options.SetGraphOptimizationLevel(ORT_ENABLE_BASIC).AddConfigEntry("ep.dml.disable_graph_fusion", "1");
  }
  return options;
}

void run(Ort::Session& session, const std::vector<std::vector<std::string>>& inputs) {
  const Ort::MemoryInfo host = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  std::list<std::string> buffers;
  std::vector<const char*> input_names;
  std::vector<Ort::Value> values;
  for (const std::vector<std::string>& fields : inputs) {
    std::ifstream file(fields[2], std::ios::binary);
    std::string& bytes = buffers.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
    std::vector<int64_t> dims;
    for (size_t i = 3; i < fields.size(); ++i) dims.push_back(std::stoll(fields[i]));
    const auto type = static_cast<ONNXTensorElementDataType>(std::stoi(fields[1]));
    values.push_back(Ort::Value::CreateTensor(host, bytes.data(), bytes.size(), dims.data(), dims.size(), type));
    input_names.push_back(fields[0].c_str());
  }
  std::vector<const char*> output_names;
  for (std::string& name : session.GetOutputNames()) {
    output_names.push_back(buffers.emplace_back(std::move(name)).c_str());
  }
  session.Run(Ort::RunOptions(), input_names.data(), values.data(), values.size(), output_names.data(),
              output_names.size());
}

void serve(const Library& library, std::string_view provider) {
  const auto* base = library.call<const OrtApiBase*>("OrtGetApiBase");
  Ort::InitApi(base->GetApi(kApiVersion));
  Ort::Env environment(ORT_LOGGING_LEVEL_VERBOSE, "judge", log_placement, nullptr);
  environment.DisableTelemetryEvents();
  for (auto request = read_fields(); !request.empty(); request = read_fields()) {
    std::vector<std::vector<std::string>> inputs(std::stoi(request[2]));
    std::ranges::generate(inputs, read_fields);
    Ort::SessionOptions options = session_options(request[0] == "place");
    add_provider(library, provider, options);
    try {
      Ort::Session session(environment, std::filesystem::path(request[1]).c_str(), options);
      say("loaded");
      if (request[0] == "run") run(session, inputs);
    } catch (const Ort::Exception& error) {
      say("error", error.what());
    }
    say("end");
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("usage: judge LIBRARY PROVIDER");
    serve(Library(argv[1]), argv[2]);
    return 0;
  } catch (const std::exception& error) {
    say("fatal", error.what());
    return 1;
  }
}
