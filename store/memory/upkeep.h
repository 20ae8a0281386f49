#pragma once

#include <cstddef>
#include <functional>
#include <span>

// What the server does for the heap between commands.
namespace aerie::store::heap {

struct Usage {
  std::size_t used = 0;
  // Taken from the system, whether in use or not.
  std::size_t held = 0;
  // Free, but scattered among blocks in use: only compaction gets it back.
  std::size_t scattered = 0;
  // Free and ready for give_back_some().
  std::size_t idle = 0;
  // The part of `used` that came through count_foreign().
  std::size_t foreign = 0;
  // Released but still pinned, and so in none of the above.
  std::size_t only_pinned = 0;
};
Usage usage();
// The most that has been in use since the last call.
std::size_t take_peak();

// Returns about 2 MB of idle memory to the system. False once there is none left.
bool give_back_some();

// For serverCron, by whose ticks the heap knows whether it is still growing. `limit` is `maxmemory`.
void note_tick(std::size_t limit);
// A small heap that has stopped growing also returns the unused pages of the chunks that it keeps.
bool can_trim();
// False once there are none left.
bool trim_some();
// The part of Usage::scattered that has no pages.
std::size_t absent_bytes();

// Returns the whole pages within some memory, whose content is then lost. Safe from any thread.
void drop_pages(std::span<std::byte> memory);

// The first touch of a huge page can take milliseconds. `prefault` is handed memory that will be needed
// soon, and should have another thread call populate() on it.
void set_prefaulter(std::function<void(std::span<std::byte>)> prefault);
// Changes no byte, so it is safe from any thread, even while the memory is in use or after it is gone.
void populate(std::span<std::byte> memory);

// When the system refuses memory, the heap gives up a reserve, so that the running command can finish.
// Returns whether there was one. Also serves as the process's new-handler.
bool spend_reserve();
// Whether the reserve is whole, taking it again if need be, and the system would grant `extra` bytes more.
bool has_headroom(std::size_t extra);

}  // namespace aerie::store::heap
