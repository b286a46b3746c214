// Letting go of the GIL, and taking it back.
#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

#include <exception>

namespace octvox::bindings {

// A daemon thread that asks for the GIL while Python exits is ended by unwinding its stack,
// which aborts the process at the first destructor. It is parked here instead.
template <class Take>
void take_gil(const Take& take) {
  try {
    take();
  } catch (...) {
    for (;;) pause();
  }
}

template <class F>
void without_gil(const F& f) {
  PyThreadState* const state = PyEval_SaveThread();
  std::exception_ptr error;
  try {
    f();
  } catch (...) {
    error = std::current_exception();
  }
  take_gil([&] { PyEval_RestoreThread(state); });
  if (error) std::rethrow_exception(error);
}

class HeldGil {
 public:
  HeldGil() {
    take_gil([&] { state_ = PyGILState_Ensure(); });
  }
  HeldGil(const HeldGil&) = delete;
  ~HeldGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

inline void check_signals() {
  const HeldGil gil;
  if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
}

}  // namespace octvox::bindings
