// What one platform of the test driver pretends to be. It is written from the specifications, and shares nothing with
// the runtime that it tests.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <optional>
#include <set>
#include <string>

/// Says on standard error that the client did what it must not.
void complain(const std::string& what);

class Model {
 public:
  /// A version, then traits, each after a `+`: `1.2+embedded+gpu`. docs/architecture.md lists them.
  explicit Model(const std::string& description);

  bool is(const char* trait) const { return traits_.contains(trait); }

  /// Whether its version has the query at all.
  bool platformKnows(cl_platform_info property) const;
  bool deviceKnows(cl_device_info property) const;
  /// The bytes of the answer; for a device, nothing where PoCL's own will do.
  std::string platformAnswer(cl_platform_info property) const;
  std::optional<std::string> deviceAnswer(cl_device_info property) const;

  /// The source, changed so that it does not compile if it uses what the device lacks.
  std::string restricted(const std::string& source) const;
  /// The build options for PoCL; nothing where the device does not have them all.
  std::optional<std::string> optionsForPocl(std::string options) const;

 private:
  std::string description_;
  std::string version_;
  std::set<std::string> traits_;
};
