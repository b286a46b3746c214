// The kernels behind sampling and neighbours. The clouds of one call share a precision, and there
// is at least one.
#pragma once

#include "bindings/convert.hpp"
#include "ops/estimate_normals.hpp"
#include "ops/neighbours.hpp"
#include "ops/sampling.hpp"

namespace octvox::bindings {

// f(T{}) for the element type of an array.
template <class F>
py::object with_precision(py::handle array, const F& f) {
  return array.attr("itemsize").cast<int>() == 4 ? py::object(f(float{})) : py::object(f(double{}));
}

template <class Runtime, class T>
py::tuple wrap_tree(Runtime& runtime, const BuiltTree<T>& tree) {
  const auto in_rows = [&](const auto& buffer, int64_t rows) {
    return runtime.wrap(Output::of(buffer, rows, buffer.size / rows));
  };
  return py::make_tuple(in_rows(tree.order.coordinates, 3), in_rows(tree.order.rows, 1),
                        in_rows(tree.boxes, 6), in_rows(tree.links, 3), tree.leaves);
}

template <class T, class Runtime>
BoxTree<T> to_tree(Runtime& runtime, const py::tuple& fields) {
  const Array coordinates = runtime.array(fields[0]), rows = runtime.array(fields[1]),
              boxes = runtime.array(fields[2]), links = runtime.array(fields[3]);
  constexpr int64_t padding = OrderedPoints<T>::padding;
  return {{coordinates.as<T>().data, rows.as<int32_t>().data, coordinates.columns - padding,
           rows.columns - padding},
          boxes.as<T>().data,
          links.as<int32_t>().data,
          fields[4].cast<int32_t>(),
          static_cast<int32_t>(links.columns - BoxTree<T>::fan_out)};
}

template <class Runtime>
py::object search_trees(const py::object& context, const py::list& clouds) {
  Runtime runtime(context);
  return with_precision(clouds[0], [&]<class T>(T) {
    return for_each_job(
        runtime, clouds,
        [&](py::handle cloud) {
          const Array points = runtime.array(cloud);
          return std::pair{points, 4 * points.rows};
        },
        [](auto& executor, const Array& points) { return build_box_tree<T>(executor, points); },
        [&](const BuiltTree<T>& tree) { return wrap_tree(runtime, tree); },
        [](auto& executor, const auto& all) { return executor.template trees_together<T>(all); });
  });
}

template <class T, class Runtime>
std::vector<NeighbourJob<T>> to_neighbour_jobs(Runtime& runtime, const py::list& trees,
                                               const py::list& queries) {
  std::vector<NeighbourJob<T>> jobs;
  for (std::size_t i = 0; i < trees.size(); ++i) {
    jobs.push_back({to_tree<T>(runtime, trees[i]), std::nullopt});
    if (!queries[i].is_none()) jobs.back().queries = runtime.array(queries[i]);
  }
  return jobs;
}

template <class Runtime>
py::object find_first(const py::object& context, const py::list& trees, const py::list& queries,
                      double farthest, bool by_row, int64_t k) {
  Runtime runtime(context);
  return with_precision(fields_of(trees[0])[0], [&]<class T>(T) {
    const auto jobs = to_neighbour_jobs<T>(runtime, trees, queries);
    const Wanted<T> wanted{static_cast<T>(farthest), by_row};
    Neighbours<T> found;
    without_gil([&] { found = first_neighbours(runtime.executor(), jobs, wanted, k); });
    return py::make_tuple(wrap_flat(runtime, found.distances), wrap_flat(runtime, found.indices));
  });
}

template <class Runtime>
py::object find_all(const py::object& context, const py::list& trees, const py::list& queries,
                    double farthest, bool by_row, int64_t most) {
  Runtime runtime(context);
  return with_precision(fields_of(trees[0])[0], [&]<class T>(T) -> py::object {
    const auto jobs = to_neighbour_jobs<T>(runtime, trees, queries);
    const Wanted<T> wanted{static_cast<T>(farthest), by_row};
    std::optional<Neighbours<T>> found;
    without_gil([&] { found = all_neighbours(runtime.executor(), jobs, wanted, most); });
    if (!found) return py::none();
    return py::make_tuple(wrap_flat(runtime, found->distances), wrap_flat(runtime, found->indices),
                          wrap_flat(runtime, found->offsets));
  });
}

template <class Runtime>
py::object fit_all_normals(const py::object& context, const py::list& trees,
                           const py::list& viewpoints, int64_t k) {
  Runtime runtime(context);
  return with_precision(fields_of(trees[0])[0], [&]<class T>(T) {
    std::vector<NormalJob<T>> jobs;
    for (std::size_t i = 0; i < trees.size(); ++i) {
      jobs.push_back({to_tree<T>(runtime, trees[i]), {{0, 0, 1}, false}});
      if (viewpoints[i].is_none()) continue;
      const auto at = py::cast<std::array<double, 3>>(viewpoints[i]);
      jobs.back().facing = {{at[0], at[1], at[2]}, true};
    }
    Output normals{};
    without_gil([&] { normals = estimate_normals(runtime.executor(), jobs, k); });
    return runtime.wrap(normals);
  });
}

template <class Runtime>
py::object sample_jobs(const py::object& context, const py::list& items, double least_squared) {
  Runtime runtime(context);
  return with_precision(fields_of(items[0])[0], [&]<class T>(T) {
    std::vector<SampleJob<T>> jobs;
    for (const py::handle item : items) {
      const py::tuple fields = fields_of(item);
      const auto starts = py::cast<std::vector<int32_t>>(fields[1]);
      const auto k = py::cast<int64_t>(fields[2]);
      for (const Array& points : clouds_in(runtime, fields[0])) {
        jobs.push_back({points, starts, k, static_cast<T>(least_squared)});
      }
    }
    Samples<T> samples;
    without_gil([&] { samples = farthest_points(runtime.executor(), jobs); });
    return py::make_tuple(wrap_flat(runtime, samples.distances),
                          wrap_flat(runtime, samples.indices));
  });
}

template <class Runtime>
void define_search_kernels(py::module_& scope) {
  scope.def("search_trees", &search_trees<Runtime>);
  scope.def("first_neighbours", &find_first<Runtime>);
  scope.def("all_neighbours", &find_all<Runtime>);
  scope.def("estimate_normals", &fit_all_normals<Runtime>);
  scope.def("sample", &sample_jobs<Runtime>);
}

}  // namespace octvox::bindings
