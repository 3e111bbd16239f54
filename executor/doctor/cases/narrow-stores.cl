// Neighbouring work-items store single bytes, in local and in global memory, without touching each other's.
// work-group: 8
// output: u8 [248, 249, 250, 251, 252, 253, 254, 255]
kernel void test(global uchar* out) {
  local uchar bytes[8];
  const int me = get_local_id(0);
  bytes[me] = 255 - me;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[me] = bytes[7 - me];
}
