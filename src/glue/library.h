#pragma once

#include <memory>
#include <string>
#include <vector>

#include "glue/instance.h"

namespace trencadis::glue {

struct Request {
  const std::string& guid;
  const std::vector<Tensor>& inputs;
  const std::vector<Tensor>& outputs;
  const std::string& parameters;
  Arch arch;
};

/// A user's kernel library, behind whichever ABI it has.
class Library {
 public:
  /// Prefers the current ABI where a library has both. The library stays loaded for good, as its threads and
  /// exit handlers may need it. Throws InputError.
  static std::unique_ptr<Library> open(const std::string& path);

  virtual ~Library() = default;
  [[nodiscard]] virtual std::vector<std::string> guids(Arch arch) const = 0;
  [[nodiscard]] virtual Instance instantiate(const Request& request) const = 0;
};

}  // namespace trencadis::glue
