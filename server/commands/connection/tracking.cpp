#include "server/messaging/tracking.h"

#include <fmt/core.h>

#include <vector>

#include "server/commands/common/handler.h"

namespace aerie {
namespace {

using Options = Tracking::Options;

struct TrackingRequest {
  Options options;
  std::vector<std::string_view> prefixes;
};

TrackingRequest read_request(ArgumentReader& args, const Sessions& sessions) {
  TrackingRequest request;
  while (!args.done()) {
    if (args.accept("redirect", 1)) {
      if (request.options.redirect != 0) fail("ERR A client can only redirect to a single other client");
      request.options.redirect = static_cast<std::uint64_t>(args.next_integer());
      if (!sessions.find(request.options.redirect))
        fail("ERR The client ID you want redirect to does not exist");
    } else if (args.accept("prefix", 1)) {
      request.prefixes.push_back(args.next());
    } else if (args.accept("bcast")) {
      request.options.broadcast = true;
    } else if (args.accept("optin")) {
      request.options.opt_in = true;
    } else if (args.accept("optout")) {
      request.options.opt_out = true;
    } else if (args.accept("noloop")) {
      request.options.no_loop = true;
    } else {
      fail(errors::syntax);
    }
  }
  return request;
}

void check_modes(const TrackingRequest& request, const Options* old) {
  const Options& options = request.options;
  if (!options.broadcast && !request.prefixes.empty())
    fail("ERR PREFIX option requires BCAST mode to be enabled");
  if (old && old->broadcast != options.broadcast) {
    fail(
        "ERR You can't switch BCAST mode on/off before disabling tracking for this client, and then "
        "re-enabling it with a different mode.");
  }
  if (options.broadcast && (options.opt_in || options.opt_out))
    fail("ERR OPTIN and OPTOUT are not compatible with BCAST");
  if (options.opt_in && options.opt_out) fail("ERR You can't use both OPTIN and OPTOUT");
  if (old && ((options.opt_in && old->opt_out) || (options.opt_out && old->opt_in))) {
    fail(
        "ERR You can't switch OPTIN/OPTOUT mode before disabling tracking for this client, and then "
        "re-enabling it with a different mode.");
  }
}

// Of sorted prefixes that do not overlap one another, only a newcomer's neighbours can overlap it.
const std::string* find_overlap(const std::set<std::string>& prefixes, std::string_view prefix) {
  auto next = prefixes.lower_bound(std::string(prefix));
  if (next != prefixes.end() && next->starts_with(prefix)) return &*next;
  return next != prefixes.begin() && prefix.starts_with(*--next) ? &*next : nullptr;
}

void add_prefixes(TrackingRequest& request, const Options* old) {
  constexpr std::string_view rule = "Prefixes for a single client must not overlap.";
  for (const std::string_view prefix : request.prefixes) {
    if (const std::string* other = old ? find_overlap(old->prefixes, prefix) : nullptr) {
      fail(fmt::format("ERR Prefix '{}' overlaps with an existing prefix '{}'. {}", prefix, *other, rule));
    }
    if (const std::string* other = find_overlap(request.options.prefixes, prefix)) {
      fail(fmt::format("ERR Prefix '{}' overlaps with another provided prefix '{}'. {}", *other, prefix,
                       rule));
    }
    request.options.prefixes.emplace(prefix);
  }
}

void client_tracking(Call& call, Tracking& tracking, const Sessions& sessions) {
  const std::string_view switch_to = call.args.next();
  TrackingRequest request = read_request(call.args, sessions);
  if (is_keyword(switch_to, "on")) {
    check_modes(request, tracking.options_of(call.session));
    add_prefixes(request, tracking.options_of(call.session));
    tracking.enable(call.session, std::move(request.options));
  } else if (is_keyword(switch_to, "off")) {
    tracking.disable(call.session);
  } else {
    fail(errors::syntax);
  }
  call.reply.ok();
}

void client_caching(Call& call, Tracking& tracking) {
  Options* options = tracking.options_of(call.session);
  if (!options) {
    fail(
        "ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode "
        "enabled");
  }
  if (call.args.accept("yes")) {
    if (!options->opt_in)
      fail("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.");
  } else if (call.args.accept("no")) {
    if (!options->opt_out)
      fail("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.");
  } else {
    fail(errors::syntax);
  }
  options->caching = true;
  call.reply.ok();
}

void client_getredir(Call& call) {
  call.reply.integer(call.session.tracking->is_on ? static_cast<std::int64_t>(call.session.tracking->redirect)
                                                  : -1);
}

void client_trackinginfo(Call& call, Tracking& tracking) {
  const Options off;
  const Options& options = call.session.tracking->is_on ? *tracking.options_of(call.session) : off;
  std::vector<std::string_view> flags{call.session.tracking->is_on ? "on" : "off"};
  if (options.broadcast) flags.emplace_back("bcast");
  if (options.opt_in) flags.emplace_back("optin");
  if (options.opt_out) flags.emplace_back("optout");
  if (options.caching) flags.emplace_back(options.opt_in ? "caching-yes" : "caching-no");
  if (options.no_loop) flags.emplace_back("noloop");
  if (call.session.tracking->redirect_is_broken) flags.emplace_back("broken_redirect");

  call.reply.map(3);
  call.reply.bulk("flags");
  call.reply.set(flags.size());
  for (const std::string_view flag : flags) call.reply.bulk(flag);
  call.reply.bulk("redirect");
  client_getredir(call);
  call.reply.bulk("prefixes");
  call.reply.array(options.prefixes.size());
  for (const std::string& prefix : options.prefixes) call.reply.bulk(prefix);
}

}  // namespace

void add_tracking_commands(CommandTable& table, Tracking& tracking, const Sessions& sessions) {
  constexpr CommandFlag flags = CommandFlag::noscript | CommandFlag::loading | CommandFlag::stale;
  constexpr AclCategory acl = AclCategory::connection;
  table.extend("client", {
                             {.name = "tracking",
                              .run = [&](Call& call) { client_tracking(call, tracking, sessions); },
                              .arity = -3,
                              .flags = flags,
                              .syntax = "<ON | OFF> [REDIRECT client-id] [PREFIX prefix [PREFIX prefix ...]] "
                                        "[BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
                              .summary = "Switches invalidation messages for client-side caching on or off.",
                              .acl = acl},
                             {.name = "caching",
                              .run = with(tracking, client_caching),
                              .arity = 3,
                              .flags = flags,
                              .syntax = "<YES | NO>",
                              .summary = "Sets whether the next command's keys are tracked.",
                              .acl = acl},
                             {.name = "getredir",
                              .run = client_getredir,
                              .arity = 2,
                              .flags = flags,
                              .summary = "Returns the client that gets this one's invalidations.",
                              .acl = acl},
                             {.name = "trackinginfo",
                              .run = with(tracking, client_trackinginfo),
                              .arity = 2,
                              .flags = flags,
                              .summary = "Describes this connection's tracking.",
                              .acl = acl},
                         });
}

}  // namespace aerie
