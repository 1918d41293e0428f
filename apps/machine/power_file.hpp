// Reads a machine file's JSON, and its power figures. `rubato` reads these without the rest.
#pragma once

#include <functional>

#include "machine/field.hpp"
#include "rubato/options.hpp"

namespace rubato::sim {

/// Passes the file's JSON to `read`. Throws InvalidArgument, with the file's name, if either fails.
void read_machine_json(const std::string& path, const std::function<void(const Field&)>& read);

/// `field` is the value of the figure `power`.
PowerCurve curve_from(const Field& field);

/// Returns the curve of a machine file, which must have two power states.
PowerCurve read_power_curve(const std::string& path);

}  // namespace rubato::sim
