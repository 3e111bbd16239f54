// A work-group that has started goes on while later ones wait for it, as a scan in one pass needs.
// groups: 8
// output: u32 [8]
// output: u32 [1, 3, 6, 10, 15, 21, 28, 36]
kernel void test(volatile global uint* tickets, volatile global uint* sums) {
  const uint me = atomic_inc(tickets);
  uint before = 0;
  while (me > 0 && before == 0) before = atomic_or(sums + me - 1, 0);
  atomic_xchg(sums + me, before + me + 1);
}
