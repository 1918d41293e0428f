// The C interface's factor files and checkpoints.
#include "bindings/c/arguments.hpp"

using namespace rubato;
using namespace rubato::c;

namespace {

rubato_factors_info info_for(const FactorsInfo& info) {
  return {
      constant_for(info.method),           constant_for(info.type),         info.rows, info.cols,
      static_cast<int>(info.of_transpose), static_cast<int>(info.is_scaled)};
}

FactorsInfo header_of(const Context& context, const char* path) {
  return describe_factors(runtime_of(context).comm().get(), path);
}

template <Scalar T>
AnyMethod<T> load_any_factors(const char* path, const Matrix<T>& into) {
  const Method method = header_of(into.context(), path).method;
  if (method == Method::cholesky) return load_factors<Cholesky>(path, into);
  if (method == Method::lu) return load_factors<LU>(path, into);
  return load_factors<QR>(path, into);
}

template <class Work>
rubato_status with_checkpoint(rubato_checkpoint handle, Work work) {
  return guarded([&] {
    const rubato_checkpoint_state& state = state_of(handle, "the checkpoint");
    dist::require_mpi();
    work(state.context, state.checkpoint);
  });
}

}  // namespace

rubato_status rubato_save_factors(rubato_factors factors, const char* path, int of_transpose) {
  return with_factors(factors, "rubato_save_factors",
                      [&]<class T>(const Factorization<T>& factored, T /*tag*/) {
                        require_pointers(factors.state->context, {{path, "the path"}});
                        save_factors(path, factored, {.of_transpose = of_transpose != 0});
                      });
}

rubato_status rubato_describe_factors(rubato_context context, const char* path,
                                      rubato_factors_info* info) {
  return with_context(context, [&](const Context& cpp_context) {
    require_pointers(cpp_context, {{path, "the path"}, {info, "info"}});
    *info = info_for(header_of(cpp_context, path));
  });
}

rubato_status rubato_load_factors(const char* path, rubato_matrix into, rubato_factors* factors) {
  clear(factors);
  return with_matrix(into, [&](const auto& a) {
    require_pointers(a.context(), {{path, "the path"}, {factors, "factors"}});
    hand_over({a.context(), load_any_factors(path, a)}, factors);
  });
}

void rubato_checkpoint_destroy(rubato_checkpoint* checkpoint) { destroy(checkpoint); }

rubato_status rubato_checkpoint_create(rubato_context context, const char* folder, double seconds,
                                       rubato_checkpoint* checkpoint) {
  clear(checkpoint);
  return with_context(context, [&](const Context& cpp_context) {
    require_pointers(cpp_context, {{folder, "the folder"}, {checkpoint, "checkpoint"}});
    checkpoint->state =
        new rubato_checkpoint_state{cpp_context, Checkpoint(cpp_context, folder, seconds)};
  });
}

rubato_status rubato_checkpoint_contents(rubato_checkpoint checkpoint, rubato_factors_info* info) {
  return with_checkpoint(checkpoint, [&](const Context& context, const Checkpoint& folder) {
    require_pointers(context, {{info, "info"}});
    const std::optional<FactorsInfo> contents = folder.contents();
    *info = contents ? info_for(*contents) : rubato_factors_info{};
  });
}

void rubato_checkpoint_request_stop(rubato_checkpoint checkpoint) {
  if (checkpoint.state != nullptr) checkpoint.state->checkpoint.request_stop();
}

rubato_status rubato_checkpoint_stop_if_asked(rubato_checkpoint checkpoint,
                                              rubato_factors factors) {
  return with_checkpoint(checkpoint, [&](const Context& context, const Checkpoint& folder) {
    check_on_all_ranks(context, [&] { state_of(factors, "the factors"); });
    visit_factors(*factors.state, [&](const auto& factored) { folder.stop_if_asked(factored); });
  });
}

rubato_status rubato_checkpoint_discard(rubato_checkpoint checkpoint) {
  return with_checkpoint(
      checkpoint, [](const Context& /*context*/, const Checkpoint& folder) { folder.discard(); });
}
