// Runs whole commands while an allocation or a file operation fails on one rank, at each
// point in turn.
#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "eig_command.hpp"
#include "rubato/rubato.hpp"
#include "solve_command.hpp"
#include "support/shared_folder.hpp"
#include "support/trial.hpp"
#include "support/world.hpp"
#include "svd_command.hpp"

namespace rubato::test {
namespace {

namespace fs = std::filesystem;
using app::Request;

std::string text_of(const std::string& path) {
  return {std::istreambuf_iterator(std::ifstream(path).rdbuf()), {}};
}

/// The number of calls on each rank that the short suite makes fail.
struct FaultCounts {
  Index allocations;
  Index file_calls;
};

constexpr Index all = 1000;

class Commands : public testing::Test {
 protected:
  std::string path(const std::string& name) const { return folder_.path(name); }

  std::string input(const std::string& name, const std::string& generated) const {
    write_matrix(path(name), read_matrix<double>(context_, generated));
    return path(name);
  }

  Request request_for(const std::string& a) const {
    Request request;
    request.a = a;
    request.output = path("x.npy");
    request.json = path("report.json");
    request.options = {.backend = Backend::cpu, .block = 32, .scratch = path("")};
    return request;
  }

  /// Returns where the output of a run without faults is kept.
  static std::string reference(const fs::path& output) {
    return output.parent_path() / ("usual-" + output.filename().string());
  }

  /// Checks that after each fault, every output is the old file or a correct one, and that no other
  /// file has appeared.
  void try_faults(const std::vector<std::string>& outputs, FaultCounts points,
                  const std::function<void()>& command) {
    const auto quietly = [&] {
      const StdoutSilencer silence;
      command();
    };
    quietly();
    on_root([&] {
      for (const std::string& output : outputs) fs::copy(output, reference(output));
    });
    const std::set<fs::path> files = listing();

    const auto scenario = [&](Trial& trial) {
      on_root([&] {
        for (const std::string& output : outputs) std::ofstream(output) << "older";
      });
      const bool survives = trial.survives(quietly);
      for (const std::string& output : outputs) {
        if (survives || text_of(output) != "older") expect_reference(output);
      }
      if (fs::exists(path("z.npy"))) {
        EXPECT_EQ(text_of(path("z.npy")) == "older", text_of(path("x.npy")) == "older");
      }
      if (fs::exists(checkpoint_)) {
        EXPECT_FALSE(survives);
        EXPECT_EQ(listing().size(), files.size() + 1);
        MPI_Barrier(MPI_COMM_WORLD);
        quietly();
        expect_reference(outputs.front());
      }
      EXPECT_EQ(listing(), files);
    };
    const char* name = testing::UnitTest::GetInstance()->current_test_info()->name();
    EXPECT_GT(Trial::at_each_point(name, allocation_fault(), points.allocations, scenario), 0);
    EXPECT_GT(Trial::at_each_point(name, io_fault(path("")), points.file_calls, scenario), 0);
  }

  void try_faults(const Request& request, FaultCounts points) {
    std::vector outputs{request.output, request.json, request.trace};
    std::erase(outputs, "");
    try_faults(outputs, points, [&] { app::run_solve(request); });
  }

  SharedFolder folder_;
  const fs::path checkpoint_ = fs::path(path("kept")) / Checkpoint::file_name;

 private:
  /// Discards the summaries that the commands print.
  struct StdoutSilencer {
    StdoutSilencer() { testing::internal::CaptureStdout(); }
    StdoutSilencer(const StdoutSilencer&) = delete;
    ~StdoutSilencer() { testing::internal::GetCapturedStdout(); }
  };

  std::set<fs::path> listing() const {
    std::set<fs::path> files(fs::recursive_directory_iterator(path("")), {});
    MPI_Barrier(MPI_COMM_WORLD);
    return files;
  }

  Matrix<double> matrix_in(const std::string& file) const {
    if (!file.ends_with(".rubato")) return read_matrix<double>(context_, file);
    const FactorsInfo info = describe_factors(MPI_COMM_WORLD, file);
    return load_factors<LU>(file, Matrix<double>(context_, info.rows, info.cols)).factors();
  }

  /// Compares with a tolerance, because a run that falls back to less memory may round differently.
  void expect_reference(const std::string& output) const {
    SCOPED_TRACE(output);
    if (output.ends_with(".json")) {
      const auto found = nlohmann::json::parse(text_of(output), nullptr, false);
      ASSERT_TRUE(found.is_object());
      const auto expected = nlohmann::json::parse(text_of(reference(output)));
      ASSERT_EQ(found.size(), expected.size());
      const auto number = [](const nlohmann::json& report, const char* key) {
        return report.contains(key) && report[key].is_number() ? report[key].get<double>() : -1;
      };
      EXPECT_NEAR(number(found, "rcond") / number(expected, "rcond"), 1, 1e-3);
      EXPECT_NEAR(number(found, "backward_error"), number(expected, "backward_error"), 1e-13);
      return;
    }
    const Matrix<double> found = matrix_in(output);
    const Matrix<double> expected = matrix_in(reference(output));
    Index wrong = 0;
    for (Index j = 0; j < found.local_cols(); ++j) {
      for (Index i = 0; i < found.local_rows(); ++i)
        wrong += std::abs(found.local(i, j) - expected.local(i, j)) < 1e-8 ? 0 : 1;
    }
    EXPECT_EQ(wrong, 0);
  }

  const Context context_{MPI_COMM_WORLD, {.backend = Backend::cpu}};
};

TEST_F(Commands, SolveFromTextWithATrace) {
  Request request = request_for(input("a.mtx", "gen:spd:64"));
  request.b = input("b.npy", "gen:random:64x2");
  request.output = path("x.mtx");
  request.trace = path("trace.json");
  request.options.block = 4;  // Small blocks give a long trace.
  try_faults(request, {all, 24});
}

TEST_F(Commands, SolveWithCheckpoints) {
  Request request = request_for(input("a.npy", "gen:random:128"));
  request.checkpoint = checkpoint_.parent_path();
  request.checkpoint_seconds = 0;
  request.options.block = 16;
  try_faults(request, {4, 16});
}

TEST_F(Commands, SolveInMixedPrecision) {
  Request request = request_for(input("a.npy", "gen:random:128"));
  request.options.precision = Precision::mixed;
  try_faults(request, {12, 2});
}

// In the next two tests, an array with an entry for each row or column is large enough to be made
// to fail, and the files are long enough for every rank to read or write a part.
TEST_F(Commands, SolveATallProblem) {
  Request request = request_for(input("a.npy", "gen:random:90000x3"));
  request.options.block = 1000;
  try_faults(request, {all, 3});
}

TEST_F(Commands, SolveAWideProblemByPivotedQr) {
  Request request = request_for(input("a.npy", "gen:random:3x90000"));
  request.b = "gen:random:3x3";
  request.options.block = 1000;
  request.method = Method::qrcp;
  try_faults(request, {4, 3});
}

TEST_F(Commands, SolveOutOfCore) {
  Request request = request_for("gen:spd:1000");
  request.options.block.reset();
  request.options.host_memory = 13 << 20;
  request.check = false;  // The check would take most of the time.
  try_faults(request, {1, 1});
  const auto report = nlohmann::json::parse(text_of(reference(request.json)));
  EXPECT_GT(report["out_of_core"]["slabs"], 1);
}

TEST_F(Commands, Factor) {
  Request request = request_for(input("a.npy", "gen:random:128"));
  request.goal = app::Goal::factors;
  request.output = path("factors.rubato");
  try_faults(request, {8, all});
}

TEST_F(Commands, SolveWithSavedFactors) {
  Request request = request_for("");
  request.factors = path("factors.rubato");
  request.b = input("b.mtx", "gen:random:128x2");
  const Context context(MPI_COMM_WORLD, request.options);
  save_factors(request.factors, qr(read_matrix<double>(context, "gen:random:128")));
  try_faults(request, {4, 8});
}

TEST_F(Commands, Eig) {
  app::EigRequest request{request_for(input("a.npy", "gen:minij:128")), path("z.npy"), false, "",
                          ""};
  request.common.b = "gen:spd:128";
  try_faults({request.common.output, request.vectors, request.common.json}, {8, 8},
             [&] { app::run_eig(request); });
}

TEST_F(Commands, Svd) {
  const app::SvdRequest request{request_for(input("a.npy", "gen:random:128x40")), path("u.npy"),
                                path("v.npy")};
  try_faults({request.common.output, request.left, request.right, request.common.json}, {8, 8},
             [&] { app::run_svd(request); });
}

}  // namespace
}  // namespace rubato::test
