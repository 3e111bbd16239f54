// Work-groups pass values along with the atomic loads and stores of OpenCL C 2.0.
// needs: atomic-loads
// groups: 8
// output: u32 [8]
// output: u32 [1, 3, 6, 10, 15, 21, 28, 36]
kernel void test(volatile global uint* tickets, volatile global atomic_uint* sums) {
  const uint me = atomic_inc(tickets);
  uint before = 0;
  while (me > 0 && before == 0) before = atomic_load_explicit(sums + me - 1, memory_order_relaxed, memory_scope_device);
  atomic_store_explicit(sums + me, before + me + 1, memory_order_relaxed, memory_scope_device);
}
