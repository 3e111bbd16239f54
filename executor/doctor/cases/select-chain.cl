// The compiler finishes a long unrolled chain of selections, as in a search for the smallest element and its place.
// avoided: RISE limits such chains in reductions.
// input: f32 0..255
// output: i32 [200, 1]
kernel void test(global const float* restrict in, global int* restrict out) {
  float best = INFINITY;
  int place = -1;
#pragma unroll
  for (int i = 0; i < 256; ++i) {
    const float distance = fabs(in[i] - 200.25f);
    const bool keeps = best < distance || (best == distance && place < i);
    best = keeps ? best : distance;
    place = keeps ? place : i;
  }
  out[0] = place;
  out[1] = 4 * best;
}
