// octvox._checking: octvox._cuda's kernels and executor on the checking device, for the arrays
// of tests/checking/cupy.py.
#include "device.hpp"
// Kernels need the names that the device's fibres define.
#include "bindings/device_arrays.hpp"
#include "bindings/kernels.hpp"
#include "cuda/executor.hpp"

namespace octvox::bindings {
namespace {

class CheckingRuntime {
 public:
  explicit CheckingRuntime(const py::object& context) : context_(context) {}

  cuda::Executor<checking::Device>& executor() { return executor_; }

  // Copies just the bytes that the array spans, so reading past them fails.
  Array array(py::handle object) {
    const py::array given = object.attr("held");
    Array array = array_at(given.data(), given);
    int64_t before = 0, bytes = given.size() == 0 ? 0 : array.dtype.bytes;
    for (py::ssize_t axis = 0; axis < given.ndim() && given.size() > 0; ++axis) {
      const int64_t span = (given.shape(axis) - 1) * given.strides(axis);
      before -= lesser<int64_t>(span, 0), bytes += std::abs(span);
    }
    const Buffer<char>& copy = inputs_.emplace_back(executor_.allocate<char>(bytes));
    executor_.copy(copy.data, static_cast<const char*>(array.data) - before, bytes);
    array.data = copy.data + before;
    return array;
  }

  py::object wrap(const Output& output) {
    const int64_t bytes = output.buffer.size * output.dtype.bytes;
    py::array memory = context_.allocate(bytes);
    executor_.copy(memory.mutable_data(), output.buffer.data, bytes);
    return context_.view_as(memory, output);
  }

 private:
  Context context_;
  cuda::Executor<checking::Device> executor_;
  std::vector<Buffer<char>> inputs_;
};

// A running total of eight ones, which ends in 8, with one mistake planted in it by name.
int64_t count_to_eight(const std::string& fault) {
  checking::Device device;
  const Buffer<int64_t> buffer = device.allocate<int64_t>(8);
  volatile int64_t* const totals = buffer.data;
  if (fault == "host access") totals[0] = 0;
  if (fault != "no initial value") {
    device.for_each(fault == "overrun" ? 9 : 8, [=](int64_t i) { totals[i] = 0; });
  }
  device.for_each(8, [&](int64_t i) {
    totals[i] = totals[i] + 1 + (fault == "order" && i > 0 ? totals[i - 1] : i);
  });
  return device.download(buffer)[7];
}

// Each thread adds up the numbers of all 64, which makes 2016, or would but for a mistake.
__global__ void adding_kernel(const std::string* fault, unsigned* totals) {
  __shared__ unsigned halves[2];
  const unsigned warp = threadIdx.x / 32;
  halves[warp] = 0;
  __syncthreads();
  unsigned sum = threadIdx.x;
  for (int step = 16; step > 0; step /= 2) {
    if (*fault != "shuffle in a branch" || threadIdx.x % 2) sum += __shfl_xor_sync(~0u, sum, step);
  }
  halves[warp] = sum;
  if (*fault != "no barrier" && (*fault != "barrier in a branch" || warp == 0)) __syncthreads();
  totals[threadIdx.x] = halves[0] + halves[1];
}

std::vector<unsigned> add_in_a_block(const std::string& fault) {
  checking::Device device;
  const Buffer<unsigned> buffer = device.allocate<unsigned>(64);
  device.launch(adding_kernel, 1, 64, &fault, buffer.data);
  return device.download(buffer);
}

}  // namespace

PYBIND11_MODULE(_checking, scope) {
  define_kernels<CheckingRuntime>(scope);
  scope.attr("most_threads") = checking::Device::most_threads;
  scope.def("count_to_eight", &count_to_eight, py::arg("fault"));
  scope.def("add_in_a_block", &add_in_a_block, py::arg("fault"));
}

}  // namespace octvox::bindings
