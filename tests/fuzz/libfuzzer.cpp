#include <cstddef>
#include <cstdint>

#include "fuzz/targets.hpp"
#include "trodden/support/environment.hpp"
#include "trodden/support/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace trodden;
  static const fuzz::Target target = fuzz::targets().at(environment_variable("TRODDEN_FUZZ_TARGET").value());
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
