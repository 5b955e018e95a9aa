#include "tools/trencadis/npy_header.h"

#include <charconv>
#include <format>
#include <set>

#include "trencadis/error.hpp"

namespace trencadis::tools {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail();
  }

  std::string string() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) fail();
    std::string value(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return value;
  }

  std::int64_t size() {
    accept("");
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) fail();
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 wrote long integers so.
    return value;
  }

  /// Items between commas, up to `closer`.
  template <class Item>
  void sequence(std::string_view closer, Item item) {
    while (!accept(closer)) {
      item();
      if (!accept(",")) return expect(closer);
    }
  }

  [[noreturn]] static void fail() { throw InputError("its header is damaged"); }

 private:
  std::string_view rest_;
};

}  // namespace

NpyHeader NpyHeader::parse(std::string_view text) {
  NpyHeader header;
  Parser parser(text);
  std::set<std::string> seen;
  parser.expect("{");
  parser.sequence("}", [&] {
    const std::string key = parser.string();
    if (!seen.insert(key).second) Parser::fail();
    parser.expect(":");
    if (key == "descr") {
      if (parser.accept("[")) throw InputError("it holds records with named fields, not numbers");
      header.descr = parser.string();
    } else if (key == "fortran_order") {
      header.fortran_order = parser.accept("True");
      if (!header.fortran_order) parser.expect("False");
    } else if (key == "shape") {
      parser.expect("(");
      parser.sequence(")", [&] { header.shape.push_back(parser.size()); });
    } else {
      Parser::fail();
    }
  });
  if (seen.size() != 3) Parser::fail();
  return header;
}

std::string NpyHeader::text() const {
  std::string sizes;
  for (const std::int64_t size : shape) sizes += std::format("{}, ", size);
  return std::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", descr,
                     fortran_order ? "True" : "False", sizes);
}

}  // namespace trencadis::tools
