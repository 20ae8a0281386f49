#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "server/scripting/callable.h"
#include "server/scripting/redis_api.h"

namespace aerie {

// The scripts of EVAL and SCRIPT LOAD, compiled, in one interpreter. Those that only EVAL has seen are
// dropped, least recently used first, past either limit below. SCRIPT LOAD keeps one until the cache goes.
class ScriptCache {
 public:
  static constexpr std::size_t max_evictable_scripts = 500;
  static constexpr std::size_t max_evictable_bytes = std::size_t{128} << 20;
  enum class Retention { evictable, pinned };

  ScriptCache(ScriptHost& host, std::uint64_t& evictions);
  ~ScriptCache();

  // The script with this text, compiled now if it is new. Throws CommandError if it is not valid.
  const Callable& add(std::string_view text, Retention retention);
  // The script with this SHA-1, in either letter case, or null. `use` also makes it the most recently used.
  const Callable* find(std::string_view sha) const;
  const Callable* use(std::string_view sha);

  std::optional<std::string_view> text_of(std::string_view sha) const;

  std::size_t size() const { return by_sha_.size(); }
  std::size_t source_memory() const { return source_bytes_; }
  std::size_t interpreter_memory() const;

  // As store::Disposable's.
  bool dispose_some();

 private:
  struct Script : Callable {
    using Callable::Callable;
    std::string text;
    bool pinned = false;
  };
  using Position = std::list<Script>::iterator;
  using Index = std::unordered_map<std::string_view, Position>;

  Index::const_iterator locate(std::string_view sha) const;
  Position compile(std::string_view text);
  void touch(Position script);
  void evict_past_limits();
  void drop_first(std::list<Script>& scripts);

  std::unique_ptr<Interpreter> interpreter_;
  std::uint64_t& evictions_;
  std::list<Script> evictable_;  // The least recently used is first.
  std::list<Script> pinned_;
  Index by_sha_;
  Index by_text_;  // Spares EVAL a SHA-1, which costs more than running a short script.
  std::size_t source_bytes_ = 0;
  std::size_t evictable_bytes_ = 0;
};

}  // namespace aerie
