#pragma once

#include <vector>

#include "python.h"
#include "trencadis/tensor.hpp"

namespace trencadis::python {

void import_numpy();

/// A view of a NumPy array or of a DLPack one, such as a PyTorch tensor. What must live while the view is in
/// use, besides the array, is added to `keep`. Throws InputError.
Tensor view_of(PyObject* array, std::vector<Owned>& keep);

}  // namespace trencadis::python
