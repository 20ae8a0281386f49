#pragma once

#include <functional>

namespace aerie {

class CommandTable;
struct Request;

// The patterns of BY and GET reach keys that the request does not name, so access control has to be asked
// apart: they are refused to a request for which this is false.
using MayReadEveryKey = std::function<bool(const Request&)>;

void add_sort_commands(CommandTable& table, const MayReadEveryKey& may_read_every_key);

}  // namespace aerie
