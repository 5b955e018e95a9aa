#include "tools/trencadis/npy.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <format>
#include <fstream>

#include "tools/trencadis/npy_header.h"

namespace trencadis::tools {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_header_bytes = 65535;

struct Code {
  std::string_view text;
  std::optional<DType> type;
};
constexpr std::array<Code, 12> codes{{{"f4", DType::f32},
                                      {"f2", DType::f16},
                                      {"f8", std::nullopt},
                                      {"i4", DType::i32},
                                      {"u4", DType::u32},
                                      {"i2", DType::i16},
                                      {"u2", DType::u16},
                                      {"i1", DType::i8},
                                      {"u1", DType::u8},
                                      {"b1", DType::boolean},
                                      {"i8", DType::i64},
                                      {"u8", DType::u64}}};

void read_exactly(std::istream& file, char* bytes, std::size_t count) {
  if (!file.read(bytes, static_cast<std::streamsize>(count))) {
    throw InputError(
        file.bad() ? std::generic_category().message(errno)
                   : std::format("it is cut short: {} more bytes were expected", count - file.gcount()));
  }
}

NpyHeader read_header(std::istream& file) {
  std::array<char, 8> start{};
  file.read(start.data(), start.size());
  if (!std::string_view(start.data(), start.size()).starts_with(magic)) {
    throw InputError(start[0] == 'P' && start[1] == 'K'
                         ? "it is a zip archive, such as .npz or .pt; save one array with numpy.save"
                         : "it is not a .npy file");
  }
  const char version = start[magic.size()];
  if (version < 1 || version > 3)
    throw InputError("its header is damaged, or is of a later version of the format than 3");
  std::uint32_t length = 0;
  read_exactly(file, reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
  if (length > max_header_bytes) throw InputError("its header is damaged");
  std::string text(length, ' ');
  read_exactly(file, text.data(), length);
  return NpyHeader::parse(text);
}

std::optional<DType> stored_type(const std::string& descr, std::optional<DType> wanted) {
  const std::string_view code = std::string_view(descr).substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  if (const auto* known = std::ranges::find(codes, code, &Code::text); known != codes.end())
    return known->type;
  if (code != "V2" && code != "V1") throw InputError(std::format("kernels cannot use its type, '{}'", descr));
  const bool lacks_a_code = wanted && std::ranges::find(codes, wanted, &Code::type) == codes.end();
  if (lacks_a_code && code == std::format("V{}", size_of(*wanted))) return wanted;
  throw InputError(std::format("it holds raw elements of {} bytes; say what they are, as in FILE:{}", code[1],
                               code == "V2" ? "bf16" : "f8"));
}

Array from_fortran_order(const Array& stored) {
  Array array = Array::zeros(stored.type, stored.shape);
  const std::size_t element_bytes = array.element_bytes();
  for (std::size_t index = 0, size = array.size(); index < size; ++index) {
    std::size_t target = 0;
    for (std::size_t rest = index; const std::int64_t extent : array.shape) {
      target = target * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(array.bytes() + target * element_bytes, stored.bytes() + index * element_bytes,
                element_bytes);
  }
  return array;
}

Array read_array(const std::string& path, std::optional<DType> type) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(std::generic_category().message(errno));
  const NpyHeader header = read_header(file);
  const std::optional<DType> stored = stored_type(header.descr, type);
  if (!stored && !type)
    throw InputError("it holds float64, which kernels cannot use; convert it on loading, as in FILE:f32");

  double elements = 1;
  for (const std::int64_t size : header.shape) elements *= static_cast<double>(size);
  std::error_code is_not_regular;
  if (const auto bytes = std::filesystem::file_size(path, is_not_regular);
      !is_not_regular && elements > static_cast<double>(bytes)) {
    throw InputError(
        std::format("it is cut short: {} bytes cannot hold the shape {}", bytes, shape_text(header.shape)));
  }
  Array array = Array::zeros(stored, header.shape);
  read_exactly(file, array.bytes(), array.memory.size());
  if (header.descr.starts_with('>')) {
    const std::size_t step = array.element_bytes();
    for (char* element = array.bytes(); element != array.bytes() + array.memory.size(); element += step)
      std::reverse(element, element + step);
  }
  if (header.fortran_order) array = from_fortran_order(array);
  return type ? convert(array, *type) : array;
}

}  // namespace

Array read_npy(const std::string& path, std::optional<DType> type) {
  try {
    return read_array(path, type);
  } catch (const InputError& error) {
    throw InputError(std::format("cannot read {}: {}", path, error.what()));
  }
}

void write_npy(PendingFile& file, const Array& array) {
  const auto* code = std::ranges::find(codes, array.type, &Code::type);
  if (code == codes.end()) return write_npy(file, convert(array, DType::f32));

  constexpr std::size_t alignment = 64;
  constexpr std::size_t prefix_bytes = magic.size() + 4;
  std::string header = NpyHeader{.descr = std::format("<{}", code->text), .shape = array.shape}.text();
  header.append(alignment - 1 - (prefix_bytes + header.size()) % alignment, ' ').push_back('\n');
  file.append(std::string(magic) +
              std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)} +
              header);
  file.append({array.bytes(), array.memory.size()});
}

}  // namespace trencadis::tools
