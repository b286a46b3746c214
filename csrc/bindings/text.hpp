// The parser of text files, which only the native module has.
#pragma once

#include <pybind11/pybind11.h>

namespace octvox::bindings {

void define_text(pybind11::module_& scope);

}  // namespace octvox::bindings
