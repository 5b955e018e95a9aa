#include "kernel/object.h"

#include <llvm/Support/Endian.h>
#include <llvm/Support/EndianStream.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <format>

#include "kernel/checksum.h"

namespace trencadis {
namespace {

constexpr std::string_view magic = "\x7fTPCOBJ\n";
constexpr std::uint32_t format_version = 1;
constexpr std::string_view tensor_type_name = "tensor";

/// Reads little-endian words, and strings that follow their length.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::uint32_t word() { return llvm::support::endian::read32le(take(sizeof(std::uint32_t)).data()); }
  std::string string() { return std::string(take(word())); }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw InputError("a field of the kernel object runs past its end");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

std::vector<Parameter> read_parameters(Reader& reader) {
  std::vector<Parameter> parameters;
  for (std::uint32_t left = reader.word(); left > 0; --left) {
    Parameter& parameter = parameters.emplace_back();
    parameter.name = reader.string();
    const std::string type = reader.string();
    parameter.is_tensor = type == tensor_type_name;
    if (!parameter.is_tensor) parameter.scalar_type = parse_dtype(type);
  }
  const auto tensors = std::ranges::count_if(parameters, &Parameter::is_tensor);
  if (tensors > max_tensors || std::ssize(parameters) - tensors > max_scalars) {
    throw InputError("the kernel object has too many parameters");
  }
  return parameters;
}

KernelObject read_object(std::string_view bytes) {
  if (bytes.starts_with("\177ELF")) {
    throw InputError(
        "this is an ELF file, such as the Gaudi compiler writes, and Trencadis runs no Gaudi machine code; "
        "compile the kernel's source with this SDK's tpc-clang");
  }
  if (!bytes.starts_with(magic)) throw InputError("this is not a kernel object");
  const auto contents = unseal(bytes);
  if (!contents || contents->size() < magic.size()) {
    throw InputError("the kernel object is damaged or cut short: its checksum does not match");
  }

  Reader reader(contents->substr(magic.size()));
  if (const std::uint32_t found = reader.word(); found != format_version) {
    throw InputError(
        std::format("the kernel object has format {}, and this release reads format {}; "
                    "upgrade Trencadis or compile the kernel again",
                    found, format_version));
  }
  KernelObject object;
  object.source_name = reader.string();
  object.arch = parse_arch(reader.string());
  object.parameters = read_parameters(reader);
  object.bitcode = reader.string();
  return object;
}

}  // namespace

std::string serialize(const KernelObject& object) {
  std::string bytes(magic);
  llvm::raw_string_ostream stream(bytes);
  const auto word = [&](std::size_t value) {
    llvm::support::endian::write(stream, static_cast<std::uint32_t>(value), llvm::endianness::little);
  };
  const auto string = [&](std::string_view text) {
    word(text.size());
    stream << text;
  };
  word(format_version);
  string(object.source_name);
  string(name_of(object.arch));
  word(object.parameters.size());
  for (const Parameter& parameter : object.parameters) {
    string(parameter.name);
    string(parameter.is_tensor ? tensor_type_name : name_of(parameter.scalar_type));
  }
  string(object.bitcode);
  return seal(std::move(bytes));
}

KernelObject parse_object(std::string_view bytes, std::string_view origin) {
  try {
    return read_object(bytes);
  } catch (const InputError& error) {
    throw InputError(std::format("{}: {}", origin, error.what()));
  }
}

}  // namespace trencadis
