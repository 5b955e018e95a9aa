#include "codegen/cpu/compile.h"

#include <bit>
#include <filesystem>
#include <iostream>

#include "support/files.h"
#include "tools/trencadis/commands.h"

namespace trencadis::tools {
namespace {

/// What any launch could run whose tensors have five dimensions, and the types that the kernel uses them as.
codegen::Specialization general_facts(const codegen::Program& program) {
  codegen::Launch launch{};
  launch.index_space.fill(2);
  for (std::size_t index = 0; index < program.tensors.size(); ++index) {
    const std::uint32_t types = program.tensors[index].types;
    const auto type = static_cast<DType>(types == 0 ? 0 : std::countr_zero(types));
    launch.tensors.at(index).layout = {
        .rank = max_rank, .element_shift = static_cast<std::uint32_t>(std::countr_zero(size_of(type)))};
  }
  return codegen::Specialization::of(program, launch, {}, codegen::Specialization::Level::ranks);
}

std::string produce(const CompileRequest& request) {
  if (request.target.empty()) return request.kernel.load().object();
  const auto target = codegen::cpu::Target::named(request.target);
  const codegen::Program program =
      codegen::prepare(parse_object(request.kernel.load().object(), request.kernel.path));
  const auto output =
      request.output.ends_with(".ll") ? codegen::cpu::Output::llvm_ir : codegen::cpu::Output::assembly;
  return codegen::cpu::compile(program, general_facts(program), target, output).bytes;
}

}  // namespace

Kernel KernelRequest::load() const {
  CompileOptions options{.arch = parse_arch(arch), .entry = entry};
  for (const std::string& folder : include_folders) options.flags.push_back("-I" + folder);
  for (const std::string& macro : macros) options.flags.push_back("-D" + macro);
  Kernel kernel = Kernel::from_file(path, options);
  std::cerr << kernel.warnings();
  return kernel;
}

int compile_kernel(const CompileRequest& request) {
  if (request.output == "-") {
    std::cout << produce(request);
    return 0;
  }
  std::filesystem::path output = request.output;
  if (output.empty())
    output = std::filesystem::path(request.kernel.path)
                 .filename()
                 .replace_extension(request.target.empty() ? ".o" : ".s");
  check_distinct(request.kernel.path, output);
  write_file(output, produce(request));
  return 0;
}

}  // namespace trencadis::tools
