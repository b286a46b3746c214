// octvox._cuda: the kernels on a GPU. The context is a Context of octvox/backends/cuda.py.
#include "bindings/device_arrays.hpp"
#include "bindings/kernels.hpp"
#include "cuda/device.cuh"
#include "cuda/executor.hpp"

namespace octvox::bindings {
namespace {

void* device_pointer(py::handle array) {
  return reinterpret_cast<void*>(array.attr("data").attr("ptr").cast<std::uintptr_t>());
}

// Called without the GIL, as is the buffer's release.
Buffer<void> allocate_from_pool(py::handle context, int64_t bytes) {
  const HeldGil gil;
  py::object memory = context.attr("allocate")(bytes);
  void* const data = device_pointer(memory);
  const auto release = [](void* object) {
    const HeldGil held;
    Py_DECREF(static_cast<PyObject*>(object));
  };
  return {std::shared_ptr<void>(memory.release().ptr(), release), data, bytes};
}

class CudaRuntime {
 public:
  explicit CudaRuntime(py::handle context)
      : context_(context),
        executor_(
            context.attr("device").cast<int>(),
            reinterpret_cast<cudaStream_t>(context.attr("stream").cast<std::uintptr_t>()),
            [context](int64_t bytes) { return allocate_from_pool(context, bytes); },
            check_signals) {}

  cuda::Executor<cuda::Gpu>& executor() { return executor_; }

  Array array(py::handle object) const { return array_at(device_pointer(object), object); }

  py::object wrap(const Output& output) const {
    return view_as(context_, static_cast<PyObject*>(output.buffer.owner.get()), output);
  }

 private:
  py::handle context_;
  cuda::Executor<cuda::Gpu> executor_;
};

// Zero where there is no driver.
int device_count() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

}  // namespace

PYBIND11_MODULE(_cuda, scope) {
  define_kernels<CudaRuntime>(scope);
  scope.def("device_count", &device_count);
}

}  // namespace octvox::bindings
