// Prints the Harris response at the centre of the saddle x * y, through a generated library.
#include <stdio.h>

#include "harris.h"

enum { H = 21, W = 41 };

int main(void) {
  static float rgb[3][H + 4][W + 4];
  static float response[H][W];
  for (int channel = 0; channel < 3; ++channel) {
    for (int y = 0; y < H + 4; ++y) {
      for (int x = 0; x < W + 4; ++x) rgb[channel][y][x] = (float)((y - 2 - H / 2) * (x - 2 - W / 2));
    }
  }

  harris_context* context = NULL;
  rise_status status = harris_context_create(NULL, &context);
  if (status == RISE_OK) status = harris_main(context, H, W, &rgb[0][0][0], &response[0][0]);
  if (status == RISE_OK) {
    printf("%.3f\n", response[H / 2][W / 2]);
  } else {
    fprintf(stderr, "%s\n", harris_context_message(context));
  }
  harris_context_free(context);
  return status == RISE_OK ? 0 : 1;
}
