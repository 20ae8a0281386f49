#include "admin/top/sampler.h"

#include <algorithm>

#include "admin/top/replies.h"

namespace aerie::admin::top {

Sample Sampler::take(Questioner& server) {
  Sample sample{.round_trip = server.time_round_trip()};
  read_info(server, sample);
  if (server.now() >= readings_.clients_due) read_clients(server);
  const bool may_be_in_cluster = !readings_.info || readings_.info->number("cluster_enabled") != 0;
  if (may_be_in_cluster && server.now() >= readings_.cluster_due) read_cluster(server);
  sample.clients = readings_.clients;
  sample.cluster = readings_.cluster;
  sample.hot_keys = hot_keys_.poll(server, readings_.request_rate);
  return sample;
}

void Sampler::read_info(Questioner& server, Sample& sample) {
  const Reply reply = server.ask("INFO", {"server", "clients", "memory", "persistence", "stats",
                                          "replication", "cpu", "commandstats", "cluster", "keyspace"});
  const TimePoint now = server.now();
  if (reply.is_error) {
    sample.info_note = sample.commands.note = sample.links.note = reply.text;
    return;
  }
  InfoReply info(reply.text);
  sample.status = read_status(info);
  sample.links = read_links(info);
  if (readings_.info) {
    const Seconds elapsed = now - readings_.info_time;
    sample.rates = rates_between(*readings_.info, info, elapsed);
    sample.commands.rows = commands_between(*readings_.info, info, elapsed);
    readings_.request_rate = sample.rates->requests;
  } else {
    sample.commands.note = measuring;
    readings_.request_rate = figure_of(info.text("instantaneous_ops_per_sec"));
  }
  readings_.info = std::move(info);
  readings_.info_time = now;
}

void Sampler::read_clients(Questioner& server) {
  const Reply reply = server.ask("CLIENT LIST");
  if (reply.is_error) {
    readings_.clients = {.note = reply.text};
    return;
  }
  readings_.clients = readings_.client_meter.read(reply.text, server.now());
  const auto count = static_cast<std::int64_t>(readings_.client_meter.client_count());
  readings_.clients_due = server.now() + count * pause_per_client;
}

void Sampler::read_cluster(Questioner& server) {
  readings_.cluster_due = server.now() + cluster_period;
  const Reply shards = server.ask("CLUSTER SHARDS");
  if (shards.is_error && shards.text.ends_with("cluster support disabled")) {
    readings_.cluster_due = TimePoint::max();
    return;
  }
  // Without its ID, the URL's node could not be told from the one that is listed under another address.
  const Reply id = shards.is_error ? shards : server.ask("CLUSTER MYID");
  if (id.is_error) {
    readings_.cluster = {.members = {.note = id.text}};
    return;
  }
  readings_.cluster = {.my_id = id.text,
                       .is_down = InfoReply(server.ask("CLUSTER INFO").text).text("cluster_state") == "fail",
                       .members = {.rows = read_members(shards, url_)}};
}

const KeySurvey& KeySurveyor::take(Questioner& server) {
  const Client::Request count{"COUNT", std::to_string(max_rows)};
  survey_.big_keys = read_big_keys(server.ask("MEMORY TOPKEYS", count));
  if (const TimePoint start = server.now(); start >= prefixes_due_) {
    survey_.prefixes = read_prefixes(server.ask("MEMORY PREFIXES", count));
    const TimePoint end = server.now();
    survey_.prefixes_time = end;
    prefixes_due_ = end + std::clamp<TimePoint::duration>((end - start) * prefixes_pause_factor,
                                                          min_prefixes_pause, max_prefixes_pause);
  }
  big_keys_due_ = server.now() + big_keys_period;
  return survey_;
}

const KeySurvey& KeySurveyor::fail(const std::string& cause, TimePoint now) {
  big_keys_due_ = prefixes_due_ = now + big_keys_period;
  return survey_ = {{.note = cause}, {.note = cause}};
}

}  // namespace aerie::admin::top
