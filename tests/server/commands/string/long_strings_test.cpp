// A reply refers to a long string's bytes instead of copying them.

#include <string>

#include "store/memory/heap.h"
#include "store/memory/upkeep.h"
#include "tests/server/fixture.h"
#include "tests/support/random.h"

namespace aerie::test {
namespace {

class LongStrings : public ServerTest {
 protected:
  // In a transaction the first reply has not left when the change comes.
  Reply around(const std::string& change) {
    call({"SET", "k", value});
    for (const std::string& line :
         Lines{"MULTI", "MGET k", change, "SET other " + std::string(value.size(), 'o'), "GET k"})
      run(line);
    return run("EXEC");
  }

  const std::string value = "\x7f" + Random(1).bytes(40'000);
};

TEST_F(LongStrings, AReplyKeepsWhatItReadWhileTheValueChangesInPlace) {
  const std::string rest = value.substr(1);
  const std::string same_size(value.size(), 's');
  for (const auto& [change, changed] : {std::pair<std::string, std::string>{"SETRANGE k 0 x", "x" + rest},
                                        {"SETBIT k 0 1", "\xff" + rest},
                                        {"BITFIELD k SET u8 0 65", "A" + rest},
                                        {"APPEND k x", value + "x"},
                                        {"SETRANGE k 90000 x", value + std::string(49'999, '\0') + "x"},
                                        {"SET k " + same_size, same_size}}) {
    const Reply replies = around(change);
    EXPECT_TRUE(replies[0][0] == value) << change.substr(0, 30);
    EXPECT_TRUE(replies[3] == changed) << change.substr(0, 30);
  }
}

TEST_F(LongStrings, AReplyOutlivesItsKey) {
  for (const char* change :
       {"DEL k", "FLUSHALL", "RENAME k other", "SET k short", "GETDEL k", "PEXPIREAT k 1"})
    EXPECT_TRUE(around(change)[0][0] == value) << change;
}

TEST_F(LongStrings, TheMemoryIsFreeOnceTheReplyHasLeft) {
  run("SET small x");
  cron();
  const std::size_t before = store::heap::used();
  call({"SET", "k", value});
  EXPECT_TRUE(run("GETDEL k") == value);
  EXPECT_EQ(store::heap::used(), before);
  EXPECT_GE(store::heap::usage().idle, value.size());
}

}  // namespace
}  // namespace aerie::test
