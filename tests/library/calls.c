// Calls a generated library as an application would. LIBRARY is its name, and HEADER its header.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include HEADER

#define PASTE(prefix, name) prefix##_##name
#define EXPAND(prefix, name) PASTE(prefix, name)
#define API(name) EXPAND(LIBRARY, name)

#define CHECK(condition) check(context, condition, #condition, __LINE__)
#define SUCCEEDS(call) CHECK((call) == RISE_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(API(context_message)(context), words) != NULL)

typedef API(context) Context;

enum { SKIPPED = 77, LENGTH = 1000 };

static void check(const Context* context, bool holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\nthe last message: %s\n", line, condition, API(context_message)(context));
  exit(1);
}

/// On the saddle x * y the gradients are 2y/3 and 2x/3, which gives each sum in closed form.
static void testHarris(Context* context, int h, int w) {
  float* rgb = malloc(sizeof(float) * 3 * (h + 4) * (w + 4));
  float* response = malloc(sizeof(float) * h * w);
  for (int index = 0; index < 3 * (h + 4) * (w + 4); ++index) {
    rgb[index] = (float)((index / (w + 4) % (h + 4) - 2) * (index % (w + 4) - 2));
  }
  SUCCEEDS(API(main)(context, h, w, rgb, response));
  for (int index = 0; index < h * w; ++index) {
    const int y = index / w;
    const int x = index % w;
    const double xx = 4.0 * y * y + 8.0 / 3;
    const double yy = 4.0 * x * x + 8.0 / 3;
    const double xy = 4.0 * x * y;
    const double scale = (xx + yy) * (xx + yy);
    CHECK(fabs(response[index] - (xx * yy - xy * xy - 0.04 * scale)) < 1e-4 * scale);
  }
  free(rgb);
  free(response);
}

static void testRequirements(Context* context) {
  const int32_t xs[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  int32_t sums[2];
  int32_t total = 0;
  int64_t shape[1];
  SUCCEEDS(API(rowSums_shapes)(context, 8, shape));
  CHECK(shape[0] == 2);
  SUCCEEDS(API(rowSums)(context, 8, xs, sums, &total));
  CHECK(sums[0] == 10 && sums[1] == 26 && total == 36);
  SUCCEEDS(API(rowSums)(context, 0, NULL, NULL, &total));
  CHECK(total == 0);
  FAILS(API(rowSums)(context, 7, xs, sums, &total), RISE_BAD_ARGUMENT, "n % 4 == 0 is false for n = 7");
  FAILS(API(rowSums)(context, -4, xs, sums, &total), RISE_BAD_ARGUMENT, "negative");
  FAILS(API(rowSums)(context, 8, NULL, sums, &total), RISE_BAD_ARGUMENT, "xs is null");
  FAILS(API(rowSums)(context, 8, xs, sums, &sums[1]), RISE_BAD_ARGUMENT, "result2 overlaps result1");
  FAILS(API(main)(context, INT64_MAX / 2, 8, NULL, NULL), RISE_TOO_LARGE, "no memory");
}

static void testIndexChecks(Context* context) {
  double xs[3] = {10, 20, 30};
  FAILS(API(lookUp)(context, 3, 3, (const int32_t[]){1, -2, 0}, xs, xs), RISE_BAD_INDEX,
        "entries.rise:8:41: the index -2 is outside an array of length 3");
  SUCCEEDS(API(lookUp)(context, 3, 3, (const int32_t[]){1, 2, 0}, xs, xs));
  CHECK(xs[0] == 20 && xs[1] == 30 && xs[2] == 10);
}

static void testOverlapAndAlignment(Context* context) {
  int32_t memory[LENGTH + 3];
  for (int index = 0; index < LENGTH + 3; ++index) memory[index] = index;
  SUCCEEDS(API(flip)(context, LENGTH, memory + 1, memory + 3));
  for (int index = 0; index < LENGTH; ++index) CHECK(memory[index + 3] == LENGTH - index);
}

static void testHostLoop(Context* context, int k, int length) {
  static const int32_t table[] = {3, 1, 4, 0, 5, 9, 2, 6, 7, 8};
  int32_t xs[LENGTH];
  int32_t shuffled[LENGTH];
  for (int index = 0; index < length; ++index) xs[index] = index % 10;
  SUCCEEDS(API(shuffle)(context, k, length, xs, shuffled));
  for (int index = 0; index < length; ++index) {
    int32_t expected = xs[k % 2 == 0 ? index : length - 1 - index];
    for (int step = 0; step < k; ++step) expected = table[expected];
    CHECK(shuffled[index] == expected);
  }
}

static void testDeviceBuffers(Context* context) {
  Context* second = NULL;
  SUCCEEDS(API(context_create_on)(API(context_device)(context), &second));
  float values[LENGTH];
  for (int index = 0; index < LENGTH; ++index) values[index] = (float)index;
  rise_buffer* xs = NULL;
  rise_buffer* ys = NULL;
  SUCCEEDS(API(buffer_create)(context, values, sizeof values, &xs));
  SUCCEEDS(API(buffer_create)(context, NULL, sizeof values, &ys));
  SUCCEEDS(API(axpy_on_device)(context, LENGTH, 2, xs, xs, ys));
  SUCCEEDS(API(axpy_on_device)(second, LENGTH, 3, xs, ys, ys));
  SUCCEEDS(API(axpy_on_device)(context, LENGTH, 4, ys, xs, xs));
  FAILS(API(axpy_on_device)(context, LENGTH + 1, 2, xs, xs, ys), RISE_BAD_ARGUMENT, "call has 4000 bytes");
  SUCCEEDS(API(buffer_read)(context, xs, values));
  for (int index = 0; index < LENGTH; ++index) CHECK(values[index] == 25.0F * (float)index);
  rise_buffer_free(xs);
  rise_buffer_free(ys);
  API(context_free)(second);
}

int main(void) {
  Context* context = NULL;
  const rise_status status = API(context_create)(NULL, &context);
  if (status == RISE_NO_DEVICES && MAY_LACK_DEVICE) return SKIPPED;
  SUCCEEDS(status);
  testHarris(context, 1, 1);
  testHarris(context, 70, 37);
  testHarris(context, 5, 130);
  testRequirements(context);
  testIndexChecks(context);
  testOverlapAndAlignment(context);
  testHostLoop(context, 3, 10);
  testHostLoop(context, 4, LENGTH);
  testHostLoop(context, 0, 7);
  testDeviceBuffers(context);
  API(context_free)(context);

  FAILS(API(context_create)("no such device", &context), RISE_NO_SUCH_DEVICE, "no such device");
  FAILS(API(flip)(context, 0, NULL, NULL), RISE_BAD_ARGUMENT, "no such device");
  API(context_free)(context);
  return 0;
}
