// NVIDIA's assembly language takes a root, and adds floats atomically in local and in global memory.
// needs: inline-ptx
// tolerance: 1e-6
// work-group: 4
// input: f32 [1, 4, 9, 16]
// output: f32 [40]
kernel void test(global const float* in, global float* out) {
  local float sum;
  if (get_local_id(0) == 0) sum = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  float root;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(in[get_local_id(0)]));
  asm volatile("red.shared.add.f32 [%0], %1;" : : "l"(&sum), "f"(root) : "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
  asm volatile("red.global.add.f32 [%0], %1;" : : "l"(out), "f"(sum) : "memory");
}
