#pragma once

#include "python.h"
#include "trencadis/kernel.hpp"

namespace trencadis::python {

/// Lets other Python threads run for as long as this lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { PyEval_RestoreThread(state_); }

  /// Runs Python's signal handlers, and throws what one of them raises.
  void check_signals() {
    PyEval_RestoreThread(state_);
    const int result = PyErr_CheckSignals();
    state_ = PyEval_SaveThread();
    if (result != 0) throw PythonError();
  }

 private:
  PyThreadState* state_;
};

/// `kernel(*arguments, index_space=..., device=..., pads=..., **arguments_by_name)`
void call(const Kernel& kernel, PyObject* positional, PyObject* keywords);

}  // namespace trencadis::python
