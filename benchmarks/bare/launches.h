// Times the three ways to launch that call_overhead.py compares with. The file that includes it defines the steps.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LENGTH = 16, CALLS = 500, ROUNDS = 21 };

static void copy_in(void);
static void launch(void);
/// It waits.
static void copy_out(void);
static void finish(void);

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "the driver failed with status %d\n", status);
  exit(1);
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static void launch_and_wait(void) {
  launch();
  finish();
}

static void launch_with_copies(void) {
  copy_in();
  launch();
  copy_out();
}

/// Prints the time of one call in each round.
static void time_rounds(const char* name, void (*call)(void)) {
  printf("%s", name);
  for (int round = 0; round < ROUNDS; ++round) {
    const double start = microseconds();
    for (int index = 0; index < CALLS; ++index) call();
    finish();
    printf(" %f", (microseconds() - start) / CALLS);
  }
  printf("\n");
}

static void time_all(void) {
  time_rounds("queued", launch);
  time_rounds("awaited", launch_and_wait);
  time_rounds("copied", launch_with_copies);
}
