// Preloaded into a server, this lets its snapshot files take only AERIE_DISK_RATE bytes a second. Aerie
// writes them with pwrite(), and Redis and Valkey with fwrite().
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>

namespace {

bool is_snapshot(int descriptor) {
  std::error_code error;
  const auto path = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error);
  return path.extension() == ".rdb";
}

// Small writes are added up, since looking at the file costs more than they do.
void wait_for(int descriptor, std::size_t bytes) {
  static const double rate = std::atof(std::getenv("AERIE_DISK_RATE"));
  thread_local std::size_t unpaid = 0;
  unpaid += bytes;
  if (unpaid < std::size_t{128} * 1024) return;
  if (is_snapshot(descriptor))
    std::this_thread::sleep_for(std::chrono::duration<double>(static_cast<double>(unpaid) / rate));
  unpaid = 0;
}

template <class Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  static auto* const real = next_definition<ssize_t(int, const void*, size_t, off_t)>("pwrite");
  wait_for(descriptor, count);
  return real(descriptor, bytes, count, offset);
}

extern "C" size_t fwrite(const void* items, size_t size, size_t count, FILE* file) {
  static auto* const real = next_definition<size_t(const void*, size_t, size_t, FILE*)>("fwrite");
  wait_for(fileno(file), size * count);
  return real(items, size, count, file);
}
