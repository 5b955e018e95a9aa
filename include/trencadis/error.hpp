#pragma once

#include <stdexcept>

#define TRENCADIS_API __attribute__((visibility("default")))

namespace trencadis {

/// The work was valid but failed. The command line exits with 1.
class TRENCADIS_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A source, a file, an argument or a setting is wrong. The command line exits with 2.
class TRENCADIS_API InputError : public Error {
 public:
  using Error::Error;
};

/// A launch was stopped on request. Its outputs are partly written.
class TRENCADIS_API Cancelled : public Error {
 public:
  Cancelled() : Error("the launch was cancelled") {}
};

}  // namespace trencadis
