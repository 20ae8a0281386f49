// The settings of Redis that nothing in Aerie reads. They exist so that people's files and tools work.
#include "server/config/setting_row.h"

namespace aerie {
namespace {

using namespace syntax;
using enum SettingRow::Status;
using enum SettingRow::Trait;

std::vector<SettingRow> missing_feature_rows() {
  return {
      {"lua-enable-deprecated-api", not_built, unused("no", YesNo{}), immutable | hidden},
      {"oom-score-adj", not_built, unused("no", Choice{{"no", "yes", "relative", "absolute"}})},
      {"oom-score-adj-values", not_built, unused("0 200 800", OomScores{})},
      {"server-cpulist", not_built, unused("", Text{}), immutable, "server_cpulist"},
      {"bio-cpulist", not_built, unused("", Text{}), immutable, "bio_cpulist"},
      {"socket-mark-id", not_built, unused("0", Integer{0, 4294967295}), immutable | critical},
      {"enable-module-command", not_built, unused("no", Choice{{"no", "yes", "local"}}), immutable},
      {"aof-use-rdb-preamble", not_built, unused("yes", YesNo{})},
      {"key-memory-histograms", not_built, unused("no", YesNo{})},
  };
}

std::vector<SettingRow> tuning_rows() {
  return {
      {"disable-thp", irrelevant, unused("yes", YesNo{}), immutable},
      {"rdb-del-sync-files", irrelevant, unused("no", YesNo{})},
      {"repl-diskless-sync-delay", irrelevant, unused("5", Integer{})},
      {"repl-diskless-sync-max-replicas", irrelevant, unused("0", Integer{})},
      {"active-expire-effort", irrelevant, unused("1", Integer{1, 10})},
      {"activerehashing", irrelevant, unused("yes", YesNo{})},
      {"dynamic-hz", irrelevant, unused("yes", YesNo{})},
      {"activedefrag", irrelevant, unused("no", YesNo{})},
      {"active-defrag-cycle-min", irrelevant, unused("1", Integer{1, 99})},
      {"active-defrag-cycle-max", irrelevant, unused("25", Integer{1, 99})},
      {"active-defrag-ignore-bytes", irrelevant, unused("104857600", Bytes{1})},
      {"active-defrag-max-scan-fields", irrelevant, unused("1000", Integer{1, long_max})},
      {"active-defrag-threshold-lower", irrelevant, unused("10", Integer{0, 1000})},
      {"active-defrag-threshold-upper", irrelevant, unused("100", Integer{0, 1000})},
      {"jemalloc-bg-thread", irrelevant, unused("yes", YesNo{})},
      {"lazyfree-lazy-eviction", irrelevant, unused("no", YesNo{})},
      {"lazyfree-lazy-expire", irrelevant, unused("no", YesNo{})},
      {"lazyfree-lazy-server-del", irrelevant, unused("no", YesNo{})},
      {"lazyfree-lazy-user-del", irrelevant, unused("no", YesNo{})},
      {"lazyfree-lazy-user-flush", irrelevant, unused("no", YesNo{})},
      {"replica-lazy-flush", irrelevant, unused("no", YesNo{}), ordinary, "slave-lazy-flush"},
      {"replica-full-sync-buffer-limit", irrelevant, unused("0", Bytes{})},
      {"io-threads", irrelevant, unused("1", Integer{1, 128}), immutable},
      {"lookahead", irrelevant, unused("16", Integer{1})},
      {"aof-rewrite-cpulist", irrelevant, unused("", Text{}), immutable, "aof_rewrite_cpulist"},
      {"bgsave-cpulist", irrelevant, unused("", Text{}), immutable, "bgsave_cpulist"},
      {"sanitize-dump-payload", irrelevant, unused("no", Choice{{"no", "yes", "clients"}})},
      {"always-show-logo", irrelevant, unused("no", YesNo{}), immutable},
      {"set-proc-title", irrelevant, unused("yes", YesNo{}), immutable},
      {"proc-title-template", irrelevant, unused("{title} {listen-addr} {server-mode}", Text{})},
      {"crash-memcheck-enabled", irrelevant, unused("yes", YesNo{})},
      {"ignore-warnings", irrelevant, unused("", Text{})},
      {"array-slice-size", irrelevant, unused("4096", Integer{256, 65536})},
      {"array-sparse-kmax", irrelevant, unused("10", Integer{0, 256})},
      {"array-sparse-kmin", irrelevant, unused("5", Integer{0, 256})},
      {"vset-force-single-threaded-execution", irrelevant, unused("no", YesNo{})},
  };
}

std::vector<SettingRow> hidden_and_retired_rows() {
  return {
      {"aof-disable-auto-gc", irrelevant, unused("no", YesNo{}), hidden},
      {"lazyexpire-nested-arbitrary-keys", irrelevant, unused("yes", YesNo{}), hidden},
      {"loading-process-events-interval-bytes", irrelevant, unused("524288", Integer{1024}), hidden},
      {"prefetch-batch-max-size", irrelevant, unused("16", Integer{0, 128}), hidden},
      {"repl-rdb-channel", irrelevant, unused("yes", YesNo{}), hidden},
      {"use-exit-on-panic", irrelevant, unused("no", YesNo{}), hidden},
      {"watchdog-period", irrelevant, unused("0", Integer{}), hidden},
      {"io-threads-do-reads", irrelevant, unused("", Text{}), hidden | file_only},
      {"list-max-ziplist-entries", irrelevant, unused("", Text{}), hidden | file_only},
      {"list-max-ziplist-value", irrelevant, unused("", Text{}), hidden | file_only},
      {"lua-replicate-commands", irrelevant, unused("", Text{}), hidden | file_only},
  };
}

}  // namespace

std::vector<SettingRow> rows_without_members() {
  std::vector<SettingRow> rows;
  for (const auto& group : {missing_feature_rows(), tuning_rows(), hidden_and_retired_rows()}) {
    rows.insert(rows.end(), group.begin(), group.end());
  }
  return rows;
}

}  // namespace aerie
