// Reading, early exit and abstention in C, for one float a field.
// In a header `$` becomes its prefix, and `@` the same in capitals.
import { TILES } from "./kernels.js";

export const TYPES = `/* How the floats of a segment read. A KNOWN value has a row, and a MIXED one the next row too. */
enum { @_GAP = 1, @_KNOWN = 2, @_MIXED = 4, @_DOUBTFUL = 8 };

typedef struct {
  int first_option, options, first_input, inputs, min_inputs;
  float exit_risk, temperatures[@_BLOCKS + 1];
} $_question;

/* A state as weighted rows of the table, field by field. */
typedef struct {
  unsigned char flags[@_FIELDS];
  int count, rows[2 * @_FIELDS];
  float weights[2 * @_FIELDS];
} $_reading;`;

export const READING = `static inline void $_add($_reading *reading, int row, float weight) {
  reading->rows[reading->count] = row;
  reading->weights[reading->count++] = weight;
}

/* Finds the last of the field's segments that x has reached, or for NaN the first, and adds its rows. */
static inline void $_read($_reading *reading, int field, float x) {
  int segment = $_first_segments[field], count = $_first_segments[field + 1] - segment, row;
  while (count > 1) {
    const int half = count / 2;
    segment += $_starts[segment + half] <= x ? half : 0;
    count -= half;
  }
  row = $_rows[segment];
  reading->flags[field] = $_flags[segment];
  if ($_flags[segment] & @_MIXED) {
    const double share = ((double)x - $_knots[row]) / ($_knots[row + 1] - $_knots[row]);
    $_add(reading, row, (float)(1 - share));
    $_add(reading, row + 1, (float)share);
  } else if ($_flags[segment] & @_KNOWN) {
    $_add(reading, row, 1);
  }
}`;

export const ANSWERING = `/* The first wins a tie. */
static inline int $_argmax(const float *values, int count) {
  int top = 0, k;
  for (k = 1; k < count; k++) top = values[k] > values[top] ? k : top;
  return top;
}

/* 1 - p[top], without the rounding of a float that is close to 1. */
static inline float $_risk(const float *p, int count, int top) {
  float risk = 0;
  int k;
  for (k = 0; k < count; k++) risk += k == top ? 0 : p[k];
  return risk;
}

/* Sets the logits at one exit, for the options from first up to end at least. */
static inline void $_logits(float *logits, const float *stream, int stage, int first, int end) {
  for (first -= first % ${TILES.heads}; first < end; first += ${TILES.heads}) {
    const long option = (long)stage * @_OPTIONS + first;
    $_head_tile(logits + first, stream, $_heads + option * @_WIDTH, $_head_bias + option);
  }
}

/* Sets a question's calibrated probabilities, and returns the likeliest option. */
static inline int $_softmax(float *p, const float *logits, const $_question *question, int stage) {
  const float *own = logits + question->first_option;
  const int top = $_argmax(own, question->options);
  float total = 0;
  int k;
  for (k = 0; k < question->options; k++) {
    const float logit = (own[k] - own[top]) / question->temperatures[stage];
    /* Further down, expf is slow and may set errno. */
    total += p[k] = logit >= 0 ? 1 : logit < -80 ? 0 : expf(logit);
  }
  for (k = 0; k < question->options; k++) p[k] /= total;
  return top;
}

/* Where one question's answer goes. */
typedef struct {
  int *abstain, *choice;
  float *probabilities;
} $_output;

/* A block runs once for all questions, and only while one of them is not sure enough to exit. */
static inline void $_answer(const float *state, const $_output *outputs) {
  $_reading reading;
  float stream[@_WIDTH] = {0}, logits[@_OPTIONS];
  int waiting[@_QUESTIONS], count = 0, stage, q, i;
  reading.count = 0;
  for (i = 0; i < @_FIELDS; i++) $_read(&reading, i, state[i]);
  $_add_rows(stream, $_table, reading.rows, reading.weights, reading.count);
  for (q = 0; q < @_QUESTIONS; q++) {
    const $_question *question = &$_questions[q];
    int known = 0, doubts = 0;
    for (i = question->first_input; i < question->first_input + question->inputs; i++) {
      const int flags = reading.flags[$_inputs[i]];
      known += (flags & @_KNOWN) != 0;
      doubts |= flags & ($_required[i] ? @_DOUBTFUL | @_GAP : @_DOUBTFUL);
    }
    *outputs[q].abstain = doubts || known < question->min_inputs;
    *outputs[q].choice = 0;
    if (known > 0) waiting[count++] = q;
    else
      for (i = 0; i < question->options; i++) outputs[q].probabilities[i] = 1 / (float)question->options;
  }
  for (stage = 0; count > 0; stage++) {
    int left = 0, end = 0;
    if (stage > 0) $_block(stream, stage - 1);
    for (i = 0; i < count; i++) {
      const $_question *question = &$_questions[q = waiting[i]];
      float *p = outputs[q].probabilities;
      if (stage == @_BLOCKS || question->exit_risk >= 0) {
        const int first = question->first_option, last = first + question->options - 1;
        int top;
        float risk;
        /* Neighbours share a tile. */
        if (last >= end) $_logits(logits, stream, stage, first > end ? first : end, last + 1);
        end = last - last % ${TILES.heads} + ${TILES.heads};
        top = $_softmax(p, logits, question, stage);
        risk = $_risk(p, question->options, top);
        if (stage == @_BLOCKS || risk <= question->exit_risk) {
          /* Put this way round, a NaN from weights that overflow is not sure. */
          *outputs[q].abstain |= !(risk <= $_max_risks[first + top]);
          *outputs[q].choice = top;
          continue;
        }
      }
      waiting[left++] = q;
    }
    count = left;
  }
}`;

export const EXPECTED_LEVEL = `static inline float $_expected_level(const float *p, int count) {
  float level = 0;
  int k;
  for (k = 1; k < count; k++) level += (float)k * p[k];
  return level;
}`;

/** As `hideCategory` of `nameKey`, short of Unicode's own case and forms. */
export const LOOKUP = `static inline unsigned long $_mix(unsigned long hash, unsigned long unit) {
  return ((hash ^ unit) * 0x01000193ul) & 0xfffffffful;
}

/* A category's code, by the hash of its text in UTF-16, in lower case and with single spaces. */
static inline float $_find(const char *text, const unsigned long *hashes, const float *codes, int count) {
  const unsigned char *at = (const unsigned char *)text, *end;
  unsigned long hash = 0x811c9dc5ul;
  int i;
  while (*at == ' ') at++;
  if (*at == 0) return NAN;
  /* A whole number is read without its leading zeros. */
  for (end = at; *end >= '0' && *end <= '9'; end++) {}
  while (*end == 0 && *at == '0' && at + 1 < end) at++;
  while (*at) {
    unsigned long point = *at++;
    const int more = point >= 0xf0 ? 3 : point >= 0xe0 ? 2 : point >= 0xc0;
    if (more) point &= 0x3fu >> more;
    for (i = 0; i < more && *at; i++) point = point << 6 | (*at++ & 0x3fu);
    if (point == ' ' && (*at == ' ' || *at == 0)) continue;
    if (point >= 'A' && point <= 'Z') point += 'a' - 'A';
    if (point > 0xffff) hash = $_mix(hash, 0xd7c0 + (point >> 10));
    hash = $_mix(hash, point > 0xffff ? 0xdc00 + (point & 0x3ff) : point);
  }
  hash = $_mix(hash, 0) >> 4;
  for (i = 0; i < count; i++)
    if (hashes[i] == hash) return codes[i];
  return @_WORD;
}`;
