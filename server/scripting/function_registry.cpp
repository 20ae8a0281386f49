#include "server/scripting/function_registry.h"

#include <unordered_set>

#include "base/text.h"
#include "server/command/errors.h"
#include "server/scripting/interpreter.h"
#include "server/scripting/read_only.h"

namespace aerie {
namespace {

using SteadyClock = std::chrono::steady_clock;

// The globals that a library's code sees while it loads stay on the stack here.
constexpr int load_globals_index = Interpreter::globals_index + 1;

// The arguments of redis.register_function. It has left the callback at index 2.
struct Declaration {
  std::optional<std::string> name;
  std::optional<std::string> description;
  ScriptFlags flags{.declared = true};
};

void require(lua_State* lua, bool condition, std::string_view problem) {
  if (!condition) raise_error_table(lua, std::string("ERR ").append(problem));
}

void read_flags(lua_State* lua, ScriptFlags& flags) {
  require(lua, lua_istable(lua, -1),
          "flags argument to redis.register_function must be a table representing function flags");
  for (int i = 1; lua_rawgeti(lua, -1, i), !lua_isnil(lua, -1); ++i, lua_pop(lua, 1)) {
    require(lua, flags.set(lowercase(to_text(lua, -1))), "unknown flag given");
  }
  lua_pop(lua, 1);
}

// The argument's name and value are on top of the stack.
void read_named_argument(lua_State* lua, Declaration& declaration) {
  require(lua, lua_isstring(lua, -2), "named argument key given to redis.register_function is not a string");
  const std::string_view key = to_text(lua, -2);
  if (is_keyword(key, "function_name")) {
    require(lua, lua_isstring(lua, -1),
            "function_name argument given to redis.register_function must be a string");
    declaration.name = to_text(lua, -1);
  } else if (is_keyword(key, "description")) {
    require(lua, lua_isstring(lua, -1),
            "description argument given to redis.register_function must be a string");
    declaration.description = to_text(lua, -1);
  } else if (is_keyword(key, "callback")) {
    require(lua, lua_isfunction(lua, -1),
            "callback argument given to redis.register_function must be a function");
    lua_pushvalue(lua, -1);
    lua_replace(lua, 2);
  } else {
    require(lua, is_keyword(key, "flags"), "unknown argument given to redis.register_function");
    read_flags(lua, declaration.flags);
  }
}

Declaration read_declaration(lua_State* lua) {
  const int arguments = lua_gettop(lua);
  require(lua, arguments == 1 || arguments == 2, "wrong number of arguments to redis.register_function");
  if (arguments == 2) {
    require(lua, lua_isstring(lua, 1), "first argument to redis.register_function must be a string");
    require(lua, lua_isfunction(lua, 2), "second argument to redis.register_function must be a function");
    return {.name = std::string(to_text(lua, 1))};
  }
  require(lua, lua_istable(lua, 1),
          "calling redis.register_function with a single argument is only applicable to Lua table "
          "(representing named arguments).");
  Declaration declaration;
  lua_settop(lua, 2);
  for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_pop(lua, 1)) read_named_argument(lua, declaration);
  require(lua, declaration.name.has_value(), "redis.register_function must get a function name argument");
  require(lua, lua_isfunction(lua, 2), "redis.register_function must get a callback argument");
  return declaration;
}

void use_globals(lua_State* lua, int index) {
  lua_pushvalue(lua, index);
  set_view_contents(lua, LUA_GLOBALSINDEX);
}

}  // namespace

struct FunctionRegistry::Load {
  Library& library;
  SteadyClock::time_point deadline;
  std::unordered_set<std::string> names;
};

std::size_t FunctionRegistry::AnyCase::operator()(std::string_view name) const {
  std::size_t hash = 0;
  for (const char c : name) hash = hash * 1099511628211U + static_cast<unsigned char>(to_lower(c));
  return hash;
}

bool FunctionRegistry::AnyCase::operator()(std::string_view left, std::string_view right) const {
  return is_keyword(left, right);
}

FunctionRegistry::FunctionRegistry(ScriptHost& host)
    : host_(host), interpreter_(std::make_unique<Interpreter>([this] { return watch(); })) {
  lua_State* lua = interpreter_->state();
  lua_newtable(lua);
  add_logging_api(lua);
  add_command_api(lua, host);
  make_read_only(lua);
  lua_setfield(lua, Interpreter::globals_index, "redis");

  lua_newtable(lua);
  refuse_missing_names(lua);
  lua_newtable(lua);
  refuse_missing_names(lua);
  add_logging_api(lua);
  lua_pushlightuserdata(lua, this);
  lua_pushcclosure(lua, catch_bad_alloc<register_function>, 1);
  lua_setfield(lua, -2, "register_function");
  make_read_only(lua);
  lua_setfield(lua, load_globals_index, "redis");
  interpreter_->keep_stack();
}

FunctionRegistry::~FunctionRegistry() = default;

void FunctionRegistry::load(std::span<const std::string_view> codes, Policy policy, TimeLimit time_limit) {
  Libraries incoming;
  for (const std::string_view code : codes) {
    const std::string name = parse_library_name(code);
    if (incoming.contains(name) || (policy == Policy::append && libraries_.contains(name))) {
      throw CommandError("ERR Library '" + name + "' already exists");
    }
    run_library(incoming[name] = {.code = std::string(code)}, time_limit);
  }
  check_function_names(incoming, policy);

  while (policy == Policy::flush && !libraries_.empty()) remove(libraries_.begin()->first);
  for (const auto& [name, library] : incoming) remove(name);
  for (const auto& [name, library] : incoming) {
    for (const Function& function : library.functions)
      functions_.emplace(function.name(), Registration{&function, name});
    source_bytes_ += library.code.size();
  }
  libraries_.merge(incoming);
}

void FunctionRegistry::check_function_names(const Libraries& incoming, Policy policy) const {
  Index seen;
  for (const auto& [name, library] : incoming) {
    for (const Function& function : library.functions) {
      const auto old = functions_.find(function.name());
      const bool taken =
          old != functions_.end() && policy != Policy::flush && !incoming.contains(old->second.library);
      if (taken ||
          seen.emplace(function.name(), Registration{&function, name}).first->second.library != name) {
        throw CommandError("ERR Function " + function.name() + " already exists");
      }
    }
  }
}

bool FunctionRegistry::remove(std::string_view library) {
  const auto found = libraries_.find(library);
  if (found == libraries_.end()) return false;
  for (const Function& function : found->second.functions) functions_.erase(function.name());
  source_bytes_ -= found->second.code.size();
  libraries_.erase(found);
  return true;
}

bool FunctionRegistry::dispose_some() {
  for (int left = Callable::dropped_per_step; left > 0; --left) {
    if (libraries_.empty()) return interpreter_->dispose_some();
    remove(libraries_.begin()->first);
  }
  return true;
}

const Function* FunctionRegistry::find(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : found->second.function;
}

std::size_t FunctionRegistry::interpreter_memory() const { return interpreter_->memory(); }

void FunctionRegistry::run_library(Library& library, TimeLimit time_limit) {
  lua_State* lua = interpreter_->state();
  if (!Interpreter::compile(lua, without_shebang(library.code), "@user_function")) {
    throw CommandError("ERR Error compiling function: " + pop_text(lua));
  }
  interpreter_->collect_for(library.code.size());
  Load load{.library = library,
            .deadline = time_limit ? SteadyClock::now() + *time_limit : SteadyClock::time_point::max()};
  load_ = &load;
  use_globals(lua, load_globals_index);
  const bool succeeded = interpreter_->run(0);
  use_globals(lua, Interpreter::globals_index);
  load_ = nullptr;
  if (succeeded) lua_pop(lua, 1);
  interpreter_->trim();
  if (!succeeded) throw CommandError("ERR Error registering functions: " + interpreter_->failure().message);
  if (library.functions.empty()) throw CommandError("ERR No functions registered");
}

std::string_view FunctionRegistry::watch() {
  if (load_ == nullptr) return host_.watch();
  return SteadyClock::now() > load_->deadline ? "ERR FUNCTION LOAD timeout" : "";
}

int FunctionRegistry::register_function(lua_State* lua) {
  Load* load = upvalue_as<FunctionRegistry>(lua, 1).load_;
  require(lua, load != nullptr, "redis.register_function can only be called on FUNCTION LOAD command");
  const Declaration declaration = read_declaration(lua);
  if (!is_valid_function_name(*declaration.name)) raise_error_table(lua, invalid_name_error);
  require(lua, load->names.insert(*declaration.name).second, "Function already exists in the library");
  load->library.functions.emplace_back(lua, *declaration.name, declaration.flags).description =
      declaration.description;
  return 0;
}

}  // namespace aerie
