#pragma once

#include <string_view>

#include "server/cluster/cluster.h"
#include "server/commands/common/handler.h"

// What the files of CLUSTER's subcommands share. Each adds its rows to that command.
namespace aerie::cluster {

inline constexpr CommandFlag reporting = CommandFlag::loading | CommandFlag::stale;
inline constexpr CommandFlag changing =
    CommandFlag::admin | CommandFlag::stale | CommandFlag::no_async_loading;
inline constexpr std::string_view varies = "nondeterministic_output";
inline constexpr std::string_view disabled_error = "ERR This instance has cluster support disabled";

// A handler that refuses outside cluster mode, where `cluster` is null. The server follows what it changes.
Handler in_cluster(Cluster* cluster, void (*handler)(Call&, Cluster&));

// These fail with Redis's errors.
Slot to_slot(std::string_view word);
// Pairs of a first and a last slot, of which there is one at least.
SlotSet to_slot_ranges(Arguments words);
Node& to_node(const Cluster& cluster, std::string_view id, std::string_view error = "ERR Unknown node ");

void add_membership_commands(CommandTable& table, Cluster* cluster);
void add_slot_commands(CommandTable& table, Cluster* cluster);
void add_report_commands(CommandTable& table, Cluster* cluster);
void add_slot_key_commands(CommandTable& table, Cluster* cluster);
void add_slot_stats_command(CommandTable& table, Cluster* cluster);
void add_migration_commands(CommandTable& table, Cluster* cluster);

}  // namespace aerie::cluster
