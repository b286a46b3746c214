// octvox._cuda: the kernels on a GPU.
#include "bindings/device_arrays.hpp"
#include "bindings/kernels.hpp"
#include "cuda/device.cuh"
#include "cuda/executor.hpp"

namespace octvox::bindings {
namespace {

char* address_of(py::handle memory) {
  return reinterpret_cast<char*>(memory.attr("ptr").cast<std::uintptr_t>());
}

// Called without the GIL, as is the buffer's release.
Buffer<void> allocate_from_pool(const Context& context, int64_t bytes) {
  const HeldGil gil;
  py::object memory = context.allocate(bytes);
  void* const data = address_of(memory);
  const auto release = [](void* object) {
    const HeldGil held;
    Py_DECREF(static_cast<PyObject*>(object));
  };
  return {std::shared_ptr<void>(memory.release().ptr(), release), data, bytes};
}

class CudaRuntime {
 public:
  explicit CudaRuntime(const py::object& context)
      : context_(context),
        executor_(
            context_.device, reinterpret_cast<cudaStream_t>(context_.stream),
            [this](int64_t bytes) { return allocate_from_pool(context_, bytes); }, check_signals) {}

  cuda::Executor<cuda::Gpu>& executor() { return executor_; }

  Array array(py::handle object) const { return array_at(address_of(object.attr("data")), object); }

  py::object wrap(const Output& output) const {
    const py::handle memory = static_cast<PyObject*>(output.buffer.owner.get());
    const std::ptrdiff_t offset = static_cast<char*>(output.buffer.data) - address_of(memory);
    if (offset == 0) return context_.view_as(memory, output);
    return context_.view_as(memory + py::int_(offset), output);
  }

 private:
  Context context_;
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
  scope.attr("most_threads") = cuda::Gpu::most_threads;
  scope.def("device_count", &device_count);
}

}  // namespace octvox::bindings
