// The C interface's traces and energy meters.
#include "bindings/c/arguments.hpp"

using namespace rubato;
using namespace rubato::c;

struct rubato_meter_state {
  Context context;
  EnergyMeter meter;
};

void rubato_trace_destroy(rubato_trace* trace) { destroy(trace); }
void rubato_meter_destroy(rubato_meter* meter) { destroy(meter); }

rubato_status rubato_trace_create(rubato_context context, rubato_trace* trace) {
  clear(trace);
  return with_context(context, [&](const Context& cpp_context) {
    require_pointers(cpp_context, {{trace, "trace"}});
    trace->state = new rubato_trace_state{cpp_context, Trace(cpp_context)};
  });
}

rubato_status rubato_trace_write(rubato_trace trace, const char* path) {
  return guarded([&] {
    const rubato_trace_state& state = state_of(trace, "the trace");
    require_pointers(state.context, {{path, "the path"}});
    state.trace.write(path);
  });
}

rubato_status rubato_meter_create(rubato_context context, rubato_meter* meter) {
  clear(meter);
  return with_context(context, [&](const Context& cpp_context) {
    require_pointers(cpp_context, {{meter, "meter"}});
    meter->state = new rubato_meter_state{cpp_context, EnergyMeter(cpp_context)};
  });
}

rubato_status rubato_meter_restart(rubato_meter meter) {
  return guarded([&] { state_of(meter, "the meter").meter.restart(); });
}

rubato_status rubato_meter_read(rubato_meter meter, rubato_summary* energy) {
  clear(energy);
  return guarded([&] {
    rubato_meter_state& state = state_of(meter, "the meter");
    require_pointers(state.context, {{energy, "energy"}});
    const Energy used = state.meter.read();
    new_report(energy).describe(used, state.context.rank());
  });
}
