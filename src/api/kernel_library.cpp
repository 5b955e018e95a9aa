#include "trencadis/kernel_library.hpp"

#include <algorithm>
#include <format>

#include "glue/library.h"

namespace trencadis {
namespace {

std::string shapes_of(const std::vector<Tensor>& tensors) {
  std::string text;
  for (const Tensor& tensor : tensors) {
    text += std::format("{}{}[", text.empty() ? "" : ", ", name_of(tensor.type()));
    for (const std::int64_t size : tensor.shape())
      text += std::format("{}{}", text.ends_with('[') ? "" : "x", size);
    text += ']';
  }
  return text;
}

}  // namespace

KernelLibrary::KernelLibrary(const std::string& path) : library_(glue::Library::open(path)) {}

std::vector<std::string> KernelLibrary::guids(Arch arch) const { return library_->guids(arch); }

Node KernelLibrary::instantiate(const std::string& guid, const std::vector<Tensor>& inputs,
                                const std::vector<Tensor>& outputs, const std::string& parameters,
                                Arch arch) const {
  try {
    if (const std::vector<std::string> known = guids(arch); std::ranges::find(known, guid) == known.end()) {
      std::string names;
      for (const std::string& name : known) names += " " + name;
      throw InputError(std::format("the library has no such kernel for {}; it has{}", name_of(arch),
                                   names.empty() ? " none" : names));
    }
    std::vector<Tensor> tensors = inputs;
    tensors.insert(tensors.end(), outputs.begin(), outputs.end());
    if (tensors.size() > max_tensors)
      throw InputError(std::format("a kernel takes at most {} tensors", max_tensors));
    return glue::make_node(library_->instantiate({guid, inputs, outputs, parameters, arch}),
                           std::move(tensors));
  } catch (const InputError& error) {
    throw InputError(
        std::format("{}({}) -> ({}): {}", guid, shapes_of(inputs), shapes_of(outputs), error.what()));
  }
}

}  // namespace trencadis
