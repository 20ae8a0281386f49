#include "server/cluster/nodes_file.h"

#include <stdexcept>

#include "server/cluster/bus.h"
#include "server/cluster/gossip/nodes_text.h"
#include "server/process/log.h"

namespace aerie::cluster {
namespace {

std::string path_of(const Settings& settings) {
  const std::string& name = settings.cluster_config_file;
  return name.starts_with('/') ? name : settings.dir + '/' + name;
}

}  // namespace

NodesFile::NodesFile(const Settings& settings, FileSystem& files)
    : settings_(settings), files_(files), path_(path_of(settings)), lock_(files.lock(path_ + ".lock")) {
  if (!lock_)
    throw std::runtime_error(path_ +
                             " is in use by another node: give each its own dir or cluster-config-file");
}

Topology NodesFile::load(Random& random) const {
  constexpr ByteCount largest = 64 * mebibyte;
  std::string text;
  if (files_.exists(path_)) {
    const std::shared_ptr<File> file = files_.open(path_, FileSystem::Mode::read);
    if (file->size() > largest)
      throw std::runtime_error(path_ + " is too big to be a cluster's configuration");
    text.resize(file->size());
    text.resize(file->read(0, text));
  }
  if (text.empty()) {
    const NodeId id = NodeId::parse(random_hex(NodeId::length)).value();
    log::notice("No cluster configuration found, I'm {}", id.view());
    return {id, NodeId::draw(random)};
  }
  try {
    Topology topology = parse_nodes_file(text, first_port_of(settings_));
    log::notice("Node configuration loaded, I'm {}", topology.myself().id.view());
    return topology;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path_ + " is damaged: " + error.what());
  }
}

void NodesFile::save(const Topology& topology) {
  const std::string temporary = path_ + ".tmp";
  const std::shared_ptr<File> file = files_.open(temporary, FileSystem::Mode::create);
  file->write(0, file_text_of(topology, first_port_of(settings_)));
  file->sync();
  files_.rename(temporary, path_);
  files_.sync_folder(folder_of(path_));
  saved_version_ = topology.version();
}

}  // namespace aerie::cluster
