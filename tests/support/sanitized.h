#pragma once

namespace aerie::test {

#ifdef AERIE_SANITIZE
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

}  // namespace aerie::test
