// Inlined and called functions return a struct of vectors, and a union gives a vector's lanes.
// input: f32 [1, 2, 3, 4]
// output: f32 [4, 12, 24, 40]
typedef struct {
  float4 twice, square;
} pair;

__attribute__((noinline, cold)) pair called(float4 x) {
  union {
    float4 all;
    float each[4];
  } lanes = {x};
#pragma unroll 1
  for (int i = 0; i < 4; ++i) lanes.each[i] *= lanes.each[i];
  const pair both = {x + x, lanes.all};
  return both;
}

__attribute__((always_inline)) pair inlined(float4 x) {
  const pair both = {x + x, x * x};
  return both;
}

kernel void test(global const float4* restrict in, global float4* restrict out) {
  *out = called(*in).square + inlined(*in).twice + inlined(*in).square;
}
