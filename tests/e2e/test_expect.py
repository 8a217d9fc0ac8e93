"""`corecast expect` without a command: C as people write it, known answers, and bad input."""

import os
import unittest
from typing import Any

from harness import ROOT, Case

CACHES = ("--cache", "48K,1M,32M")
TEXTBOOK = ROOT / "examples/matmul/textbook.c"

# Each is an n by n matrix multiply, in the order i, k, j.
SPELLINGS = """
#define AT(i, j) i * n + j
#define EACH(i) for (int i = 0; i < n; ++i)
typedef struct { int n; double *cells; } matrix;
static int least(int a, int b) { if (a < b) return a; return b; }
static void add_row(double *to, const double *from, double by, int count)
{ while (count--) *to++ += by * *from++; }

void flat(int n, double *restrict a, double *restrict b, double *restrict c)
{ EACH(i) EACH(k) EACH(j) c[AT(i, j)] = c[AT(i, j)] + a[AT(i, k)] * b[AT(k, j)]; }
void variable(int n, double a[n][n], double b[][n + 0], double (*c)[n])
{ int i, j, k;
  #pragma omp parallel for private(j, k)
  for (i = 1; i <= n; i++) for (k = n - 1; k >= 0; k--) for (j = 0; j != n; j += 1)
      c[i - 1][j] += a[i - 1][k] * b[k][j]; }
void rows(int n, double **a, double **b, double **c)
{ EACH(i) EACH(k) { const double *row = b[k]; EACH(j) c[i][j] += a[i][k] * row[j]; } }
void called(int n, double *a, double *b, double *c)
{ EACH(i) EACH(k) add_row(c + i * n, &b[k * n], a[i * n + k], least(n, 1 << 20)); }
void members(matrix *a, double *b, matrix c)
{ int n = a->n; EACH(i) EACH(k) EACH(j) c.cells[AT(i, j)] += a->cells[AT(i, k)] * b[AT(k, j)]; }
"""

PROGRAM = """#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
static double *numbers(int count) { return malloc(count * sizeof(double)); }
static void fill(double *x, int count) { for (int i = 0; i < count; i++) x[i] = i * 0.5 + 1; }
static void transpose(int n, const double *from, double *to)
{ for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) to[j * n + i] = from[i * n + j]; }
int main(int argc, char **argv)
{
    int size = SIZE;
    double *a = numbers(size * size), *b = numbers(size * size), sum = 0;
    fill(a, size * size);
    for (int round = 0; round < 5; round++) transpose(size, a, b);
    for (int i = 0; i < size * size; i++) sum += b[i];
    printf("%f %d %s\\n", sum, argc, argv[0]);
}
"""

CALLS = """#include <math.h>
#include <string.h>
#define EACH for (int i = 0; i < 1024; i++)
typedef double pair __attribute__((vector_size(16)));
pair _mm_loadu_pd(const double *), _mm_mul_pd(pair, pair), _mm_add_sd(pair, pair);
void _mm_storeu_pd(double *, pair);
double x[1024], y[1024];
void fused(void) { EACH y[i] = fma(x[i], 2, fabs(y[i])); }
void costly(void) { EACH y[i] = sqrt(x[i]) + exp(x[i]); }
void block(void) { EACH { memcpy(y + i, x + i, sizeof *x); y[i] *= 2; } }
void vector(void) { for (int i = 0; i < 1024; i += 2) { pair both = _mm_loadu_pd(x + i);
    _mm_storeu_pd(y + i, _mm_add_sd(_mm_mul_pd(both, both), both)); } }
"""

UNTOLD = """double x[99], y[99]; int at[100]; void outside(double *);
void gather(void) { for (int i = 0; i < 99; i++)
    y[i] += x[at[i]]; }
void sparse(void) { for (int i = 0; i < 99; i++)
    for (int k = at[i]; k < at[i + 1]; k++) y[i] += x[k]; }
void search(void) { for (int i = 0; i < 99; i++) { if (x[i] < 0) break; } }
void sieve(void) { for (int i = 0; i < 99; i++) if (x[i] > 0) y[i] = 1; }
void square(void) { for (int i = 0; i < 9; i++) y[i] = x[i * i]; }
void hidden(void) { for (int i = 0; i < 9; i++) outside(x + i); }
void copy(void) { for (int i = 0; i < 99; i++) y[i] = x[i]; }
"""


class Expect(Case):
    def expect(self, source: str, *arguments: str) -> Any:
        return self.document("expect", self.write("kernel.c", source), *CACHES, *arguments)

    def test_the_known_answers_for_matrix_multiply(self) -> None:
        large = self.document("expect", TEXTBOOK, "-D", "N=4096", *CACHES)
        self.assertEqual(large["flops"], 2 * 4096**3)
        self.assertEqual(large["hot_stream"], "B")
        self.assertEqual([(stream["name"], stream["hotness"]) for stream in large["streams"]],
                         [("B", 1000), ("A", 100), ("C", 10)])
        for level in large["levels"]:
            self.assertEqual((level["expected_misses"], level["expected_intensity"]),
                             (4096**3 // 8, 0.25))
            self.assertLessEqual(24 * level["tile"]**2, level["bytes"])
            self.assertGreater(24 * (level["tile"] + 8)**2, level["bytes"])
        self.assertEqual(large["nest"]["best_order"], "i, k, j")
        first = large["levels"][0]
        self.assertGreater(first["written_misses"], 4 * first["reordered_misses"])

        small = self.document("expect", TEXTBOOK, "-DN=120", *CACHES)["levels"]
        self.assertEqual([(level["basis"], level["expected_intensity"]) for level in small],
                         [("hot_stream", 0.25), ("fits", 10), ("fits", 10)])

    def test_the_text_says_what_to_do(self) -> None:
        text = self.succeed("expect", TEXTBOOK, "-DN=4096", *CACHES)
        for words in ("The hot stream is B", "from i, j, k to i, k, j", "40 a side fit L1"):
            self.assertIn(words, text)

    def test_every_spelling_of_a_nest_gives_one_answer(self) -> None:
        for function in ("flat", "variable", "rows", "called", "members"):
            with self.subTest(function):
                found = self.expect(SPELLINGS, "-Dn=512", "--function", function)
                self.assertEqual((found["flops"], found["hot_stream"]), (2 * 512**3, "b"))
                self.assertEqual([level["expected_misses"] for level in found["levels"]],
                                 [512**3 // 8, 512**3 // 8, 3 * 512**2 // 8])

    def test_calls_to_the_libraries_are_counted(self) -> None:
        for function, flops in (("fused", 2048), ("costly", 3072), ("block", 1024),
                                ("vector", 512 * 3)):
            with self.subTest(function):
                found = self.expect(CALLS, "--function", function)
                self.assertEqual((found["flops"], found["levels"][0]["expected_misses"]),
                                 (flops, 2 * 1024 // 8))

    def test_bounds_and_conditions_may_use_any_operator(self) -> None:
        loops = (("(n - 1) & ~7", "1", 1016), ("n >> 1 | 3", "1", 515), ("(n + 5) & 15", "1", 5),
                 ("n ^ 1", "1", 1025), ("~-n", "1", 1023), ("n > 99 ? 99 : n", "1", 99),
                 ("__builtin_fmin(n, 100)", "1", 100), ("n", "!(i % 4)", 256),
                 ("n", "i < 10 || i >= n - 10", 20))
        for bound, condition, flops in loops:
            with self.subTest(bound=bound, condition=condition):
                found = self.expect(f"""void kernel(int n, double *x) {{
                    for (int i = 0; i < ({bound}); i++) if ({condition}) x[i] *= 2; }}""",
                                    "-Dn=1024")
                self.assertEqual(found["flops"], flops)

    def test_tiles_that_fit_miss_only_what_they_must(self) -> None:
        tiled = ROOT / "examples/matmul/tiled.c"
        first = self.document("expect", tiled, "-DN=264", "-DTILE=24", *CACHES)["levels"][0]
        self.assertEqual((first["basis"], first["expected_misses"]),
                         ("tiled", (2 * 264**3 // 24 + 264**2) // 8))
        ragged = self.document("expect", tiled, "-DN=3001", "-DTILE=8", *CACHES)
        self.assertEqual(ragged["flops"], 2 * 3001**3)

    def test_a_sweep_in_place_is_not_reordered(self) -> None:
        found = self.expect("""float a[2000][2000]; void sweep(void) {
            for (int j = 1; j < 1999; j++) for (int i = 1; i <= j; i++)
                a[i][j] = a[i - 1][j + 1] * 2; }""")
        self.assertEqual(found["flops"], 1998 * 1999 // 2)
        self.assertEqual([found["nest"][key] for key in ("carried", "best_order", "precision")],
                         ["a", "j, i", "single"])

    def test_two_rows_of_one_array_are_not_taken_for_one(self) -> None:
        levels = self.expect("""double a[N][N], c[N][N]; void gram(void) {
            for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) for (int k = 0; k < N; k++)
                c[i][j] += a[i][k] * a[j][k]; }""", "-DN=4096")["levels"]
        self.assertAlmostEqual(levels[0]["written_misses"] / 4096**3, 2 / 8, delta=0.01)
        self.assertEqual([level["tile"] for level in levels], [40, 208, 1176])

    def test_advice_is_for_the_nest_that_misses_most(self) -> None:
        found = self.expect("""double a[N][N], u[N], v[N], x[N], y[N]; void both(void) {
            for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) u[i] += a[i][j] * x[j];
            for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) v[i] += a[j][i] * y[j];
            }""", "-DN=2400")
        self.assertEqual((found["nest"]["order_line"], found["nest"]["best_order"]), (3, "j, i"))
        self.assertAlmostEqual(found["levels"][0]["reordered_misses"] / 2400**2, 2 / 8, delta=0.01)

    def test_no_level_misses_more_than_the_one_within(self) -> None:
        levels = self.document("expect", TEXTBOOK, "-DN=4096", "--cache", "48K,1M,32M:16")["levels"]
        for key in ("written_misses", "reordered_misses"):
            misses = [level[key] for level in levels]
            self.assertEqual(misses, sorted(misses, reverse=True))
            self.assertGreaterEqual(misses[-1], 4096**3 / 8)

    def test_loops_outside_a_function_are_read(self) -> None:
        loop = "for (int i = 0; i < N; i++)\n    y[i] += 2 * x[i]; // no newline"
        found = self.expect("float x[N], y[N];\n" + loop, "-DN=1600")
        self.assertEqual((found["flops"], found["nest"]["line"]), (3200, 2))
        self.assertEqual(found["levels"][0]["expected_misses"], 200)
        message = self.refuse(1, "expect", self.write("bare.c", loop), "-DN=1600")
        self.assertRegex(message, "(?s)bare.c:2:5: .*undeclared identifier 'y'.*Declare each array")

    def test_the_kernel_is_found_in_a_whole_program(self) -> None:
        found = self.expect(PROGRAM, "-DSIZE=2000")
        self.assertEqual((found["nest"]["function"], found["nest"]["sizes"], found["flops"]),
                         ("transpose", ["n = 2000"], 0))
        self.assertEqual(found["levels"][0]["expected_misses"], 2 * 2000**2 // 8)
        self.assertIn("--line 13 takes the whole loop", found["warnings"][0])
        self.assertEqual(self.expect(PROGRAM, "-DSIZE=100", "--line", "14")["flops"], 100**2)
        repeated = self.expect(PROGRAM, "-DSIZE=100", "--function", "main")
        self.assertEqual((repeated["loads"], len(repeated["streams"])), (5 * 100**2, 2))

    def test_a_timed_loop_that_prints_wins_over_its_set_up(self) -> None:
        found = self.expect("""int printf(const char *, ...); double a[800], b[800], c[800];
            int main(void) { for (int i = 0; i < 800; i++) { b[i] = i; c[i] = 2 * b[i]; }
              for (int r = 0; r < 3; r++) {
                for (int i = 0; i < 800; i++) a[i] = b[i] + 3 * c[i];
                printf("%d", r); } }""")
        self.assertEqual((found["nest"]["line"], found["flops"]), (3, 3 * 2 * 800))

    def test_an_undefined_size_names_its_flag(self) -> None:
        arrays = self.write("arrays.c", "double a[M][N], b[N]; void f(void) { b[0] = a[0][0]; }")
        self.assertIn("them: -D M=VALUE -D N=VALUE.", self.refuse(1, "expect", arrays))
        program = self.write("program.c", PROGRAM)
        message = self.refuse(1, "expect", program)
        self.assertIn("use of undeclared identifier 'SIZE'", message)
        self.assertIn("-D SIZE=", message)
        self.assertIn("-D n=", self.refuse(1, "expect", program, "-DSIZE=atoi(argv[1])"))

    def test_a_size_that_the_file_fixes_is_reported(self) -> None:
        body = "double x[99]; void f(void) { for (int i = 0; i < N; i++) x[i] *= 2; }"
        for fixed in ("#define N 50\n", "enum { N = 50 };", "static const int N = 50;"):
            found = self.expect(fixed + body, "-DN=70")
            self.assertEqual(found["flops"], 50)
            self.assertIn("-D N=70 has no effect", found["warnings"][0])

    def test_what_the_source_does_not_settle_is_not_guessed(self) -> None:
        source = self.write("untold.c", UNTOLD)
        for function, line in (("gather", 3), ("sparse", 5), ("search", 6), ("sieve", 7),
                               ("square", 8), ("hidden", 9)):
            self.assertIn(f"untold.c:{line}: can't tell",
                          self.refuse(1, "expect", source, "--function", function))
        self.assertIn("can't tell", self.refuse(1, "expect", source))

    def test_bad_input(self) -> None:
        broken = self.write("broken.c", "void f(void)\n{ int i = 1 }\n")
        self.assertIn("broken.c:2:12: error: expected ';'", self.refuse(1, "expect", broken))
        self.assertIn("no loop", self.refuse(1, "expect", self.write("empty.c", "")))
        self.assertIn("function 'g'", self.refuse(1, "expect", TEXTBOOK, "-DN=9", "--function=g"))
        absent = {**os.environ, "CORECAST_LIBCLANG": "libclang-absent.so"}
        self.assertIn("apt-get install libclang", self.refuse(1, "expect", TEXTBOOK, env=absent))
        for caches in ("1M,48K", "48", "48K,", "48K:0", "1K,2K,3K,4K,5K"):
            self.refuse(2, "expect", TEXTBOOK, "--cache", caches)


if __name__ == "__main__":
    unittest.main()
