#include <zlib.h>

#include "files.hpp"

namespace rubato::testing_io {
namespace {

class Gzip : public Files {
 protected:
  std::string compressed(const std::string& text) const {
    on_root([&] {
      gzFile file = gzopen(path("packed").c_str(), "wb");
      gzwrite(file, text.data(), text.size());
      gzclose(file);
    });
    return content("packed");
  }

  const std::string packed_ = compressed("%%MatrixMarket matrix array real general\n2 1\n3\n4\n");
};

TEST_F(Gzip, IsKnownByItsContent) { expect_matrix(create("a.mtx", packed_), {{3}, {4}}); }

TEST_F(Gzip, AMissingChecksumIsNoticed) {
  expect_refusal(create("a.mtx.gz", packed_.substr(0, packed_.size() - 8)), "is cut off");
}

TEST_F(Gzip, AWrongChecksumIsNoticed) {
  std::string damaged = packed_;
  damaged[damaged.size() - 8] ^= 1;
  expect_refusal(create("a.mtx.gz", damaged), "is damaged");
}

TEST_F(Gzip, WhatIsInsideIsNamed) {
  expect_refusal(create("a", compressed(std::string(257, '\0') + "ustar")), "is a tar archive");
  expect_refusal(create("a", compressed("\x93NUMPY")), "a .npy file cannot be read gzipped");
}

}  // namespace
}  // namespace rubato::testing_io
