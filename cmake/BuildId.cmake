# Writes OUTPUT, a header that names the files in the list FILES by their contents.

set(hashes "")
foreach(file IN LISTS FILES)
  file(SHA256 "${file}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA256 id "${hashes}")
file(WRITE "${OUTPUT}" "#pragma once\ninline constexpr const char* build_id = \"${id}\";\n")
