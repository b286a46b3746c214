// octvox._native: the kernels on the CPU executor. The context is the number of threads.
#include "bindings/kernels.hpp"
#include "bindings/text.hpp"
#include "cpu/executor.hpp"

namespace octvox::bindings {
namespace {

class NativeRuntime {
 public:
  explicit NativeRuntime(const py::object& threads)
      : executor_({threads.cast<int>(), &interrupts_}) {}

  cpu::Executor& executor() { return executor_; }

  Array array(py::handle object) const { return host_array(object); }

  py::object wrap(const Output& output) const {
    using Owner = std::shared_ptr<void>;
    const py::capsule base(new Owner(output.buffer.owner),
                           [](void* owner) { delete static_cast<Owner*>(owner); });
    return py::array(numpy_dtype(output.dtype), shape_of(output), output.buffer.data, base);
  }

 private:
  cpu::Interrupts interrupts_{check_signals};
  cpu::Executor executor_;
};

}  // namespace

PYBIND11_MODULE(_native, scope) {
  define_kernels<NativeRuntime>(scope);
  define_text(scope);
  scope.def("supported_levels", &cpu::supported_levels);
  scope.def("set_level", &cpu::set_level, py::arg("name"));
  scope.def("level",
            [] { return cpu::supported_levels()[static_cast<int>(cpu::current_level())]; });
}

}  // namespace octvox::bindings
