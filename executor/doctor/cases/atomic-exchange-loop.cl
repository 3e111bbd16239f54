// A loop of compare-and-swap adds floats, and of many work-items exactly one claims a member of a struct.
// groups: 4
// work-group: 32
// output: f32 [8128]
// output: i32 [7, 1]
typedef struct {
  int claim;
  int winners;
} record;

kernel void test(global float* sum, volatile global record* first) {
  for (uint expected = 0;;) {
    const float updated = as_float(expected) + get_global_id(0);
    const uint found = atomic_cmpxchg((volatile global uint*)sum, expected, as_uint(updated));
    if (found == expected) break;
    expected = found;
  }
  if (atomic_cmpxchg(&first->claim, 0, 7) == 0) atomic_inc(&first->winners);
}
