// A text's rows are found once, and then known by where they start. See octvox/io/rows.py.
#include "bindings/text.hpp"

#include <pybind11/numpy.h>

#include <stdexcept>

#include "bindings/gil.hpp"
#include "cpu/team.hpp"
#include "text/rows.hpp"

namespace octvox::bindings {
namespace {

namespace py = pybind11;

template <class T>
using Packed = py::array_t<T, py::array::c_style>;

constexpr int64_t bytes_a_task = 1 << 18, rows_a_task = 1 << 12;

std::string_view text_of(const Packed<std::uint8_t>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(bytes.size())};
}

// f(begin, end, worker) for each stretch of `chunk` elements, without the GIL.
template <class F>
void for_chunks(int threads, int64_t count, int64_t chunk, const F& f) {
  cpu::Interrupts interrupts(check_signals);
  without_gil([&] { cpu::Team{threads, &interrupts}.for_chunks(count, chunk, f); });
}

// f(row, its start, the text's end)
template <class F>
void for_rows(int threads, std::string_view text, const Packed<int64_t>& starts, const F& f) {
  const int64_t* const offsets = starts.data();
  for_chunks(threads, starts.size(), rows_a_task, [&](int64_t begin, int64_t end, int) {
    for (int64_t row = begin; row < end; ++row) {
      const std::string_view rest = text.substr(offsets[row]);  // Throws if out of range.
      f(row, rest.data(), rest.data() + rest.size());
    }
  });
}

Packed<int64_t> find_rows(int threads, const Packed<std::uint8_t>& bytes, int64_t from,
                          char separator) {
  const std::string_view text = text_of(bytes);
  const int64_t size = text.substr(from).size();
  std::vector<std::vector<int64_t>> parts(divide_up(size, bytes_a_task));
  for_chunks(threads, size, bytes_a_task, [&](int64_t begin, int64_t end, int) {
    parts[begin / bytes_a_task] =
        text::find_rows(text, from + begin, from + end, begin == 0, separator);
  });
  py::ssize_t count = 0;
  for (const auto& part : parts) count += part.size();
  Packed<int64_t> starts(count);
  int64_t* next = starts.mutable_data();
  for (const auto& part : parts) next = std::copy(part.begin(), part.end(), next);
  return starts;
}

Packed<int64_t> count_words(int threads, const Packed<std::uint8_t>& bytes,
                            const Packed<int64_t>& starts) {
  Packed<int64_t> counts(starts.size());
  int64_t* const out = counts.mutable_data();
  for_rows(threads, text_of(bytes), starts, [&](int64_t row, const char* at, const char* end) {
    out[row] = text::count_words(at, end);
  });
  return counts;
}

// Fills `values` row by row, and tells which rows were refused. Row i takes the places from
// bounds[i] to bounds[i + 1], or if there are no bounds an equal share: one place in each column
// if `by_column`.
template <class T>
Packed<bool> parse_rows(int threads, const Packed<std::uint8_t>& bytes,
                        const Packed<int64_t>& starts, char separator, char mark, Packed<T> values,
                        const Packed<int64_t>& bounds, bool by_column) {
  const int64_t rows = starts.size(), size = values.size(), share = rows ? size / rows : 0;
  const int64_t* const bound = bounds.size() ? bounds.data() : nullptr;
  if (bound && (bounds.size() != rows + 1 || bound[0] != 0 || bound[rows] != size ||
                !std::is_sorted(bound, bound + rows + 1))) {
    throw std::invalid_argument("the bounds do not divide the values among the rows");
  }
  Packed<bool> refused(rows);
  bool* const is_refused = refused.mutable_data();
  T* const out = values.mutable_data();
  for_rows(threads, text_of(bytes), starts, [=](int64_t row, const char* at, const char* end) {
    const int64_t width = bound ? bound[row + 1] - bound[row] : share;
    const text::Slots<T> slots = bound       ? text::Slots<T>{out + bound[row], 1}
                                 : by_column ? text::Slots<T>{out + row, rows}
                                             : text::Slots<T>{out + row * share, 1};
    is_refused[row] = !text::parse_row(at, end, {separator, mark}, slots, width);
  });
  return refused;
}

template <class T>
void define_parse_rows(py::module_& scope) {
  scope.def("parse_rows", &parse_rows<T>, py::arg("threads"), py::arg("text"), py::arg("starts"),
            py::arg("separator"), py::arg("mark"), py::arg("values").noconvert(), py::arg("bounds"),
            py::arg("by_column"));
}

}  // namespace

void define_text(py::module_& scope) {
  scope.def("find_rows", &find_rows);
  scope.def("count_words", &count_words);
  define_parse_rows<double>(scope);
  define_parse_rows<float>(scope);
  define_parse_rows<int64_t>(scope);
}

}  // namespace octvox::bindings
