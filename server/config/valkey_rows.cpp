// The settings that Valkey has and Redis lacks, so that Valkey's files load.
#include <vector>

#include "server/config/setting_row.h"

namespace aerie {
namespace {

using namespace syntax;
using enum SettingRow::Status;
using enum SettingRow::Trait;
using S = Settings;

std::vector<SettingRow> rows_in_effect() {
  return {
      {"availability-zone", in_effect, member(&S::availability_zone, CText{})},
      {"unixsocketgroup", in_effect, member(&S::unixsocketgroup, CText{}), immutable},
      {"log-format", in_effect, member(&S::log_format, Choice{{"legacy", "logfmt", "json"}})},
      {"log-timestamp-format", in_effect,
       member(&S::log_timestamp_format, Choice{{"legacy", "iso8601", "milliseconds"}})},
      {"commandlog-request-larger-than", in_effect,
       member(&S::commandlog_request_larger_than, Integer{-1, long_max})},
      {"commandlog-reply-larger-than", in_effect,
       member(&S::commandlog_reply_larger_than, Integer{-1, long_max})},
      {"commandlog-large-request-max-len", in_effect,
       member(&S::commandlog_large_request_max_len, Integer{0, long_max})},
      {"commandlog-large-reply-max-len", in_effect,
       member(&S::commandlog_large_reply_max_len, Integer{0, long_max})},
  };
}

std::vector<SettingRow> missing_feature_rows() {
  return {
      {"import-mode", not_built, unused("no", YesNo{}), critical},
      {"rdma-port", not_built, unused("0", Integer{0, 65535}), critical},
      {"tls-auto-reload-interval", not_built, unused("0", Integer{}), critical},
      {"cluster-databases", not_built, unused("1", Integer{1}), immutable | critical},
      {"cluster-announce-client-ipv4", not_built, unused("", Text{}), critical},
      {"cluster-announce-client-ipv6", not_built, unused("", Text{}), critical},
      {"cluster-announce-client-port", not_built, unused("0", Integer{0, 65535}), critical},
      {"cluster-announce-client-tls-port", not_built, unused("0", Integer{0, 65535}), critical},
      {"cluster-blacklist-ttl", not_built, unused("60", Integer{0, long_max})},
      {"cluster-config-save-behavior", not_built, unused("sync", Choice{{"sync", "best-effort"}})},
      {"cluster-manual-failover-timeout", not_built, unused("5000", Integer{1})},
      {"hash-seed", not_built, unused("", Text{}), immutable},
      {"mptcp", not_built, unused("no", YesNo{}), immutable},
      {"repl-mptcp", not_built, unused("no", YesNo{}), immutable},
      {"rdb-version-check", not_built, unused("strict", Choice{{"strict", "relaxed"}})},
  };
}

std::vector<SettingRow> tuning_rows() {
  return {
      {"active-defrag-cycle-us", irrelevant, unused("500", Integer{0, 100000})},
      {"cluster-slot-migration-log-max-len", irrelevant, unused("1000", Integer{0, long_max})},
      {"debug-context", irrelevant, unused("", Text{})},
      {"dual-channel-replication-enabled", irrelevant, unused("no", YesNo{})},
      {"enable-debug-assert", irrelevant, unused("no", YesNo{}), immutable},
      {"events-per-io-thread", irrelevant, unused("2", Integer{})},
      {"extended-redis-compatibility", irrelevant, unused("no", YesNo{})},
      {"rdma-bind", irrelevant, unused("", AnyWords{})},
      {"rdma-completion-vector", irrelevant, unused("-1", Integer{-1, 1024})},
      {"rdma-rx-size", irrelevant, unused("1048576", Bytes{})},
      {"slot-migration-max-failover-repl-bytes", irrelevant, unused("0", Text{})},
  };
}

}  // namespace

std::vector<SettingRow> valkey_rows() {
  std::vector<SettingRow> rows;
  for (const auto& group : {rows_in_effect(), missing_feature_rows(), tuning_rows()})
    rows.insert(rows.end(), group.begin(), group.end());
  for (SettingRow& row : rows) row.traits |= valkey;
  return rows;
}

}  // namespace aerie
