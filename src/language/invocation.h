#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>

#include <string>

#include "language/compile.h"

namespace trencadis::language {

/// Runs `action` on a TPC-C source with the prelude, macros and data model of the chosen generation.
/// Returns the warnings, or throws InputError with the errors.
std::string run_clang(clang::FrontendAction& action, const Source& source, const CompileOptions& options);

}  // namespace trencadis::language
