#include "base/double_text.h"
#include "protocol/reply_reader.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;
using protocol::ReadStatus;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = test::as_text(data, size);
  protocol::ReplyReader replies(bytes);
  if (replies.skip() == ReadStatus::ok) {
    test::require(protocol::ReplyReader(bytes.substr(0, replies.consumed() - 1)).skip() ==
                  ReadStatus::incomplete);
  }

  protocol::ReplyReader tokens(bytes);
  for (protocol::ReplyToken token; tokens.next(token) == ReadStatus::ok;) {
    if (token.type != protocol::ReplyType::real) continue;
    DoubleBuffer digits;
    const std::string_view text = format_double(token.real, digits);
    test::require(text == "nan" || std::strtod(std::string(text).c_str(), nullptr) == token.real);
  }
  test::require(replies.consumed() <= tokens.consumed() && tokens.consumed() <= size);
  return 0;
}
