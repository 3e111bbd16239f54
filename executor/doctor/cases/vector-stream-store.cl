// A store that bypasses the cache reaches the host.
// groups: 2
// input: f32 0..7
// output: f32 [1, 2, 3, 4, 5, 6, 7, 8]
kernel void test(global const float4* restrict in, global float4* restrict out) {
  const int me = get_global_id(0);
#ifdef __clang__
  __builtin_nontemporal_store(in[me] + 1.0f, out + me);
#else
  out[me] = in[me] + 1.0f;
#endif
}
