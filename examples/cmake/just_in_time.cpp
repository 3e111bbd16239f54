// just_in_time harris.rise TARGET
//
// Prints the Harris response at the centre of the saddle x * y, through the C++ interface.
#include <cstdio>
#include <rise/rise.hpp>

int main(int count, char** words) try {
  if (count != 3) {
    std::fputs("usage: just_in_time harris.rise opencl|c|cuda\n", stderr);
    return 2;
  }
  constexpr int reach = 10;
  constexpr int side = 2 * reach + 1;
  std::vector<float> rgb;
  for (int channel = 0; channel < 3; ++channel) {
    for (int y = -reach; y <= reach; ++y) {
      for (int x = -reach; x <= reach; ++x) rgb.push_back(static_cast<float>(x * y));
    }
  }

  const rise::Function harris = rise::Context(words[2]).load(words[1]);
  const std::vector<float> response = harris(rise::Input(rgb, {3, side, side}))[0].toVector<float>();
  std::printf("%.3f\n", response[response.size() / 2]);
} catch (const rise::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
