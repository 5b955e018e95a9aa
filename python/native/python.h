#pragma once

#include <Python.h>

#include <memory>
#include <string_view>

namespace trencadis::python {

/// Thrown when a Python exception has been set, to carry it to the module's edge.
struct PythonError {};

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

/// Takes over the result of a call that returns a new reference, or null with an exception set.
inline Owned own(PyObject* result) {
  if (result == nullptr) throw PythonError();
  return Owned(result);
}

/// A `str` as UTF-8, valid while the object lives.
inline std::string_view text_of(PyObject* object) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (text == nullptr) throw PythonError();
  return {text, static_cast<std::size_t>(size)};
}

}  // namespace trencadis::python
