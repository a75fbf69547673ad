// The arithmetic of a header. There `$` becomes the header's prefix, and `@` the same in capitals.
// Sums run in the order of src/kernels/assembly: a sharp model magnifies any other rounding to over 1e-5.

/** Matrices are stored in tiles of this many outputs, each of which is read from start to end. */
export const TILES = { up: 32, heads: 8 };

export const PLATFORM = `/* A vector is 8 floats, 4 or 1. Left to itself, a compiler often vectorises the wrong loop. */
#if defined(__GNUC__) && (defined(__SSE2__) || defined(__aarch64__))
#ifdef __AVX__
#define @_LANES 8
#else
#define @_LANES 4
#endif
typedef float $_vector __attribute__((vector_size(4 * @_LANES), aligned(4), may_alias));
#define @_LANE(vector, lane) (vector)[lane]
#define @_ALIGNED __attribute__((aligned(64)))
#else
#define @_LANES 1
typedef float $_vector;
#define @_LANE(vector, lane) (vector)
#define @_ALIGNED
#endif

#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 8)
#define @_UNROLL _Pragma("GCC unroll 8")
#else
#define @_UNROLL
#endif

#if defined(FP_FAST_FMAF) || defined(__FP_FAST_FMAF) || defined(__FMA__)
#define @_FUSED 1
#define @_MADD(a, b, c) fmaf(a, b, c)
#else
#define @_FUSED 0
#define @_MADD(a, b, c) ((a) * (b) + (c))
#endif`;

/** The sums of a pass stay in registers. */
const linear = (name: string, tile: number): string =>
  `/* y (${tile}) = x (width) * weights (width, ${tile}) + bias */
static inline void ${name}(float *y, const float *x, const float *weights, const float *bias) {
  enum { @_SUMS = ${tile} / @_LANES < 4 ? ${tile} / @_LANES : 4 };
  const $_vector zero = {0};
  int first, d, i;
  for (first = 0; first < ${tile}; first += @_SUMS * @_LANES) {
    const float *row = weights + first;
    $_vector even[@_SUMS], odd[@_SUMS];
    @_UNROLL for (i = 0; i < @_SUMS; i++) even[i] = odd[i] = zero;
    for (d = 0; d < @_WIDTH; d += 2, row += 2 * ${tile}) {
      @_UNROLL for (i = 0; i < @_SUMS; i++) even[i] = $_madd(x[d], row + i * @_LANES, even[i]);
      @_UNROLL for (i = 0; i < @_SUMS; i++) odd[i] = $_madd(x[d + 1], row + ${tile} + i * @_LANES, odd[i]);
    }
    @_UNROLL for (i = 0; i < @_SUMS; i++) (($_vector *)(y + first))[i] = even[i] + odd[i] + ((const $_vector *)(bias + first))[i];
  }
}`;

export const KERNELS = `static inline $_vector $_madd(float weight, const float *values, $_vector sum) {
  const $_vector vector = *(const $_vector *)values;
#if @_FUSED
  int lane;
  @_UNROLL for (lane = 0; lane < @_LANES; lane++) @_LANE(sum, lane) = fmaf(weight, @_LANE(vector, lane), @_LANE(sum, lane));
  return sum;
#else
  return weight * vector + sum;
#endif
}

/* y (width) += the weighted sum of some rows of a table. */
static inline void $_add_rows(float *y, const float *table, const int *rows, const float *weights, int count) {
  enum { @_SUMS = @_WIDTH % (8 * @_LANES) == 0 ? 8 : 4 };
  int first, at, i;
  for (first = 0; first < @_WIDTH; first += @_SUMS * @_LANES) {
    $_vector sums[@_SUMS];
    @_UNROLL for (i = 0; i < @_SUMS; i++) sums[i] = (($_vector *)(y + first))[i];
    for (at = 0; at < count; at++) {
      const float *row = table + (long)rows[at] * @_WIDTH + first;
      @_UNROLL for (i = 0; i < @_SUMS; i++) sums[i] = $_madd(weights[at], row + i * @_LANES, sums[i]);
    }
    @_UNROLL for (i = 0; i < @_SUMS; i++) (($_vector *)(y + first))[i] = sums[i];
  }
}

${linear("$_head_tile", TILES.heads)}`;

export const BLOCK = `${linear("$_up_tile", TILES.up)}

/* x += down(relu(up(norm(x)))) */
static inline void $_block(float *x, int block) {
  float y[@_WIDTH], hidden[@_HIDDEN], totals[4] = {0}, squares[4] = {0}, mean, scale;
  int active[@_HIDDEN], count = 0, d, h, lane;
  for (d = 0; d < @_WIDTH; d += 4) {
    @_UNROLL for (lane = 0; lane < 4; lane++) totals[lane] += x[d + lane];
  }
  mean = ((totals[0] + totals[2]) + (totals[1] + totals[3])) / @_WIDTH;
  for (d = 0; d < @_WIDTH; d++) y[d] = x[d] - mean;
  for (d = 0; d < @_WIDTH; d += 4) {
    @_UNROLL for (lane = 0; lane < 4; lane++) squares[lane] = @_MADD(y[d + lane], y[d + lane], squares[lane]);
  }
  scale = 1 / sqrtf(((squares[0] + squares[2]) + (squares[1] + squares[3])) / @_WIDTH + @_EPSILON);
  for (d = 0; d < @_WIDTH; d++) y[d] = y[d] * scale * $_gain[block * @_WIDTH + d];
  for (h = 0; h < @_HIDDEN; h += ${TILES.up}) {
    const long unit = (long)block * @_HIDDEN + h;
    $_up_tile(hidden + h, y, $_up + unit * @_WIDTH, $_up_bias + unit);
  }
  /* Most units are off, so only the others' rows are read. */
  @_UNROLL for (h = 0; h < @_HIDDEN; h++) {
    const float value = hidden[h];
    active[count] = h;
    hidden[count] = value;
    count += value > 0;
  }
  for (d = 0; d < @_WIDTH; d++) y[d] = 0;
  $_add_rows(y, $_down + (long)block * @_HIDDEN * @_WIDTH, active, hidden, count);
  for (d = 0; d < @_WIDTH; d++) x[d] += y[d] + $_down_bias[block * @_WIDTH + d];
}`;

export const NO_BLOCK = `/* This model has no blocks, so nothing comes here. */
static inline void $_block(float *x, int block) {
  (void)x, (void)block;
}`;
