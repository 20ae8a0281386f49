#include "store/rdb/reader.h"

#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <utility>

#include "store/keyspace/views.h"
#include "store/rdb/crc64.h"
#include "store/types/hash/hash.h"
#include "store/types/list/list.h"
#include "store/types/set/set.h"
#include "store/types/stream/stream.h"
#include "store/types/zset/sorted_set.h"
#include "tests/store/rdb/memory_source.h"

namespace aerie::store::rdb {
namespace {

// Words are bytes in hexadecimal, or 'text.
std::string bytes(const std::string& spelling) {
  std::istringstream in(spelling);
  std::string result;
  for (std::string word; in >> word;) {
    if (word[0] == '\'') {
      result += word.substr(1);
      continue;
    }
    for (std::size_t at = 0; at < word.size(); at += 2)
      result += static_cast<char>(std::stoi(word.substr(at, 2), nullptr, 16));
  }
  return result;
}

std::string file_of(const std::string& records, const std::string& header = "REDIS0014") {
  std::string file = header + records + '\xff';
  const std::uint64_t crc = crc64(0, file);
  return file.append(reinterpret_cast<const char*>(&crc), sizeof crc);
}

// A key "k" whose value is one short string.
std::string packed_key(const std::string& type, const std::string& spelling) {
  return bytes(type + " 01 'k") + static_cast<char>(bytes(spelling).size()) + bytes(spelling);
}

void print_stream(std::ostream& out, const Stream& stream) {
  stream.log().visit({}, StreamId::max(), [&](const StreamEntry& entry) {
    out << ' ' << StreamIdText(entry.id()).view();
    StreamEntry::Reader words = entry.read();
    for (std::size_t pair = 0; pair < words.pairs(); ++pair)
      out << ' ' << words.field() << '=' << words.value();
    return true;
  });
  out << " added " << stream.log().entries_added;
  stream.groups().for_each([&](const StreamGroup& group) {
    out << " group " << group.name() << " read " << group.entries_read.value_or(-1);
    group.visit_consumers("", [&](const StreamConsumer& consumer) {
      out << ' ' << consumer.name() << " has " << consumer.pending_count() << " active "
          << consumer.active.value().time_since_epoch().count();
      return true;
    });
  });
}

void print_value(std::ostream& out, const Value& value) {
  out << ' ' << value.encoding();
  const auto print = [&](std::string_view item) { out << ' ' << item; };
  if (value.type() == Type::list) view_of<List>(value).for_each(0, view_of<List>(value).size(), print);
  if (value.type() == Type::set) view_of<Set>(value).for_each(print);
  if (value.type() == Type::stream) print_stream(out, view_of<Stream>(value));
  if (value.type() == Type::zset)
    view_of<SortedSet>(value).for_each(
        [&](const Scored& item) { out << ' ' << item.member << '=' << item.score; });
  if (value.type() != Type::hash) return;
  view_of<Hash>(value).for_each([&](const Field& field) {
    out << ' ' << field.name << '=' << field.value;
    if (field.expiry) out << '@' << field.expiry->time_since_epoch().count();
  });
}

void print_record(std::ostream& out, const Record& record) {
  using enum Record::Kind;
  if (record.kind == select) out << "select " << record.number;
  if (record.kind == resize) out << "resize " << record.number;
  if (record.kind == aux) out << "aux " << record.key << ' ' << record.text;
  if (record.kind == function) out << "function " << record.text;
  if (record.kind == skipped) out << "skipped " << record.text;
  if (record.kind == string) out << record.key << ' ' << record.text;
  if (record.kind == collection) print_value(out << record.key, *record.value);
  if (record.expiry) out << " until " << record.expiry->time_since_epoch().count();
  if (record.idle) out << " idle " << record.idle->count();
  if (record.frequency) out << " frequency " << int{*record.frequency};
}

// Gives one byte at a time, so that every read crosses a refill.
class Trickle final : public Source {
 public:
  explicit Trickle(std::string_view bytes) : source_(bytes) {}
  std::size_t read(std::span<char> buffer) override { return source_.read(buffer.first(1)); }
  std::uint64_t remaining() const override { return source_.remaining(); }

 private:
  MemorySource source_;
};

// The records, or the error.
std::string read(const std::string& file, const ReadOptions& options = {}) {
  Trickle source(file);
  Reader reader(source, options);
  std::ostringstream out;
  try {
    for (const Record* record = &reader.next(); record->kind != Record::Kind::end; record = &reader.next())
      print_record(out << (out.tellp() > 0 ? "; " : ""), *record);
  } catch (const FormatError& error) {
    return error.what();
  }
  return out.str();
}

std::string read_records(const std::string& spelling) { return read(file_of(bytes(spelling))); }
std::string read_packed(const std::string& type, const std::string& spelling) {
  return read(file_of(packed_key(type, spelling)));
}
std::string cause_of(const std::string& error) { return error.substr(0, error.find(", in key")); }

TEST(Crc64, MatchesTheCheckValueHoweverTheBytesAreSplit) {
  EXPECT_EQ(crc64(0, "123456789"), 0xe9c6d914c4b8d9ca);
  std::string text;
  std::uint64_t byte_by_byte = 0;
  for (int size = 1; size < 1100; ++size) {
    text += static_cast<char>(size * 37);
    byte_by_byte = crc64(byte_by_byte, text.substr(text.size() - 1));
    EXPECT_EQ(crc64(0, text), byte_by_byte);
  }
}

TEST(RdbReader, GivesEachRecordWithItsDetails) {
  EXPECT_EQ(
      read_records("fa 01 'a c0 40  f5 04 'code  fe 03  fb 41 00 01  f4 01 02 03"
                   "  fc 0100000001000000 f8 09 00 01 'k 01 'v  fd 02000000 f9 c8 00 c0 ff 00  00 00 00"),
      "aux a 64; function code; select 3; resize 255; k v until 4294967297 idle 9; "
      "-1  until 2000 frequency 200;  ");
}

TEST(RdbReader, KeepsExpiryTimesWhereArithmeticCannotOverflow) {
  EXPECT_EQ(read_records("fc 0000000000000080 00 01 'k 01 'v"), "k v until 0");
  EXPECT_EQ(read_records("fc ffffffffffffffff 00 01 'k 01 'v"), "k v");
}

TEST(RdbReader, ReadsEveryFormOfString) {
  EXPECT_EQ(read_records("00 c1 0080 c2 ffffff7f"), "-32768 2147483647");
  EXPECT_EQ(read_records("00 80 00000001 'k 81 0000000000000002 'vv"), "k vv");
  EXPECT_EQ(read_records("00 01 'k c3 05 07 01 'ab 60 01"), "k abababa");
}

TEST(RdbReader, ReadsOldEncodings) {
  EXPECT_EQ(read_packed("09", "02 01 'a 02 03 'bc 'xxx fe 01000000 'd 00 00 ff"), "k listpack a=bc d=");
  EXPECT_EQ(
      read_packed("0a",
                  "3b000000 30000000 0900  00 01 'a  03 4001 'b  fe04000000 8000000001 'c  0b fd  02 fe ff"
                  "  03 c0 0080  04 f0 ffff7f  05 d0 00000080  06 e0 0000000001000000  ff"),
      "k listpack a b c 12 -1 -32768 8388607 -2147483648 4294967296");
  EXPECT_EQ(read_packed("0b", "02000000 02000000 ffff 0700"), "k intset -1 7");
  EXPECT_EQ(read_packed("0c", "18000000 15000000 0400 00 01 'a 03 03 '0.5 05 01 'b 03 f3 ff"),
            "k listpack a=0.5 b=2");
  EXPECT_EQ(read_packed("0d", "10000000 0d000000 ffff 00 01 'a 03 f2 ff"), "k listpack a=1");
  EXPECT_EQ(read_records("03 01 'k 03 01 'a fe 01 'b ff 01 'c 03 '1.5"), "k listpack b=-inf c=1.5 a=inf");
  EXPECT_EQ(read_records("0e 01 'k 03  0e 0e000000 0a000000 0100 00 01 'a ff  0b 0b000000 0a000000 0000 ff"
                         "  0d 0d000000 0a000000 0100 00 f1 ff"),
            "k listpack a 0");
}

TEST(RdbReader, ReadsListpacks) {
  EXPECT_EQ(read_packed("14", "0c000000 0200 05 01 df ff 02 ff"), "k listpack 5 -1");
  EXPECT_EQ(read_records("12 01 'k 02  01 05 'plain  02 0a 0a000000 0100 81 'a 02 ff"), "k listpack plain a");
  // An item of 16,383 bytes, whose size Redis 7 and Redis 8 write differently.
  const std::string item = bytes("f0 fa3f0000") + std::string(16378, 'x');
  for (const auto& [head, tail] :
       {std::pair("4008 08400000", "7fff"), std::pair("4009 09400000", "00ffff")}) {
    const std::string list =
        bytes(std::string("12 01 'k 01 02 800000") + head + " 0100") + item + bytes(tail);
    EXPECT_TRUE(read(file_of(list + '\xff')).ends_with(' ' + std::string(16378, 'x')));
  }
}

TEST(RdbReader, ReadsEveryFormOfFieldExpiry) {
  const std::string expected = "k listpackex a=x@100 b=y";
  const std::string triples = "17 17000000 0600 81 'a 02 81 'x 02 64 01 81 'b 02 81 'y 02 00 01 ff";
  EXPECT_EQ(read_records("16 01 'k 02 4064 01 'a 01 'x 00 01 'b 01 'y"), expected);
  EXPECT_EQ(read_records("17 01 'k " + triples), expected);
  EXPECT_EQ(read_records("18 01 'k 6200000000000000 02 03 01 'a 01 'x 00 01 'b 01 'y"), expected);
  EXPECT_EQ(read_records("19 01 'k 6400000000000000 " + triples), expected);
  EXPECT_EQ(read(file_of(bytes("16 01 'k 02 01 'a 01 'x 6400000000000000 01 'b 01 'y ffffffffffffffff"),
                         "VALKEY080")),
            expected);
}

const std::string id_1_1 = " 0000000000000001 0000000000000001 ";
// 1-1 a=b, 2-1 which is deleted, and 3-0 c=d.
const std::string stream_nodes = " 01 10" + id_1_1 +
                                 "39 39000000 1600 0201 0101 0101 816102 0001  0201 0001 0001 816202 0401"
                                 "  0301 0101 0001 816202 0401  0001 0201 dfff02 0101 816302 816402 0601 ff ";

TEST(RdbReader, WorksOutWhatTheOldestStreamsLack) {
  const std::string group =
      "01 'g 03 00  01" + id_1_1 + "0500000000000000 01  01 03 'ann 0900000000000000 01" + id_1_1;
  EXPECT_EQ(read_records("0f 01 'k" + stream_nodes + "02 03 00  01 " + group),
            "k stream 1-1 a=b 3-0 c=d added 2 group g read 2 ann has 1 active 9");
}

TEST(RdbReader, RefusesStreamsThatContradictThemselves) {
  const auto cause = [](const std::string& rest) {
    return cause_of(read_records("0f 01 'k" + stream_nodes + rest));
  };
  const std::string group = "02 03 00 01 01 'g 03 00 ";
  const std::string pending = "01" + id_1_1 + "0500000000000000 01 ";
  const std::string ann = " 03 'ann 0900000000000000 ";
  EXPECT_EQ(cause("03 03 00 00"), "a stream's length is not the number of its entries");
  EXPECT_EQ(cause("02 02 00 00"), "a stream's last ID is before its last entry");
  EXPECT_EQ(cause(group + pending + "00"), "a pending entry has no consumer");
  EXPECT_EQ(cause(group + "00 01" + ann + "01" + id_1_1), "a pending entry is missing from its group");
  EXPECT_EQ(cause(group + pending + "01" + ann + "02" + id_1_1 + id_1_1), "a pending entry has two owners");
  EXPECT_EQ(cause(group + "00 02" + ann + "00" + ann + "00"), "a consumer comes twice");
}

TEST(RdbReader, RefusesCollectionsThatCouldNotExist) {
  EXPECT_EQ(cause_of(read_records("02 01 'k 02 01 'a 01 'a")), "a member comes twice");
  EXPECT_EQ(cause_of(read_records("02 01 'k 02 c0 01 01 '1")), "a member comes twice");
  EXPECT_EQ(cause_of(read_records("03 01 'k 02 01 'a 01 '1 01 'a 01 '2")), "a member comes twice");
  EXPECT_EQ(cause_of(read_records("04 01 'k 02 01 'a 00 01 'a 00")), "a field comes twice");
  EXPECT_EQ(cause_of(read_records("05 01 'k 01 01 'a 000000000000f87f")), "a score is not a number");
  EXPECT_EQ(cause_of(read_packed("0b", "02000000 02000000 0700 0100")), "an intset is damaged");
  EXPECT_EQ(cause_of(read_packed("10", "0a000000 0100 81 'a 02 ff")), "a listpack is damaged");
  EXPECT_EQ(cause_of(read_packed("14", "0a000000 0200 81 'a 02 ff")), "a listpack is damaged");
  EXPECT_EQ(cause_of(read_packed("0a", "0e000000 0a000000 0100 01 01 'a ff")), "a ziplist is damaged");
}

TEST(RdbReader, NeverAllocatesWhatADamagedLengthAsksFor) {
  EXPECT_EQ(read_records("00 01 'k 80 fffffff0 'v"), "the data ends too early, in key \"k\" at offset 17");
  EXPECT_EQ(cause_of(read_records("00 01 'k 81 7fffffffffffffff")), "a string is longer than 4 GB");
  EXPECT_EQ(cause_of(read_records("00 01 'k c3 02 80 fffffff0 00 'a")), "a compressed string is damaged");
  EXPECT_EQ(cause_of(read_records("04 01 'k 81 ffffffffffffffff")), "the data ends too early");
}

TEST(RdbReader, CanKeepKeysOutOfWhatItReports) {
  const auto hiding = [](const char* spelling) {
    return read(file_of(bytes(spelling)), {.hide_keys = true});
  };
  EXPECT_EQ(hiding("00 01 'k 80 fffffff0 'v"), "the data ends too early, in key (redacted) at offset 17");
  EXPECT_EQ(hiding("02 01 'k 00"), "skipped the empty key (redacted)");
}

TEST(RdbReader, NamesTheKeyAndTheTypeThatItLacks) {
  EXPECT_EQ(read_records("63 03 'a 0d0a 01"),
            "type 99 is not supported, in key \"a\\x0d\\x0a\" at offset 14");
  EXPECT_EQ(cause_of(read_records("07 01 'k 81 4d20c1f9360f1008")),
            "the module type TSDB-TYPE is not supported");
  EXPECT_EQ(cause_of(read(file_of(bytes("18 01 'k"), "VALKEY080"))), "type 24 is not supported");
}

TEST(RdbReader, SkipsWhatBelongsToNoKeyAndKeysWithNothingInThem) {
  EXPECT_EQ(read_records("f7 81 bde72da2bb1eb400 02 01  01 05  03 00000000  04 0000000000000000  05 01 'x  00"
                         "  01 01 'e 00  00 01 'k 01 'v"),
            "skipped the auxiliary data of the module type vectorset; skipped the empty key \"e\"; k v");
}

TEST(RdbReader, KnowsWhichVersionsItReads) {
  const std::string key = bytes("00 01 'k 01 'v");
  EXPECT_EQ(read("REDIS0001" + key + '\xff'), "k v");
  EXPECT_EQ(read(file_of(key, "REDIS0005")), "k v");
  for (const std::string header :
       {"REDIS0000", "REDIS0015", "REDIS0080", "VALKEY012", "VALKEY081", "REDIS01x1"})
    EXPECT_EQ(read(file_of(key, header)), "the format \"" + header + "\" is not supported at offset 9");
  EXPECT_EQ(read("*1\r\n$4\r\nPING\r\n"), "this is not an RDB file at offset 9");
}

TEST(RdbReader, ChecksTheChecksumUnlessThereIsNoneOrItIsToldNotTo) {
  const std::string body = "REDIS0014" + bytes("00 01 'k 01 'v ff");
  EXPECT_EQ(read(body + "12345678"), "the checksum is wrong at offset 23");
  EXPECT_EQ(read(body + "12345678", {.verify_checksum = false}), "k v");
  EXPECT_EQ(read(body + std::string(8, '\0')), "k v");
}

TEST(RdbReader, LeavesWhatFollowsTheEnd) {
  const std::string file = file_of("") + "commands";
  MemorySource source(file);
  Reader reader(source, {});
  EXPECT_EQ(reader.next().kind, Record::Kind::end);
  EXPECT_EQ(reader.version(), 14);
  EXPECT_EQ(reader.offset(), 18U);
  EXPECT_EQ(reader.unread(), "commands");
}

}  // namespace
}  // namespace aerie::store::rdb
