// A vector type with a lowered alignment loads and stores at any element.
// input: f32 0..19
// output: f32 [0, 14, 16, 18, 20, 22, 24, 26, 28, 0]
typedef float8 __attribute__((aligned(4))) unaligned_float8;
typedef float16 __attribute__((aligned(4))) unaligned_float16;

kernel void test(global const float* restrict in, global float* restrict out) {
  const float16 wide = *(global const unaligned_float16*)(in + 3);
  *(global unaligned_float8*)(out + 1) = wide.lo + wide.hi;
}
