#pragma once

#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <string_view>

#include "trencadis/error.hpp"

namespace trencadis::tools {

inline constexpr int failed = 1;
inline constexpr int bad_input = 2;

/// Runs a command's body, and turns what it throws into a message and an exit status.
template <class Body>
int run_command(std::string_view name, Body body) noexcept {
  std::signal(SIGXFSZ, SIG_IGN);  // A file past the size limit is then an error like a full disk.
  try {
    const int status = body();
    if (!std::cout.flush()) throw InputError("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    // A compiler's diagnostics start with their own place, which editors look for.
    const std::string_view message =
        dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
    if (message.find("error: ") == std::string_view::npos) std::cerr << name << ": error: ";
    std::cerr << message << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? bad_input : failed;
  }
}

}  // namespace trencadis::tools
