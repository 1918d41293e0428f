// The C interface's errors, summaries, settings and contexts.
#include "bindings/c/options.hpp"
#include "internal/settings.hpp"

using namespace rubato;
using namespace rubato::c;

namespace {

/// The buffer has a fixed size, so that storing a message cannot itself fail.
thread_local std::array<char, 1024> last_error{};

rubato_status fail(rubato_status status, const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

/// Applies `change`, and remembers a failure so that rubato_context_create fails on every rank.
template <class Change>
rubato_status change_options(rubato_options* handle, Change change) {
  return guarded([&] {
    if (non_null(handle, "options")->state == nullptr) handle->state = new rubato_options_state;
    try {
      change(handle->state->options);
    } catch (const InvalidArgument&) {
      handle->state->error = std::current_exception();
      throw;
    }
  });
}

}  // namespace

rubato_status rubato::c::status_of_exception() noexcept {
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return fail(RUBATO_INVALID_ARGUMENT, error.what());
  } catch (const NumericalError& error) {
    return fail(RUBATO_NUMERICAL_ERROR, error.what());
  } catch (const OutOfMemory& error) {
    return fail(RUBATO_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return fail(RUBATO_OUT_OF_MEMORY, "out of host memory");
  } catch (const DeviceError& error) {
    return fail(RUBATO_DEVICE_ERROR, error.what());
  } catch (const IoError& error) {
    return fail(RUBATO_IO_ERROR, error.what());
  } catch (const CommunicationError& error) {
    return fail(RUBATO_COMMUNICATION_ERROR, error.what());
  } catch (const Stopped& error) {
    return fail(RUBATO_STOPPED, error.what());
  } catch (const std::exception& error) {
    return fail(RUBATO_OTHER_ERROR, error.what());
  } catch (...) {
    return fail(RUBATO_OTHER_ERROR, "an exception of an unknown type");
  }
}

const char* rubato_last_error() { return last_error.data(); }
const char* rubato_version() { return RUBATO_VERSION; }

void rubato_options_destroy(rubato_options* options) { destroy(options); }
void rubato_context_destroy(rubato_context* context) { destroy(context); }
void rubato_summary_destroy(rubato_summary* summary) { destroy(summary); }

rubato_status rubato_summary_number(rubato_summary summary, const char* name, double* number) {
  return guarded(
      [&] { *non_null(number, "number") = state_of(summary, "the summary").report.number(name); });
}

rubato_status rubato_summary_text(rubato_summary summary, const char* name, const char** text) {
  return guarded(
      [&] { *non_null(text, "text") = state_of(summary, "the summary").report.text(name); });
}

rubato_status rubato_build_info(rubato_summary* summary) {
  clear(summary);
  return guarded([&] {
    const BuildInfo build = build_info();
    Report& report = new_report(non_null(summary, "summary"));
    report.set_text("version", build.version);
    report.set_text("mpi", build.mpi);
    report.set_text("blas", build.blas);
    report.set("cuda", build.cuda);
    report.set("nccl", build.nccl);
    report.set("gzip", build.gzip);
  });
}

rubato_status rubato_options_set(rubato_options* options, const char* name, const char* value) {
  return change_options(options, [&](Options& changed) {
    const auto setting = std::ranges::find(settings(), non_null(name, "the name"), &Setting::name);
    require(setting != settings().end(), "there is no setting \"", name, '"');
    try {
      setting->parse(changed, non_null(value, "the value"));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(concat(name, ": ", error.what()));
    }
  });
}

rubato_status rubato_options_set_log(rubato_options* options,
                                     void (*log)(const char* warning, void* user), void* user) {
  return change_options(options, [&](Options& changed) {
    changed.log = {};
    if (log != nullptr) changed.log = [=](const std::string& text) { log(text.c_str(), user); };
  });
}

rubato_status rubato_context_create_for(MPI_Comm comm, rubato_options options,
                                        const rubato_problem* problem, rubato_context* context) {
  clear(context);
  return guarded([&] {
    const auto all = dist::Communicator::duplicate(comm);
    const auto [chosen, shape] = dist::agree_on(all, [&] {
      non_null(context, "context");
      return std::pair(options_from(options),
                       problem != nullptr ? std::optional(problem_from(*problem)) : std::nullopt);
    });
    dist::require_same(all, "the problem", shape ? "given" : "null");
    context->state =
        new rubato_context_state{shape ? Context(comm, chosen, *shape) : Context(comm, chosen)};
  });
}

rubato_status rubato_context_create_for_f(MPI_Fint comm, rubato_options options,
                                          const rubato_problem* problem, rubato_context* context) {
  MPI_Comm converted = dist::mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
  return rubato_context_create_for(converted, options, problem, context);
}

rubato_status rubato_context_create(MPI_Comm comm, rubato_options options,
                                    rubato_context* context) {
  return rubato_context_create_for(comm, options, nullptr, context);
}

rubato_status rubato_context_create_f(MPI_Fint comm, rubato_options options,
                                      rubato_context* context) {
  return rubato_context_create_for_f(comm, options, nullptr, context);
}

rubato_status rubato_context_describe(rubato_context context, int rank, rubato_summary* summary) {
  clear(summary);
  return with_context(context, [&](const Context& cpp_context) {
    check_on_all_ranks(cpp_context, [&] {
      non_null(summary, "summary");
      require(rank >= 0 && rank < cpp_context.size(), "there is no rank ", rank);
    });
    const RankInfo info = cpp_context.ranks()[rank];
    std::vector<std::string> transports;
    for (const TransportKind kind : cpp_context.transports()) transports.push_back(to_string(kind));
    Report& report = new_report(summary);
    report.set("ranks", cpp_context.size());
    report.set_text("backend", to_string(cpp_context.backend()));
    report.set_text("transports", as_lines(transports));
    report.set_text("warnings", as_lines(cpp_context.warnings()));
    report.set_text("host", info.host);
    report.set_text("device", info.device);
    report.set_text("device_uuid", info.device_uuid);
    report.set_text("cpus", info.cpus);
    report.set("cores", info.cores);
    report.set("threads", info.threads);
    report.set("peak_host_bytes", info.peak_host_bytes);
    report.set("peak_device_bytes", info.peak_device_bytes);
    report.set("bytes_sent", info.bytes_sent);
  });
}

rubato_status rubato_suggest_grid(int ranks, int64_t m, int64_t n, int* rows, int* cols) {
  return guarded([&] {
    require(ranks > 0 && m >= 0 && n >= 0, "there is no grid of ", ranks, " ranks for a ", m, " x ",
            n, " matrix");
    const GridShape grid = suggest_grid(ranks, m, n);
    *non_null(rows, "rows") = grid.rows;
    *non_null(cols, "cols") = grid.cols;
  });
}

rubato_status rubato_context_grid(rubato_context context, rubato_grid* grid) {
  return guarded([&] {
    const Context& cpp_context = state_of(context, "the context").context;
    *non_null(grid, "grid") = {cpp_context.grid().rows, cpp_context.grid().cols,
                               cpp_context.grid_row(), cpp_context.grid_col()};
  });
}

rubato_status rubato_context_layout(rubato_context context, int64_t rows, int64_t cols,
                                    rubato_layout* layout) {
  return guarded([&] {
    require(rows >= 0 && cols >= 0, "a matrix cannot be ", rows, " x ", cols);
    *non_null(layout, "layout") =
        layout_for(state_of(context, "the context").context.layout(rows, cols));
  });
}

rubato_status rubato_context_share(rubato_context context, rubato_layout layout,
                                   rubato_share* share) {
  return guarded([&] {
    const Context& cpp_context = state_of(context, "the context").context;
    *non_null(share, "share") = {cpp_context.row_axis(layout_from(layout)).local_size(),
                                 cpp_context.col_axis(layout_from(layout)).local_size()};
  });
}

rubato_status rubato_context_set_stream(rubato_context context, void* stream) {
  return guarded([&] { state_of(context, "the context").context.set_stream(stream); });
}

rubato_status rubato_context_unset_stream(rubato_context context) {
  return guarded([&] { state_of(context, "the context").context.set_stream(std::nullopt); });
}
