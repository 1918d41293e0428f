// Tests the C interface's summaries: descriptions, plans, spectra, observers, traces and meters.
#include <fstream>
#include <map>

#include "linking/c_fixture.hpp"
#include "support/shared_folder.hpp"

namespace rubato::test {
namespace {

TEST_F(C, DescribesTheBuildAndTheRanks) {
  SUCCEEDS(rubato_build_info(next_summary()));
  EXPECT_EQ(text_in(summary, "version"), rubato_version());
  SUCCEEDS(rubato_context_describe(context, world_rank(), next_summary()));
  EXPECT_EQ(number_in(summary, "ranks"), world_size());
  EXPECT_GE(number_in(summary, "threads"), 1);
  EXPECT_NE(text_in(summary, "transports").find("mpi\n"), std::string::npos);
  double unused = 0;
  expect_failure(rubato_summary_number(summary, "mood", &unused), "cores, ");
  expect_failure(rubato_context_describe(context, on_last_rank(-1, 0), next_summary()),
                 "no rank -1");
  expect_failure(rubato_summary_number(summary, "ranks", &unused), "is empty");

  int rows = 0;
  int cols = 0;
  SUCCEEDS(rubato_suggest_grid(6, 100000, 10, &rows, &cols));
  EXPECT_EQ(std::pair(rows, cols), std::pair(6, 1));
  expect_failure(rubato_suggest_grid(0, 1, 1, &rows, &cols), "0 ranks");
}

TEST_F(C, PlansAProblemBeforeItsMatrixExists) {
  rubato_problem problem{RUBATO_DOUBLE, 3000, 10, {RUBATO_BY_QR, RUBATO_LOWER}, 0, 0};
  rubato_context_destroy(&context);
  expect_failure(rubato_context_create_for(MPI_COMM_WORLD, {}, &problem, &context), "a method");
  problem.methods[1] = 0;
  SUCCEEDS(rubato_context_create_for(MPI_COMM_WORLD, {}, &problem, &context));
  rubato_grid grid{};
  SUCCEEDS(rubato_context_grid(context, &grid));
  EXPECT_EQ(grid.cols, 1);

  rubato_layout layout{};
  int location = 0;
  expect_failure(rubato_forecast(context, &problem, nullptr, &layout,
                                 on_last_rank(nullptr, &location), next_summary()),
                 "null pointer");
  SUCCEEDS(rubato_forecast(context, &problem, nullptr, &layout, &location, next_summary()));
  EXPECT_EQ(layout.rows, 3000);
  EXPECT_GT(number_in(summary, "memory_needed.host_bytes"), 0);
  EXPECT_NEAR(number_in(summary, "operations"), 2 * 3000 * 10 * 10, 1e5);
  SUCCEEDS(
      rubato_matrix_create(context, RUBATO_DOUBLE, layout, location, &matrices.emplace_back()));
  SUCCEEDS(rubato_plan(RUBATO_BY_LU, matrices.back(), nullptr, next_summary()));
  EXPECT_EQ(text_in(summary, "pivoting"), "partial");
  EXPECT_EQ(number_in(summary, "slabs"), 1);
  expect_failure(rubato_plan(RUBATO_BY_CHOLESKY, matrices.back(), nullptr, next_summary()),
                 "square");
}

TEST_F(C, PlansAndSummarizesAnEigenproblem) {
  const rubato_matrix a = read("gen:minij:37");
  rubato_eigensolver_options options{};
  options.basic.band = 4;
  SUCCEEDS(rubato_plan_eig(a, 1, &options, next_summary()));
  EXPECT_GT(number_in(summary, "memory_needed.host_bytes"), 0);
  expect_failure(rubato_plan_eig(read("gen:random:37x2"), 1, nullptr, next_summary()), "square");

  std::vector<double> all(n);
  SUCCEEDS(rubato_eig_with(a, {}, &options, all.data(), nullptr, n, {}, next_summary()));
  EXPECT_EQ(number_in(summary, "count"), n);
  EXPECT_GT(number_in(summary, "band"), 0);
  EXPECT_NE(text_in(summary, "stages").find(": "), std::string::npos);

  std::vector<double> some(5);
  options.between = 1;
  options.low = (all[29] + all[30]) / 2;
  options.high = (all[32] + all[33]) / 2;
  expect_failure(rubato_eig_with(a, {}, &options, some.data(), nullptr, 5, {}, nullptr),
                 "room for 5");
  SUCCEEDS(rubato_eig_with(a, {}, &options, some.data(), nullptr, 5, read("gen:random:37x5"),
                           next_summary()));
  EXPECT_EQ(number_in(summary, "count"), 3);
  EXPECT_EQ(number_in(summary, "first"), 30);
  EXPECT_NEAR(some[0], all[30], 1e-11);
  EXPECT_EQ(
      rubato_eig_with(a, {}, &options, some.data(), nullptr, 2, read("gen:random:37x2"), nullptr),
      RUBATO_INVALID_ARGUMENT);

  options.observers.on_event = [](rubato_summary, void*) { return world_rank() == 0 ? 3 : 0; };
  expect_failure(rubato_eig_with(a, {}, &options, all.data(), nullptr, n, {}, nullptr),
                 "the observer returned 3", RUBATO_OTHER_ERROR);
}

TEST_F(C, ObservesAndTracesAFactorization) {
  const SharedFolder folder;
  std::map<std::string, double> latest;
  rubato_factor_options options{};
  SUCCEEDS(rubato_trace_create(context, &options.observers.trace));
  options.observers.on_event = [](rubato_summary event, void* user) {
    const std::string name = text_in(event, "event");
    const char* key = name == "step" ? "columns_done" : name == "progress" ? "share" : "m";
    (*static_cast<decltype(latest)*>(user))[name] = name == "finish" ? 1 : number_in(event, key);
    return 0;
  };
  options.observers.user = &latest;
  options.observers.wants_activities = options.observers.account_time = options.skip_look_ahead = 1;
  SUCCEEDS(rubato_lu_with(read("gen:random:37"), &options, next_factors()));
  // Rank 0 works on the matrix, whatever the back end.
  if (world_rank() == 0) {
    EXPECT_EQ(latest.erase("activity"), 1);
    EXPECT_EQ(latest,
              (decltype(latest){{"start", n}, {"step", n}, {"progress", 1}, {"finish", 1}}));
    EXPECT_GE(number("idle_seconds"), 0);
  }
  expect_failure(rubato_trace_write(options.observers.trace, nullptr), "null pointer");
  SUCCEEDS(rubato_trace_write(options.observers.trace, folder.path("trace.json").c_str()));
  std::ifstream file(folder.path("trace.json"));
  EXPECT_NE(std::string(std::istreambuf_iterator(file), {}).find("\"panel\""), std::string::npos);
  rubato_trace_destroy(&options.observers.trace);

  options.observers.on_event = [](rubato_summary, void*) { return world_rank() == 0 ? 3 : 0; };
  expect_failure(rubato_lu_with(read("gen:random:37"), &options, next_factors()),
                 "the observer returned 3", RUBATO_OTHER_ERROR);
}

TEST_F(C, ReadsAnEnergyMeter) {
  rubato_meter meter{};
  expect_failure(rubato_meter_restart(meter), "is empty");
  SUCCEEDS(rubato_meter_create(context, &meter));
  SUCCEEDS(rubato_meter_restart(meter));
  expect_failure(rubato_meter_read(meter, on_last_rank(nullptr, next_summary())), "null pointer");
  SUCCEEDS(rubato_meter_read(meter, next_summary()));
  // A machine may have no meter, and then all three are NaN.
  EXPECT_EQ(
      std::isnan(number_in(summary, "joules")),
      std::isnan(number_in(summary, "gpu_joules")) && std::isnan(number_in(summary, "cpu_joules")));
  rubato_meter_destroy(&meter);
}

}  // namespace
}  // namespace rubato::test
