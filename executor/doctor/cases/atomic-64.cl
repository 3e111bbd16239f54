// A loop of 64-bit compare-and-swap updates both halves at once.
// needs: atomics64
// groups: 4
// work-group: 32
// output: u64 [384000000000]
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

kernel void test(volatile global ulong* sum) {
  for (ulong expected = 0;;) {
    const ulong found = atom_cmpxchg(sum, expected, expected + 3000000000UL);
    if (found == expected) break;
    expected = found;
  }
}
