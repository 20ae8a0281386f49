#pragma once

#include <string_view>

#include "protocol/reply_writer.h"
#include "server/command/command.h"

namespace aerie {

// One command's part of the replies of COMMAND INFO and COMMAND DOCS.
void write_command_info(protocol::ReplyWriter& reply, const Command& command);
void write_command_docs(protocol::ReplyWriter& reply, const Command& command);
void write_key_use(protocol::ReplyWriter& reply, KeyUse use);

}  // namespace aerie
