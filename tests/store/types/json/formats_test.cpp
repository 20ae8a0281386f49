#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "store/rdb/codec.h"
#include "store/rdb/payload.h"
#include "store/rdb/value_reader.h"
#include "store/types/json/cbor.h"
#include "tests/store/types/json/documents.h"
#include "tests/support/random.h"

namespace aerie::store::json {
namespace {

using namespace std::string_view_literals;

std::string reprinted(std::string_view text) { return text_of(parse(text).ref()); }

rdb::Buffer payload_of(int version, std::string_view field, rdb::Compression compression) {
  rdb::Buffer payload;
  rdb::Output out(payload, compression);
  out.raw(rdb::Code::module);
  rdb::FieldWriter fields(out);
  fields.begin(rdb::ModuleId(rdb::ModuleId("ReJSON-RL", 0).bits() + static_cast<std::uint64_t>(version)));
  fields.text(field);
  fields.end();
  out.raw(std::uint16_t{10});
  out.raw(std::uint64_t{0});
  return payload;
}

std::string restored(int version, std::string_view field) {
  return text_of(rdb::restore_value(payload_of(version, field, rdb::Compression::off).view(), {}));
}

TEST(JsonText, NumbersArePrintedAsRedisJsonDoes) {
  EXPECT_EQ(reprinted("[3e3,2.50,2e-5,2e-6,4e15,4e16,-7.5e100]"),
            "[3000.0,2.5,0.00002,2e-6,4000000000000000.0,4e16,-7.5e100]");
  EXPECT_EQ(reprinted(R"([-0,"-0 \" -0",1e-0,10000000000000000000,30000000000000000000])"),
            R"([-0.0,"-0 \" -0",1.0,10000000000000000000,3e19])");
}

TEST(JsonText, EveryDoubleIsKeptExactly) {
  test::Random random(1);
  for (int count = 0; count < 5000; ++count) {
    const double decimal = static_cast<double>(static_cast<std::int64_t>(random.next()) >> random.below(64)) /
                           std::pow(10, static_cast<double>(random.below(15)));
    const double value = count % 2 == 0 ? decimal : std::bit_cast<double>(random.next());
    if (!std::isfinite(value)) continue;
    const PackedNumber packed(value, random.below(10));
    ASSERT_EQ(packed.ref().number(), Number(value));
    ASSERT_EQ(parse(text_of(packed.ref())).ref().number(), Number(value));
  }
}

TEST(JsonText, ARepeatedNameKeepsItsFirstPlaceAndLastValue) {
  EXPECT_EQ(reprinted(R"({"x":1,"y":2,"x":[3]})"), R"({"x":[3],"y":2})");
}

TEST(JsonText, WhatIsNotJsonIsRefused) {
  for (const std::string_view text :
       {""sv, "[1,"sv, "1 1"sv, "1e999"sv, "\"\xc0\""sv, "{1:1}"sv, "-00"sv, "7\0"sv})
    EXPECT_THROW(parse(text), Refusal) << text;
  EXPECT_EQ(parse(std::string(127, '[') + std::string(127, ']')).depth, 127U);
  EXPECT_THROW(parse(std::string(128, '[') + std::string(128, ']')), Refusal);
  EXPECT_THROW(parse(std::string(100'000, '[') + std::string(100'000, ']')), Refusal);
}

TEST(JsonPayload, IsWrittenAsCbor) {
  const BuiltValue value = parse(R"({"k":[1,-300,0.5,null,true,"ab"]})");
  EXPECT_EQ(CborWriter(value.ref()).write_some(),
            "\xa1\x61k\x86\x01\x39\x01\x2b\xfa\x3f\0\0\0\xf6\xf5\x62\x61\x62"sv);
}

TEST(JsonPayload, TypedArraysAndHalfFloatsAreRead) {
  EXPECT_EQ(restored(4, "\xd8\x48\x42\x05\xff"sv), "[5,-1]");
  EXPECT_EQ(restored(4, "\xd8\x45\x42\xff\xff"sv), "[65535]");
  EXPECT_EQ(restored(4, "\xd8\x54\x44\xb1\x5c\x00\xbc"sv), "[300.25,-1.0]");
  EXPECT_EQ(restored(4, "\xda\x00\x01\x00\x00\x42\x20\x40"sv), "[2.5]");
  EXPECT_EQ(restored(4, "\x82\xf9\x42\x00\xd8\x56\x40"sv), "[3.0,[]]");
}

TEST(JsonPayload, TextIsReadToo) {
  const std::string text =
      array_text(10'000, [](int index) { return "{\"n\":" + std::to_string(index) + "}"; });
  EXPECT_TRUE(restored(3, text) == text);
  EXPECT_EQ(restored(3, "17"), "17");
}

TEST(JsonPayload, DamageIsRefused) {
  for (const std::string_view field :
       {""sv, "\x01\x01"sv, "\x82\x01"sv, "\xa1\x01\x01"sv, "\x61\xff"sv, "\xf9\x7c\x00"sv, "\x9f\xff"sv,
        "\xf7"sv, "\xd8\x45\x41\x00"sv, "\xc1\x40"sv, "\xbb\xff\xff\xff\xff\xff\xff\xff\xff"sv})
    EXPECT_THROW(restored(4, field), rdb::FormatError);
  EXPECT_THROW(restored(4, std::string(128, '\x81') + '\x01'), rdb::FormatError);
  EXPECT_THROW(restored(3, "[1"), rdb::FormatError);
  EXPECT_THROW(restored(5, "\x01"), rdb::FormatError);
}

TEST(JsonPayload, PiecesMayBeCutAnywhere) {
  const std::string_view text =
      R"( {"a\"\\":[1,-0,2.5e3,true,false,null,"\u00e9 é",[],{}] , "":{"x":1,"x":30000000000000000000},)"
      R"("long":"more than the longest head of CBOR"} )";
  const std::string cbor = cbor_of(parse(text).ref());
  for (std::size_t size = 1; size < 40; ++size) {
    EXPECT_EQ(text_of(read_in_pieces<TextReader>(text, size).ref()), reprinted(text)) << size;
    EXPECT_EQ(text_of(read_in_pieces<CborReader>(cbor, size).ref()), reprinted(text)) << size;
  }
}

TEST(JsonPayload, DamageIsRefusedInPiecesToo) {
  for (const std::string_view text :
       {"",         "[1,]",     "[,1]",      "[1 2]",      "[1}",         "[1]]",   "1,2", "[1",
        "{1:1}",    R"({"a"})", R"({"a":})", R"({"a" 1})", R"({"a":1,})", "{[]:1}", "\"a", "\"\n\"",
        "\"\xc0\"", R"("\x")",  "tru",       "01",         "1e999",       "[][]"})
    EXPECT_THROW(read_in_pieces<TextReader>(text, 1), Refusal) << text;
  EXPECT_THROW(read_in_pieces<TextReader>(std::string(128, '[') + std::string(128, ']'), 1), Refusal);
  EXPECT_THROW(read_in_pieces<CborReader>(std::string(40, '\x01'), 1), Refusal);
  EXPECT_THROW(read_in_pieces<CborReader>("\x78\x40" + std::string(40, 'a'), 1), Refusal);
}

TEST(JsonPayload, NoSliceTakesMuchOfABigOne) {
  // A much longer field would not be compressed.
  const std::string text =
      array_text(6000, [](int index) { return "{\"number\":" + std::to_string(index) + "}"; });
  for (const int version : {3, 4}) {
    for (const rdb::Compression compression : {rdb::Compression::off, rdb::Compression::on}) {
      const rdb::Buffer payload =
          payload_of(version, version == 3 ? text : cbor_of(parse(text).ref()), compression);
      EXPECT_EQ(payload.size() < 50'000, compression == rdb::Compression::on);
      rdb::Input in(payload.view());
      const EncodingLimits limits;
      rdb::AnyValueReader reader(in, limits);
      reader.start(in.raw<rdb::Code>(), 10);
      for (bool is_done = false; !is_done;) {
        const std::uint64_t before = in.offset();
        is_done = reader.read_some();
        ASSERT_LT(in.offset() - before, 5000U);
      }
      EXPECT_TRUE(text_of(reader.value()) == text);
    }
  }
}

}  // namespace
}  // namespace aerie::store::json
