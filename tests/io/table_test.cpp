// Tests reading delimited text as common programs write it, and refusing ambiguous tables.
#include <gmock/gmock.h>

#include "files.hpp"
#include "internal/inputs.hpp"

namespace rubato::testing_io {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Table : public Files {
 protected:
  void expect_read(const std::string& text, const Rows& rows) const {
    SCOPED_TRACE(text);
    expect_matrix(create("a.txt", text), rows);
  }

  void expect_refused(const std::string& text, const std::string& cause) const {
    expect_refusal(create("a.txt", text), cause);
  }

  const Rows sample_{{1.5, -2, 300}, {4, 0.25, 6}};
};

TEST_F(Table, AnySeparatorAndDecimalMark) {
  for (const char* text : {
           "1.5,-2,3e2\n4,.25,6\n",
           "1.5, -2, +300\n4 ,0.25 ,6",
           "1,5;-2;300\n4;0,25;6\n",
           "1.5;-2;300\n4;0.25;6\n",
           "1,5\t-2\t3,0E+02\n4\t0,25\t6\n",
           "   1.5e+00\t  -2.0e+00\t   3.0e+02\t\n   4.0e+00\t   2.5e-01\t   6.0e+00\t\n",
           "  1.5   -2  3D2\n\t4 \t0.25  6  \n",
           "1,5 -2 300\n4 0,25 6\n",
           "\"1.5\",\"-2\",\"300\"\n\"4\",\"0.25\",\"6\"\n",
           "\"1,5\",-2,300\n4,\"0,25\",6\n",
           "1.5,\u22122,300\n4,25e\u22122,6\n",
           "1.5 -2 300;\n4 0.25 6;\n",
           "sep=|\n1.5|-2|300\n4|0.25|6\n",
           "\uFEFF1.5,-2,300,,\r\n,,,,\r\n\r\n4,0.25,6,,\r\n",
           "# made manually\r1.5,-2,300 # first\r% more\r4,0.25,6\r",
       }) {
    expect_read(text, sample_);
  }
  EXPECT_THAT(context_.warnings(), ElementsAre());
}

TEST_F(Table, ComplexNumbersAsNumPyAndMatlabPrintThem) {
  expect_read(" (1.0e+00+2.0e-01j)  (-3.0e+00-4.0e+00j)\n", {{{1, 0.2}, {-3, -4}}});
  expect_read("1,2,3\n-1e-1i,4,5-6i\n", {{1, 2, 3}, {{0, -0.1}, 4, {5, -6}}});
  expect_refusal<double>(create("a.csv", "1\n2+1i\n"), "holds complex numbers");
}

TEST_F(Table, ComplexNumbersAsFortranJuliaAndPeopleWriteThem) {
  for (const char* text : {
           "(1.0,2.0) (0.0,-1.0)\n(1.0,1.0) (3.0,0.0)\n",
           "   (  1.0    ,  2.0D0 )  (0.0,  -1.0)\n (1.0, 1.0)\t(3.0,0.0)\n",
           "(1,2),(0,-1)\n(1,1),(3,0)\n",
           "\"(1.0,2.0)\";-i\n\"(1.0,1.0)\";3\n",
           "1+2i -i\n1+i 3\n",
           "1+2j,-j\n1+j,3\n",
           "1.0 + 2.0im\t0.0 - 1.0im\n1.0 + 1.0im\t3.0 + 0.0im\n",
           "1.0 + 2.0im,0.0 - 1.0im\n1.0 + 1.0im,3.0 + 0.0im\n",
           "1.0f0 + 2.0f0im\t0.0f0 - 10.0f-1im\n1.0f0 + 1.0f0im\t3.0f0 + 0.0f0im\n",
           "   1.0 + 2.0i   0 - 1i\n   1 + i   3\n",
           "1+ 2i 0- 1i\n1+ 1i 3+ 0i\n",
           "1,0 + 2,0i;-i\n1 + i;3\n",
       }) {
    expect_read(text, {{{1, 2}, {0, -1}}, {{1, 1}, 3}});
  }
  expect_read("(1,2)\n(3,4)\n", {{{1, 2}}, {{3, 4}}});
  expect_read("1.0 + 2.0im\n3.0 - 4.0im\n", {{{1, 2}}, {{3, -4}}});
  expect_read("1 -2i\n-i i\n", {{1, {0, -2}}, {{0, -1}, {0, 1}}});
  EXPECT_THAT(context_.warnings(), ElementsAre());

  expect_read("i,j\n5.5,6\n", {{5.5, 6}});
  expect_refused("1 2\n3 i\n", "line 2: expected a number for entry (2, 2)");
  expect_refused("1 + 2\n", "line 1: expected a number for entry (1, 2)");
  expect_refused("(inf+0j)\n(1+0j)\n", "line 1: entry (1, 1) is infinite");
  const std::string pairs = create("a.txt", "(1.0,2.0) (3.0,4.0)\n");
  EXPECT_FALSE(describe_input(MPI_COMM_WORLD, pairs).commas.suggests_decimals);
}

TEST_F(Table, AnAccountantsNegativeNumberIsNotTakenForAComplexOne) {
  for (const char* text :
       {"5.25\n\"(1,234.50)\"\n", "5;(1,5)\n", "(1,234.50)\n(2,000.00)\n", "(1,234)\t7\n"}) {
    expect_refused(text, "may be a complex number or a negative one");
  }
  expect_refused("5\n(1.5)\n", "line 2: expected a number");
  expect_read("5 (1, 5)\n", {{5, {1, 5}}});
}

TEST_F(Table, FortranLeavesOutTheLetterOfALongExponent) {
  expect_read(" 0.35-113 -0.5+101\n 1.0 .25-100\n", {{0.35e-113, -0.5e101}, {1, 0.25e-100}});
  expect_read("(0.35-113,0.5+101) 0.35-113i\n", {{{0.35e-113, 0.5e101}, {0.35, -113}}});
  expect_read("%%MatrixMarket matrix array real general\n1 1\n0.35-113\n", {{0.35e-113}});
  for (const char* text : {"2020-113\n", "1.5-11\n", "1.5-1134\n", "1.5e1-113\n"})
    expect_refused(text, "line 1: expected a number");
}

TEST_F(Table, OctavesTextIsReadOnlyIfItIsOneFullMatrix) {
  const auto variable = [](const std::string& type, const std::string& rest) {
    return "# Created by Octave 9.2.0\n# name: A\n# type: " + type + "\n" + rest + "\n\n";
  };
  const std::string size = "# rows: 2\n# columns: 2\n";
  const std::string full = variable("matrix", size + " 4 3\n 2 1\n");
  expect_read(full, {{4, 3}, {2, 1}});
  expect_read(variable("complex matrix", size + " (4,1) (3,0)\n (2,0) (1,-1)\n"),
              {{{4, 1}, 3}, {2, {1, -1}}});
  expect_read("# name: beam\n# type: stiffness matrix\n4 3\n2 1\n", {{4, 3}, {2, 1}});
  for (const auto& [type, rest] : std::vector<std::pair<std::string, std::string>>{
           {"diagonal matrix", size + "4\n3\n"},
           {"float complex diagonal matrix", size + "(4,0)\n(3,0)\n"},
           {"permutation matrix", "# size: 2\n# orient: c\n2\n1\n"},
           {"sparse matrix", "# nnz: 2\n" + size + "1 1 4\n2 2 3\n"},
           {"double_range", "# base, limit, increment\n1 5 1\n"},
           {"int32 matrix", "# ndims: 2\n 2 1\n 4\n 3\n"},
       }) {
    expect_refused(variable(type, rest), "line 3: Octave does not store its \"" + type + '"');
  }
  expect_refused(full + full, "a second Octave variable");
}

TEST_F(Table, HeadingsAreSkippedAndNamed) {
  expect_read("Stiffness of run 7, in N/m;;\n\nx;y;z\n1,5;-2;300\n4;0,25;6\n", sample_);
  EXPECT_THAT(context_.warnings(),
              ElementsAre(HasSubstr("line 1: skipped the heading \"Stiffness of run 7"),
                          HasSubstr("line 3: skipped the heading \"x;y;z\"")));
  expect_read("2 loads on a beam\n1.5 -2 300\n4 0.25 6\n", sample_);
  expect_read("\"a, b\",\"the \"\"c\"\"\",d\n1.5,-2,300\n4,0.25,6\n", sample_);
}

TEST_F(Table, TheNamesOfRowsFromRAndPandasAreSkipped) {
  for (const char* text : {
           "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,300\n\"2\",4,0.25,6\n",
           "\"\";\"V1\";\"V2\";\"V3\"\n\"x1i\";1,5;-2;300\n\"b\";4;0,25;6\n",
           "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 -2 300\n\"2\" 4 0.25 6\n",
           "Unnamed: 0,a,b,c\n0,1.5,-2,300\n1,4,0.25,6\n",
           "Unnamed: 0\t0\t1\t2\n0\t1.5\t-2\t300\n1\t4\t0.25\t6\n",
           "# rownames=yes\nfirst 1.5 -2 300\nsecond 4 0.25 6\n",
           "# rownames=yes;;;\nsep=;\nid;x;y;z\n7;1,5;-2;300\n9;4;0,25;6\n",
           ",0,1,2\n0,1.5,-2,300\n1,4,0.25,6\n",
           "\t0\t1\t2\n0\t1.5\t-2\t300\n1\t4\t0.25\t6\n",
       }) {
    expect_read(text, sample_);
  }
  EXPECT_THAT(context_.warnings(), testing::Contains(HasSubstr("skipped the first column")));
}

TEST_F(Table, WhatMayBeNamesOrNumbersIsRefused) {
  expect_refused("0,1\n1.5,2.5\n3.5,4.5\n", "line 1: 0, 1 and so on may be a row, or the columns'");
  expect_refused("V1 V2\n1 1.5 2\n2 3 4\n", "line 2: the first column counts 1, 2");
  expect_refused("\"1\" 1.5 2\n\"2\" 3 4\n", "line 1: the first column counts 1, 2");
  expect_refused("x\n1 1.5\n2 2.5\n3 3.5\n", "line 2: the first column counts 1, 2");
  expect_refused("V1 V2\n1 1.5 2\n2 3 4\n3 5 6\n", "line 2: the first column counts 1, 2");
  expect_refused("x,y,z\nfirst,1,2\nsecond,3,4\n", "without the names of its rows");
  expect_read("0,1\n1.5,2\n", {{0, 1}, {1.5, 2}});
}

TEST_F(Table, RowNumbersBeforeASquareTableAreRefusedUntilTheFileSettlesIt) {
  for (const std::string heading : {"", "id,a,b\n", "a,b\n"}) {
    for (const int start : {0, 1}) {
      const std::string text =
          heading + std::to_string(start) + ",4.5,3\n" + std::to_string(start + 1) + ",2,1\n";
      expect_refused(text, "the first column counts " + std::to_string(start));
      expect_read("# rownames=yes\n" + text, {{4.5, 3}, {2, 1}});
      expect_read("# rownames=no\n" + text, {{start + 0.0, 4.5, 3}, {start + 1.0, 2, 1}});
    }
  }
  expect_refused("1.0e+00 4.5 3\n2.0e+00 2 1\n", "the first column counts 1, 2");
  expect_refused("id,0,1\n0,4.5,3\n1,2,1\n", "whose first column names the rows");
  expect_refused("0,1\n0,4.5,3\n1,2,1\n", "the first column those of the rows");
  expect_refused(",Unnamed: 0,a,b\n0,0,4.5,3\n1,1,2,1\n", "index=False");
  expect_refused("# rownames=maybe\n1\n", "line 1: expected yes or no");
  expect_refused("# rownames=yes\n1\n2\n", "line 2: the row has a name, and no numbers");
}

TEST_F(Table, AFirstColumnThatCountsIsDataInOtherShapes) {
  expect_read("1 4.5\n2 3\n3 7\n", {{1, 4.5}, {2, 3}, {3, 7}});
  expect_read("id,x\n1,4.5\n2,3\n3,7\n", {{1, 4.5}, {2, 3}, {3, 7}});
  expect_read("1 4.5\n2 3\n", {{1, 4.5}, {2, 3}});
  expect_read("1 4.5 3\n3 2 1\n", {{1, 4.5, 3}, {3, 2, 1}});
}

TEST_F(Table, AFirstLineThatMayGiveTheSizeIsNamed) {
  for (const char* text :
       {"3\n1 2 3\n4 5 6\n7 8 0\n", "3 3\n1.5,2,3\n4,5,6\n7,8,0\n", "2 1\n5\n6\n"})
    expect_refused(text, "if line 1 gives the size, put # before it");
  expect_refused("2 2\n5\n6\n7\n8\n", "and write each row on one line");
}

TEST_F(Table, LinesThatMayEachBeOneNumberWithThousandsAreMarked) {
  const auto is_marked = [&](const std::string& text) {
    return describe_input(MPI_COMM_WORLD, create("a.txt", text)).may_have_thousands;
  };
  for (const char* text : {"1.234,50\n987,25\n", "1,234.05\n-2,000.5\n", "1 234,5\n12 000\n",
                           "5,234,567\n7,000,000\n", "Load (kN)\n1 234.5\n2 345.5\n"}) {
    EXPECT_TRUE(is_marked(text)) << text;
  }
  for (const char* text : {"1.234\n2.345\n", "1,234.05\n2,34.5\n", "1, 234.05\n", "0,234.5\n",
                           "1 234\n1234 567\n", "x,y\n1,234.05\n", "sep=,\n1,234.05\n"}) {
    EXPECT_FALSE(is_marked(text)) << text;
  }
  expect_read("sep=space\n1 234.5\n", {{1, 234.5}});
  EXPECT_THAT(context_.warnings(), ElementsAre());
  expect_read("1 234.5\n", {{1, 234.5}});
  EXPECT_THAT(context_.warnings(), ElementsAre(HasSubstr("separators of thousands")));
  for (const char* text : {"1,234.05\n987.25\n", "987,25\n1 234,5\n", "1 234,5;2\n",
                           "1\u00a0234,5;2\n", "1'234.5\n"}) {
    expect_refused(text, "separators of thousands");
  }
}

TEST_F(Table, UnderflowOfOneEntryIsRefusedOnRequest) {
  const Matrix<std::complex<float>> column(context_, Layout{3, 1, 1, 1});
  const auto message_for = [&](const std::string& entry) {
    const std::string name = create("b.txt", "0.1\n0\n" + entry + '\n');
    return message_of([&] { read_input({{}, name}, column, "; advice"); });
  };
  for (const char* entry : {"1e-50", "-1.234e-42", "1+1e-50i"})
    EXPECT_THAT(message_for(entry), HasSubstr("which underflows single precision; advice"));
  EXPECT_THAT(message_for("1e50"), HasSubstr("which overflows single precision; advice"));
  read_input({{}, create("b.txt", "0.1\n0\n1.2e-38\n")}, column, "");
  expect_entries(column, [](Index i, Index) { return std::array{0.1F, 0.0F, 1.2e-38F}[i]; });
}

TEST_F(Table, AFaultyFirstRowIsNotTakenForAHeadingOrAComment) {
  expect_refused("l.5,2,3\n4,5,6\n", "line 1: \"l.5,2,3\" has both words and numbers");
  expect_refused("1O.5\n2\n", "line 1: expected a number for entry (1, 1), found \"1O.5\"");
  expect_refused("NA\n2\n", "line 1: expected a number for entry (1, 1), found \"NA\"");
  expect_refused("NaN,1\n2,3\n", "line 1: entry (1, 1) is NaN");
  expect_refused("1.5,2\n#DIV/0!,3\n", "line 2: expected a number for entry (2, 1)");
  for (const char* error : {"#N/D", "#¡DIV/0!", "#####", "#Н/Д"})
    expect_refused(std::string("1,5;2\n") + error + ";3\n4;5\n", "line 2: expected a number");
  expect_read("#####\n#1.5,2\n#X,Y\n#ROWS 1\n3.5,4\n", {{3.5, 4}});
  expect_refused("#N/A,3\n1.5,2\n", "line 1: expected a number for entry (1, 1)");
}

TEST_F(Table, ARaggedOrGappedTableIsRefused) {
  expect_refused("1,2,3\n\n4,5\n",
                 "line 3: the row has 2 numbers, and the first, in line 1, has 3");
  expect_refused("# c\n1 2\n3 4 5\n", "line 3: the row has 3 numbers, and the first, in line 2");
  expect_refused("1,2,3\n4,5", "the file may be cut off");
  expect_refused("1,2\n3\n", "line 2: the row has 1 number");
  expect_refused("1\t\t3\n\t5\t6\n", "line 1: entry (1, 2) is empty");
  expect_refused("1,2,3\n4,5,6\ntotal,7,9\n", "line 3: expected a number for entry (3, 1)");
  expect_refused(",a,b\nx,1,2\ny,,\n", "line 3: the row has");
  expect_refused("Dear reader\nthere is nothing here\n", "line 1: expected a row of numbers");
  expect_refused("# nothing\n", "holds no numbers");
}

TEST_F(Table, LaterRowsAreHeldToTheSameRules) {
  expect_read("1.5, 2\n-3e2, .25\n+4,1D1\n", {{1.5, 2}, {-300, 0.25}, {4, 10}});
  expect_read("1,5;2\n3,25;4\n", {{1.5, 2}, {3.25, 4}});
  expect_refused("1,5;2\n3.5;4\n", "line 2: \"3.5\" has a point");
  expect_refused("1.5 2\n3,5 4\n", "line 2: \"3,5\" has a comma");
  expect_refused("1.5,2\n3,inf\n", "line 2: entry (2, 2) is infinite");
  expect_refused("1.5,2\n3,1e999\n", "line 2: entry (2, 2) is infinite");
  expect_refused("1.5 2\n3-4\n", "line 2: expected a number for entry (2, 1)");
  expect_refused("1\n2\nend\n", "line 3: expected a row of numbers");
  expect_refused("1,2\n3,4\n```\n", "line 3: expected a row of numbers");
}

TEST_F(Table, SeparatorsOfThousandsAreNeverTakenForDecimalMarks) {
  expect_refused("1.234,5;2\n", "without separators of thousands");
  expect_refused("0,5;2\n1.234;4\n", "line 2: \"1.234\" has a point, and \"0,5\" in line 1 has a");
  expect_refused("7;2\n1.234;4\n", "line 2: the point in \"1.234\" may mark decimals or thousands");
  expect_refused("+123.456;+234.567\n", "may mark decimals or thousands");
  expect_refused("\"1,234\",2\n", "line 1: the comma in \"1,234\" may mark decimals or thousands");
  expect_refused("1,000\n2,500\n12,345\n", "line 1: the comma in \"1,000\" may mark decimals or");
  expect_refused("1 234,5\t2 000,1\n", "line 1: expected a number for entry (1, 1)");
  expect_read("1,234;2\n", {{1.234, 2}});
  expect_read("1,234\t0,500\n", {{1.234, 0.5}});
}

TEST_F(Table, OneCommaInEachLineIsSettledByTheFileOrTheCaller) {
  expect_read("1,5\n2\n3,05\n", {{1.5}, {2}, {3.05}});
  expect_read("sep=;\n1,5\n2,5\n", {{1.5}, {2.5}});
  expect_read("sep=,\n1,5\n2,5\n3,5\n", {{1, 5}, {2, 5}, {3, 5}});
  expect_read("1,5\n2,-5\n3,5\n", {{1, 5}, {2, -5}, {3, 5}});
  EXPECT_THAT(context_.warnings(), ElementsAre());

  const std::string name = create("a.txt", "1,5\n2,5\n3,5\n");
  EXPECT_TRUE(describe_input(MPI_COMM_WORLD, name).commas.may_be_one_column);
  const Matrix<double> column(context_, 3, 1);
  read_matrix(name, column);
  expect_entries(column, [](Index i, Index) { return 1.5 + static_cast<double>(i); });
  expect_matrix(name, {{1, 5}, {2, 5}, {3, 5}});
  EXPECT_THAT(context_.warnings(), ElementsAre(HasSubstr("read as two columns")));
}

TEST_F(Table, OnlyTwoNamesInAHeadingSpeakForTwoColumns) {
  expect_read("Loads, in kN\n1,5\n2,05\n", {{1.5}, {2.05}});
  const auto is_in_doubt = [&](const char* text) {
    return describe_input(MPI_COMM_WORLD, create("a.txt", text)).commas.may_be_one_column;
  };
  EXPECT_FALSE(is_in_doubt("x,y\n1,5\n2,5\n"));
  EXPECT_TRUE(is_in_doubt("x,y\n1,5\n2,05\n"));
  EXPECT_TRUE(is_in_doubt("Loads, in kN\n1,5\n2,5\n"));
}

TEST_F(Table, RowsMayBeLongerThanTheFirstBuffer) {
  constexpr Index n = 30'000;
  std::string text;
  for (Index k = 0; k < 3 * n; ++k) text += std::to_string(k + 1) + (k % n < n - 1 ? "," : "\r\n");
  expect_entries(read_matrix<double>(context_, create("a.csv", text)),
                 [](Index i, Index j) { return static_cast<double>(i * n + j + 1); });
}

TEST_F(Table, ReadingKeepsTheLayoutThatWasDescribed) {
  const Input input = describe_input(MPI_COMM_WORLD, create("a.csv", "1.5,2\n3,4\n"));
  const Matrix<double> a(context_, 2, 2);
  read_input(input, a);
  expect_entries(a, [](Index i, Index j) { return i + j == 0 ? 1.5 : 2. * i + j + 1; });
  create("a.csv", "1.5,2\n3,4\n5,6\n");
  EXPECT_THAT(message_of([&] { read_input(input, a); }), testing::HasSubstr("has grown"));
  create("a.csv", "1.5,2\n");
  EXPECT_THAT(message_of([&] { read_input(input, a); }), testing::HasSubstr("has shrunk"));
}

TEST_F(Table, ARowMayBeLongerThanAChunk) {
  constexpr Index n = 300'000;
  std::string text;
  for (Index k = 0; k < 2 * n; ++k) text += std::to_string(k + 1) + (k % n < n - 1 ? " " : "\n");
  const Context context(MPI_COMM_WORLD, {.backend = Backend::cpu, .threads = 1});
  expect_entries(read_matrix<double>(context, create("a.txt", text)),
                 [](Index i, Index j) { return static_cast<double>(i * n + j + 1); });
}

TEST_F(Table, OneLongRowOverManyShortOnesClaimsNoMemory) {
  std::string text;
  for (const char* piece : {"7,", "7\n"}) {
    for (int k = 0; k < 200'000; ++k) text += piece;
  }
  const std::string name = create("a.csv", text);
  EXPECT_THAT(message_of([&] { describe_matrix(MPI_COMM_WORLD, name); }),
              HasSubstr("line 2: the row has 1 number"));
}

TEST_F(Table, CoordinatesUnderADamagedBannerAreNoTable) {
  expect_refused("x%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n",
                 "line 1: expected a banner");
}

}  // namespace
}  // namespace rubato::testing_io
