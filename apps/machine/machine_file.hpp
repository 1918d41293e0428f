// Machine files: JSON in which every figure says whether it was measured or assumed.
#pragma once

#include "machine/machine.hpp"

namespace rubato::sim {

/// Throws InvalidArgument, naming the file and the field.
Machine read_machine(const std::string& path);

std::string machine_text(const Machine& machine);

/// The fields of the machine's file that have this source.
std::vector<std::string> fields_from(const Machine& machine, Source source);

}  // namespace rubato::sim
