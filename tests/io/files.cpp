#include "files.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace rubato::testing_io {

namespace fs = std::filesystem;

std::string Files::create(const std::string& name, const std::string& content) const {
  on_root([&] { std::ofstream(path(name), std::ios::binary) << content; });
  return path(name);
}

std::string Files::content(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(path(name), std::ios::binary).rdbuf();
  MPI_Barrier(MPI_COMM_WORLD);
  return text.str();
}

std::vector<std::string> Files::listing() const {
  MPI_Barrier(MPI_COMM_WORLD);
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_.path()))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  MPI_Barrier(MPI_COMM_WORLD);
  return names;
}

void Files::expect_matrix(const std::string& name, const Rows& rows) const {
  const Matrix<Complex> matrix = read<Complex>(name);
  ASSERT_EQ(matrix.rows(), std::ssize(rows));
  ASSERT_EQ(matrix.cols(), std::ssize(rows.front()));
  expect_entries(matrix, [&](Index i, Index j) { return rows[i][j]; });
}

}  // namespace rubato::testing_io
