// Atomic operations on global integers lose no update between work-groups.
// groups: 8
// work-group: 32
// output: i32 [32640, 256, -100, 155, -1, 256, 1]
// output: u32 [4294967295]
kernel void test(volatile global int* out, volatile global uint* highest) {
  const int me = get_global_id(0);
  atomic_add(out, me);
  atomic_inc(out + 1);
  atomic_min(out + 2, me - 100);
  atomic_max(out + 3, me - 100);
  atomic_or(out + 4, as_int(1u << (me % 32)));
  atomic_xor(out + 5, me + 1);
  if (atomic_xchg(out + 6, 1) > 1) atomic_and(out, 0);
  atomic_max(highest, (uint)(me - 100));
}
