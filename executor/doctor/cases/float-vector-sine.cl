// The sine, cosine and tangent of a small lane do not depend on a huge lane beside it.
// avoided: RISE calls these lane by lane.
// tolerance: 1e-5
// input: f32 [0.001, 1e20, 0.5, -0.01]
// output: f32 [0.00099999983, 0.65657670, 0.47942554, -0.0099998333]
// output: f32 [0.9999995, 0.75425927, 0.87758256, 0.99995000]
// output: f32 [0.0010000003, 0.87049205, 0.54630249, -0.010000333]
kernel void test(global const float4* in, global float4* sines, global float4* cosines, global float4* tangents) {
  *sines = sin(*in);
  *cosines = cos(*in);
  *tangents = tan(*in);
}
