#pragma once

#include <optional>
#include <string>

#include "support/files.h"
#include "tools/trencadis/array.h"

namespace trencadis::tools {

/// Reads either byte order and either axis order, and converts to `type` if there is one. A file of raw
/// elements, which is how NumPy saves bf16 and fp8, needs `type` to say what they are. Throws InputError.
Array read_npy(const std::string& path, std::optional<DType> type);

/// Types that the format lacks are written as float32.
void write_npy(PendingFile& file, const Array& array);

}  // namespace trencadis::tools
