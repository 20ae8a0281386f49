#include "server/scripting/script_cache.h"

#include "base/digest.h"
#include "base/text.h"
#include "server/command/errors.h"
#include "server/scripting/interpreter.h"
#include "server/scripting/read_only.h"

namespace aerie {

ScriptCache::ScriptCache(ScriptHost& host, std::uint64_t& evictions)
    : interpreter_(std::make_unique<Interpreter>([&host] { return host.watch(); })), evictions_(evictions) {
  lua_State* lua = interpreter_->state();
  lua_newtable(lua);
  add_logging_api(lua);
  add_command_api(lua, host);
  add_eval_only_api(lua);
  make_read_only(lua);
  lua_setfield(lua, Interpreter::globals_index, "redis");
}

ScriptCache::~ScriptCache() = default;

const Callable& ScriptCache::add(std::string_view text, Retention retention) {
  const auto known = by_text_.find(text);
  const Position script = known != by_text_.end() ? known->second : compile(text);
  if (retention == Retention::pinned && !script->pinned) {
    script->pinned = true;
    evictable_bytes_ -= text.size();
    pinned_.splice(pinned_.end(), evictable_, script);
  }
  touch(script);
  evict_past_limits();
  return *script;
}

const Callable* ScriptCache::find(std::string_view sha) const {
  const auto found = locate(sha);
  return found == by_sha_.end() ? nullptr : &*found->second;
}

std::optional<std::string_view> ScriptCache::text_of(std::string_view sha) const {
  const auto found = locate(sha);
  return found == by_sha_.end() ? std::nullopt : std::optional<std::string_view>(found->second->text);
}

const Callable* ScriptCache::use(std::string_view sha) {
  const auto found = locate(sha);
  if (found == by_sha_.end()) return nullptr;
  touch(found->second);
  return &*found->second;
}

std::size_t ScriptCache::interpreter_memory() const { return interpreter_->memory(); }

ScriptCache::Index::const_iterator ScriptCache::locate(std::string_view sha) const {
  if (sha.size() != sha1_hex_length) return by_sha_.end();
  const auto found = by_sha_.find(sha);
  return found != by_sha_.end() ? found : by_sha_.find(lowercase(sha));
}

ScriptCache::Position ScriptCache::compile(std::string_view text) {
  const ScriptFlags flags = parse_script_shebang(text);
  lua_State* lua = interpreter_->state();
  if (!Interpreter::compile(lua, without_shebang(text), "@user_script")) {
    throw CommandError("ERR Error compiling script (new function): " + pop_text(lua));
  }
  const Position script = evictable_.emplace(evictable_.end(), lua, sha1_hex(text), flags);
  script->text = text;
  // Two texts can be made to share a SHA-1. Each then runs as itself under EVAL, and the digest names the
  // first.
  by_sha_.emplace(script->name(), script);
  by_text_.emplace(script->text, script);
  source_bytes_ += text.size();
  evictable_bytes_ += text.size();
  interpreter_->collect_for(text.size());
  return script;
}

void ScriptCache::touch(Position script) {
  if (!script->pinned) evictable_.splice(evictable_.end(), evictable_, script);
}

void ScriptCache::evict_past_limits() {
  while (evictable_.size() > max_evictable_scripts ||
         (evictable_bytes_ > max_evictable_bytes && evictable_.size() > 1)) {
    drop_first(evictable_);
    ++evictions_;
  }
}

void ScriptCache::drop_first(std::list<Script>& scripts) {
  const Script& script = scripts.front();
  if (const auto named = by_sha_.find(script.name()); named != by_sha_.end() && &*named->second == &script)
    by_sha_.erase(named);
  by_text_.erase(script.text);
  source_bytes_ -= script.text.size();
  if (!script.pinned) evictable_bytes_ -= script.text.size();
  scripts.pop_front();
}

bool ScriptCache::dispose_some() {
  for (int left = Callable::dropped_per_step; left > 0; --left) {
    if (by_text_.empty()) return interpreter_->dispose_some();
    drop_first(pinned_.empty() ? evictable_ : pinned_);
  }
  return true;
}

}  // namespace aerie
