// The rules of src/models/featurizer.ts, s2/model.ts and abstain.ts in C, for one float a field.
// In a header `$` becomes its prefix, and `@` the same in capitals.
import { TILES } from "./kernels.js";

export const TYPES = `/* What a field's value is: FAR is out of range, and a NEW category is IGNORED where new ones are usual. */
enum { @_GAP, @_KNOWN, @_FAR, @_NEW, @_IGNORED, @_UNREADABLE };

typedef struct {
  int first_row, first_knot, knots, first_code, codes;
  int values; /* the rows that are tried in place of a doubtful value */
  int word; /* what an unknown word is */
  float least, most;
} $_field;

typedef struct {
  int first_option, options, first_input, inputs, least_inputs, answers_with_mean;
  float exit_risk, temperatures[@_BLOCKS + 1];
} $_question;

/* A state as weighted rows of the table, field by field. */
typedef struct {
  unsigned char status[@_FIELDS];
  int count, rows[2 * @_FIELDS];
  float weights[2 * @_FIELDS];
} $_reading;`;

export const READING = `/* The last of the ascending values that is at most x, or else the first. */
static inline int $_search(const float *values, int count, float x) {
  int first = 0;
  while (count > 1) {
    const int half = count / 2;
    first += values[first + half] <= x ? half : 0;
    count -= half;
  }
  return first;
}

static inline void $_add($_reading *reading, int row, float weight) {
  reading->rows[reading->count] = row;
  reading->weights[reading->count++] = weight;
}

/* Adds a value's rows, and returns what it is. A number is a mix of the two knots around it. */
static inline int $_read($_reading *reading, const $_field *field, float x) {
  const double *knots;
  int knot;
  if (!isfinite(x)) return isnan(x) ? @_GAP : @_UNREADABLE;
  if (field->codes > 0) {
    const int code = field->first_code + $_search($_codes + field->first_code, field->codes, x);
    if ($_codes[code] <= x && $_codes[code] >= x) {
      if ($_code_rows[code] < 0) return @_GAP;
      $_add(reading, $_code_rows[code], 1);
      return @_KNOWN;
    }
  }
  if (field->knots == 0 || (x >= @_WORD && x <= @_WORD)) return field->word;
  knot = $_search($_knot_floats + field->first_knot, field->knots, x);
  knots = $_knots + field->first_knot + knot;
  if (knot + 1 < field->knots && (double)x > knots[0]) {
    const double share = ((double)x - knots[0]) / (knots[1] - knots[0]);
    $_add(reading, field->first_row + knot, (float)(1 - share));
    $_add(reading, field->first_row + knot + 1, (float)share);
  } else {
    $_add(reading, field->first_row + knot, 1);
  }
  return x < field->least || x > field->most ? @_FAR : @_KNOWN;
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

/* Put this way round, a NaN from weights that overflow is not sure. */
static inline int $_is_sure(const float *p, const $_question *question, int top) {
  return $_risk(p, question->options, top) <= $_max_risks[question->first_option + top];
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

/*
 * Answers again with known values in place of the doubtful ones, and returns whether the answer hangs on them.
 * For a gap or a new category, the mean of those answers replaces p.
 */
static inline int $_hangs_on_doubts(float *p, const $_question *question, const $_reading *reading, int stage) {
  const int *inputs = $_inputs + question->first_input;
  const unsigned char *required = $_required + question->first_input;
  const float one = 1;
  float rest[@_WIDTH] = {0}, stream[@_WIDTH], logits[@_OPTIONS], tried[@_MAX_OPTIONS], mean[@_MAX_OPTIONS] = {0};
  int doubts[@_MAX_INPUTS], count = 0, is_lacking = 0, answer = -1, varies = 0, trials, trial, pass, top, i, j;
  /* Values that were given come first, and then gaps. */
  for (pass = 0; pass < 2; pass++) {
    for (i = 0; i < question->inputs; i++) {
      const int status = reading->status[inputs[i]];
      if (pass == 0 ? status != @_FAR && status != @_NEW : status != @_GAP || !required[i]) continue;
      doubts[count++] = inputs[i];
      is_lacking |= status != @_FAR;
    }
  }
  if (count == 0) return 0;
  for (i = 0; i < reading->count; i++) {
    int is_doubted = 0;
    for (j = 0; j < count; j++) {
      const $_field *field = &$_fields[doubts[j]];
      is_doubted |= reading->rows[i] >= field->first_row && reading->rows[i] < field->first_row + field->knots;
    }
    if (!is_doubted) $_add_rows(rest, $_table, &reading->rows[i], &reading->weights[i], 1);
  }
  trials = count == 1 ? $_fields[doubts[0]].values : @_TRIALS;
  for (trial = 0; trial < trials; trial++) {
    for (i = 0; i < @_WIDTH; i++) stream[i] = rest[i];
    for (j = 0; j < count; j++) {
      const $_field *field = &$_fields[doubts[j]];
      const int draw = trial < 2 ? trial : 2 + (trial - 2) * count + j;
      const int row = field->first_row + (count == 1 ? trial : (int)((float)field->values * $_draws[draw]));
      $_add_rows(stream, $_table, &row, &one, 1);
    }
    for (i = 0; i < stage; i++) $_block(stream, i);
    $_logits(logits, stream, stage, question->first_option, question->first_option + question->options);
    top = $_softmax(tried, logits, question, stage);
    varies |= trial > 0 && top != answer;
    answer = top;
    for (i = 0; i < question->options; i++) mean[i] += tried[i];
  }
  for (i = 0; i < question->options; i++) {
    mean[i] /= (float)trials;
    if (is_lacking && question->answers_with_mean) p[i] = mean[i];
  }
  top = $_argmax(p, question->options);
  return varies || top != answer || !$_is_sure(mean, question, top);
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
  unsigned char has_doubts[@_QUESTIONS];
  int waiting[@_QUESTIONS], count = 0, stage, q, i;
  reading.count = 0;
  for (i = 0; i < @_FIELDS; i++) reading.status[i] = (unsigned char)$_read(&reading, &$_fields[i], state[i]);
  $_add_rows(stream, $_table, reading.rows, reading.weights, reading.count);
  for (q = 0; q < @_QUESTIONS; q++) {
    const $_question *question = &$_questions[q];
    unsigned seen = 0;
    int known = 0;
    for (i = 0; i < question->inputs; i++) {
      const int status = reading.status[$_inputs[question->first_input + i]];
      known += status == @_KNOWN || status == @_FAR;
      seen |= 1u << status;
    }
    /* An unreadable value abstains with no trial. */
    has_doubts[q] = seen != 1u << @_KNOWN && !(seen & 1u << @_UNREADABLE);
    *outputs[q].abstain = known == 0 || known < question->least_inputs || (seen & 1u << @_UNREADABLE);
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
        /* Neighbours share a tile. */
        if (last >= end) $_logits(logits, stream, stage, first > end ? first : end, last + 1);
        end = last - last % ${TILES.heads} + ${TILES.heads};
        top = $_softmax(p, logits, question, stage);
        if (stage == @_BLOCKS || $_risk(p, question->options, top) <= question->exit_risk) {
          if (has_doubts[q]) {
            *outputs[q].abstain |= $_hangs_on_doubts(p, question, &reading, stage);
            top = $_argmax(p, question->options);
          }
          *outputs[q].abstain |= !$_is_sure(p, question, top);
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
