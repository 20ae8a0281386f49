#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admin/client/client.h"
#include "admin/client/info_reply.h"
#include "admin/top/sample.h"

// Reads the replies that mean something by themselves. What a reply lacks is empty or 0.
namespace aerie::admin::top {

// Finite and not negative, whatever the server has sent.
double figure_of(std::string_view text);
double figure_of(const Reply& reply);
// A very long name loses its middle.
std::string name_of(std::string_view text);

Status read_status(const InfoReply& info);
Listing<LinkRow> read_links(const InfoReply& info);
// From CLUSTER SHARDS, which was sent to `asked`. A node that has no address is left out.
std::vector<ClusterMember> read_members(const Reply& shards, const Url& asked);
Listing<BigKeyRow> read_big_keys(const Reply& reply);
Listing<PrefixRow> read_prefixes(const Reply& reply);
// From the one element of HOTKEYS GET.
std::vector<HotKeyRow> read_hot_keys(const Reply& tracking);

}  // namespace aerie::admin::top
