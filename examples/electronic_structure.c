/* A ScaLAPACK program that knows nothing of Rubato. It times one step of an electronic-structure
 * code: it solves H C = S C E, and forms the density matrix P from the lower half of the states.
 * Then trace(P S) is the number of those states, and trace(P H) is the sum of their energies.
 *
 * Usage: electronic_structure [ORDER [BLOCK]]
 */
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef const int* Int;
typedef const char* Letter;
typedef const double* Number;
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_gridexit(int context);
int numroc_(Int n, Int block, Int me, Int source, Int ranks);
void pdpotrf_(Letter uplo, Int n, double* a, Int ia, Int ja, Int desca, int* info, size_t);
void pdsygst_(Int ibtype, Letter uplo, Int n, double* a, Int ia, Int ja, Int desca, Number b,
              Int ib, Int jb, Int descb, double* scale, int* info, size_t);
void pdsyevd_(Letter job, Letter uplo, Int n, double* a, Int ia, Int ja, Int desca, double* w,
              double* z, Int iz, Int jz, Int descz, double* work, Int lwork, int* iwork, Int liwork,
              int* info, size_t, size_t);
void pdtrsm_(Letter side, Letter uplo, Letter trans, Letter diag, Int m, Int n, Number alpha,
             Number a, Int ia, Int ja, Int desca, double* b, Int ib, Int jb, Int descb);
void pdsyrk_(Letter uplo, Letter trans, Int n, Int k, Number alpha, Number a, Int ia, Int ja,
             Int desca, Number beta, double* c, Int ic, Int jc, Int descc);

/* A step of this order is large enough to start every library that a larger one uses. */
enum { warm_up_order = 4000 };
enum { potrf, sygst, syevd, trsm, syrk, routine_count };
static const char* const names[routine_count] = {"pdpotrf", "pdsygst", "pdsyevd", "pdtrsm",
                                                 "pdsyrk"};
static const int zero = 0, one = 1;

/* All matrices have this layout. */
typedef struct {
  int descriptor[9];
  int n, block, rows, cols, row, col, height, width;
} Layout;

typedef struct {
  double seconds[routine_count];
  double trace_ps, trace_ph, energy;
} Result;

static void require(int holds, const char* message) {
  if (holds) return;
  fprintf(stderr, "electronic_structure: %s\n", message);
  MPI_Abort(MPI_COMM_WORLD, 2);
}

static void* allocate(size_t count, size_t size) {
  void* const memory = malloc((count + 1) * size);
  require(memory != NULL, "out of memory");
  return memory;
}

static Layout layout_of(int context, int n, int block) {
  Layout layout = {.descriptor = {1, context, n, n, block, block, 0, 0, 1}, .n = n, .block = block};
  Cblacs_gridinfo(context, &layout.rows, &layout.cols, &layout.row, &layout.col);
  layout.height = numroc_(&n, &block, &layout.row, &zero, &layout.rows);
  layout.width = numroc_(&n, &block, &layout.col, &zero, &layout.cols);
  if (layout.height > 1) layout.descriptor[8] = layout.height;
  return layout;
}

static int global_index(int local, int block, int me, int ranks) {
  return (local / block * ranks + me) * block + local % block;
}

/* These give the entry (i, j) of a symmetric matrix of order n, for i >= j. */
typedef double Entry(int i, int j, int n);

static double hamiltonian(int i, int j, int n) {
  uint64_t bits = ((uint64_t)i * (uint64_t)n + (uint64_t)j + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return ((double)(bits >> 11) / 0x1p53 - 0.5) / sqrt(n);
}

/* The random part has a norm under 1, so S is positive definite. */
static double overlap(int i, int j, int n) { return (i == j ? 2 : 0) + hamiltonian(i + n, j, n); }

/* Returns a matrix with these entries in its lower triangle, and zeros above. */
static double* generate(const Layout* layout, Entry* entry) {
  double* const a = allocate((size_t)layout->height * (size_t)layout->width, sizeof(double));
  double* next = a;
  for (int y = 0; y < layout->width; ++y) {
    const int j = global_index(y, layout->block, layout->col, layout->cols);
    for (int x = 0; x < layout->height; ++x) {
      const int i = global_index(x, layout->block, layout->row, layout->rows);
      *next++ = i >= j ? entry(i, j, layout->n) : 0;
    }
  }
  return a;
}

/* Returns trace(P A), from the lower triangles of both. */
static double trace_with(const Layout* layout, const double* p, Entry* entry) {
  double sum = 0;
  for (int y = 0; y < layout->width; ++y) {
    const int j = global_index(y, layout->block, layout->col, layout->cols);
    for (int x = 0; x < layout->height; ++x, ++p) {
      const int i = global_index(x, layout->block, layout->row, layout->rows);
      if (i >= j) sum += (i == j ? 1 : 2) * *p * entry(i, j, layout->n);
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

/* Returns the seconds since the previous call, once all ranks have arrived. */
static double lap(void) {
  static double previous;
  MPI_Barrier(MPI_COMM_WORLD);
  const double began = previous;
  previous = MPI_Wtime();
  return previous - began;
}

static Result step(int context, int n, int block) {
  const Layout layout = layout_of(context, n, block);
  const int* const desc = layout.descriptor;
  const int occupied = n / 2;
  const double unit = 1, none = 0;
  double* const h = generate(&layout, hamiltonian);
  double* const s = generate(&layout, overlap);
  /* C is only an output, but its pages should be mapped before the timing, as those of H are. */
  double* const c = generate(&layout, overlap);
  double* const energies = allocate((size_t)n, sizeof(double));

  int info = 0, lwork = -1, liwork = -1, integers = 0;
  double reals = 0, scale = 0;
  pdsyevd_("V", "L", &n, h, &one, &one, desc, energies, c, &one, &one, desc, &reals, &lwork,
           &integers, &liwork, &info, 1, 1);
  /* The query leaves out what the back-transformation needs when blocks are large. */
  reals += (double)block * (layout.height + layout.width + 4.0 * block);
  require(info == 0 && reals < 0x1p31, "the workspace is too large for 32-bit integers");
  lwork = (int)reals;
  liwork = integers;
  double* const work = allocate((size_t)lwork, sizeof(double));
  int* const iwork = allocate((size_t)liwork, sizeof(int));

  Result result = {.energy = 0};
  lap();
  /* S = L L^T */
  pdpotrf_("L", &n, s, &one, &one, desc, &info, 1);
  require(info == 0, "pdpotrf failed");
  result.seconds[potrf] = lap();
  /* H = inv(L) H inv(L^T) */
  pdsygst_(&one, "L", &n, h, &one, &one, desc, s, &one, &one, desc, &scale, &info, 1);
  require(info == 0, "pdsygst failed");
  result.seconds[sygst] = lap();
  /* H C = C E */
  pdsyevd_("V", "L", &n, h, &one, &one, desc, energies, c, &one, &one, desc, work, &lwork, iwork,
           &liwork, &info, 1, 1);
  require(info == 0, "pdsyevd failed");
  result.seconds[syevd] = lap();
  /* C = inv(L^T) C */
  pdtrsm_("L", "L", "T", "N", &n, &n, &unit, s, &one, &one, desc, c, &one, &one, desc);
  result.seconds[trsm] = lap();
  /* P = C C^T over the occupied states. It takes the place of H. */
  pdsyrk_("L", "N", &n, &occupied, &unit, c, &one, &one, desc, &none, h, &one, &one, desc);
  result.seconds[syrk] = lap();

  result.trace_ps = trace_with(&layout, h, overlap);
  result.trace_ph = trace_with(&layout, h, hamiltonian);
  for (int i = 0; i < occupied; ++i) result.energy += scale * energies[i];
  free(iwork);
  free(work);
  free(energies);
  free(c);
  free(s);
  free(h);
  return result;
}

int main(int argc, char** argv) {
  int provided = 0, rank = 0, ranks = 0, context = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int n = argc > 1 ? atoi(argv[1]) : 12000;
  const int block = argc > 2 ? atoi(argv[2]) : 64;
  require(argc <= 3 && n >= 2 && block >= 1, "usage: electronic_structure [ORDER [BLOCK]]");
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int grid_rows = 1;
  for (int rows = 2; rows * rows <= ranks; ++rows) {
    if (ranks % rows == 0) grid_rows = rows;
  }
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "Row", grid_rows, ranks / grid_rows);

  step(context, n < warm_up_order ? n : warm_up_order, block);
  const Result result = step(context, n, block);
  const int occupied = n / 2;
  if (rank == 0) {
    double total = 0;
    printf("n %d, block %d, grid %dx%d\n", n, block, grid_rows, ranks / grid_rows);
    for (int i = 0; i < routine_count; ++i) {
      printf("%-8s %10.4f s\n", names[i], result.seconds[i]);
      total += result.seconds[i];
    }
    printf("%-8s %10.4f s\n", "total", total);
    printf("trace(P S) %.10f, for %d states\n", result.trace_ps, occupied);
    printf("trace(P H) %.10f, for an energy of %.10f\n", result.trace_ph, result.energy);
  }
  Cblacs_gridexit(context);
  MPI_Finalize();
  const double error = fabs(result.trace_ps - occupied) + fabs(result.trace_ph - result.energy);
  /* pdsyevd may leave the energies unset on a rank that has no part of H. */
  return rank != 0 || error < 1e-11 * n ? 0 : 1;
}
