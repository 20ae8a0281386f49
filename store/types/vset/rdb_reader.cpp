#include "store/types/vset/rdb_reader.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "store/table/table.h"
#include "store/types/vset/rdb_layout.h"
#include "store/types/vset/vector_set.h"

namespace aerie::store::vset {
namespace {

using rdb::require;

constexpr const char* bad_node = "a node of a vector set is damaged";
constexpr const char* bad_link = "a link of a vector set is damaged";

// A link may name a node that has yet to come, by an ID of 64 bits. So each ID gets a ticket when it is first
// met, and links hold tickets until all nodes have their numbers.
class Tickets {
 public:
  std::uint32_t ticket_for(std::uint64_t id) {
    const Ticket wanted{.id = id, .ticket = static_cast<std::uint32_t>(tickets_.size())};
    const std::uint64_t hash = by_id_.hash(wanted.key());
    if (const Ticket* known = by_id_.find(wanted.key(), hash)) return known->ticket;
    by_id_.insert(&tickets_.emplace_back(wanted), hash);
    return wanted.ticket;
  }
  std::size_t size() const { return tickets_.size(); }
  std::optional<NodeId>& node_of(std::uint32_t ticket) { return tickets_[ticket].node; }

  // False once it is as good as new.
  bool clear_some() {
    if (by_id_.dispose_some([](Ticket*) {})) return true;
    tickets_.resize(tickets_.size() - std::min(tickets_.size(), std::size_t{16384}));
    if (!tickets_.empty()) return true;
    by_id_ = Table<Ticket>(by_id_.seed());
    return false;
  }

 private:
  struct Ticket {
    std::string_view key() const { return {reinterpret_cast<const char*>(&id), sizeof id}; }

    std::uint64_t id = 0;
    std::uint32_t ticket = 0;
    std::optional<NodeId> node;
  };

  std::deque<Ticket> tickets_;
  Table<Ticket> by_id_;
};

class VectorSetReader final : public rdb::ValueReader {
 public:
  explicit VectorSetReader(rdb::Input& in) : fields_(in) {}

  void start(rdb::Code /*code*/, int version) override {
    require(version == layout::module_id.version(), "a vector set has an unknown version");
    stage_ = Stage::head;
  }

  bool read_some(Value& value) override {
    auto& set = value.object<VectorSetObject>();
    for (work_ = 0; work_ < rdb::work_per_slice;) {
      switch (stage_) {
        case Stage::head: read_head(set); break;
        case Stage::nodes: read_next_node(set); break;
        case Stage::links: resolve_next_node(set); break;
        case Stage::tidying: return !tickets_.clear_some();
      }
    }
    return false;
  }

 private:
  enum class Stage : std::uint8_t { head, nodes, links, tidying };

  // In the unit of `work_per_slice`, which is a byte.
  static constexpr std::size_t work_per_node = 256;
  static constexpr std::size_t work_per_link = 16;

  void read_head(VectorSetObject& set) {
    const std::uint64_t dimensions = fields_.unsigned_integer();
    size_ = fields_.unsigned_integer();
    const std::uint64_t settings = fields_.unsigned_integer();
    const std::uint64_t flags = fields_.unsigned_integer();
    const std::uint64_t quantization = settings & 0xff;
    // The first versions had no choice of M, and wrote 0.
    const std::uint64_t m =
        settings >> layout::m_shift == 0 ? VectorSetObject::default_m : settings >> layout::m_shift;
    require(dimensions > 0 && dimensions <= Space::max_dimensions,
            "a vector set has no dimensions, or too many");
    require(size_ <= Graph::max_size && quantization <= static_cast<std::uint64_t>(Quantization::binary) &&
                m >= VectorSetObject::min_m && m <= VectorSetObject::max_m &&
                flags <= (layout::has_projection | layout::has_attributes),
            "a vector set's settings are damaged");

    set.configure(Space(static_cast<Quantization>(quantization), dimensions), m,
                  flags & layout::has_projection ? read_projection(dimensions) : Projection());
    has_attributes_ = flags & layout::has_attributes;
    greatest_id_ = 0;
    work_ += set.projection().bytes().size();
    stage_ = Stage::nodes;
  }

  Projection read_projection(std::uint64_t outputs) {
    const std::uint64_t inputs = fields_.unsigned_integer();
    require(inputs > 0 && inputs <= Space::max_dimensions && inputs * outputs <= Projection::max_weights,
            "a vector set's projection is empty, or too big");
    const std::string_view matrix = fields_.text();
    require(matrix.size() == inputs * outputs * sizeof(float), "a vector set's projection is damaged");
    return {inputs, matrix};
  }

  void read_next_node(VectorSetObject& set) {
    if (set.size() == size_) return finish_nodes(set);
    const std::string name(fields_.text());
    const std::string attributes(has_attributes_ ? fields_.text() : "");
    require(std::max(name.size(), attributes.size()) <= Element::max_text_size, bad_node);
    vector_ = fields_.text();
    require(vector_.size() == set.space().stored_size(), "a vector has the wrong number of dimensions");

    integers_left_ = fields_.unsigned_integer();
    const std::uint64_t id = next_integer();
    std::optional<NodeId>& node = tickets_.node_of(ticket_for(id));
    require(!node, "two nodes of a vector set have the same ID");
    node = static_cast<NodeId>(set.size());
    greatest_id_ = std::max(greatest_id_, id);
    Owned<Links> links = read_links();
    const auto scale = std::bit_cast<Scale>(next_integer());
    require(integers_left_ == 0, bad_node);

    Owned<Element> element = Element::make(vector_, set.space().padded_size(), scale, name, attributes);
    work_ += work_per_node + element->size() + work_per_link * links->count();
    require(set.load_node(std::move(element), std::move(links)), "a vector set has an element twice");
  }

  Owned<Links> read_links() {
    const std::uint64_t head = next_integer();
    const std::uint64_t level = head & 0xff;
    const std::uint64_t version = head >> layout::node_version_shift;
    require(level <= Links::max_level && version <= 1, bad_node);
    ends_.clear();
    neighbours_.clear();
    for (std::uint64_t layer = 0; layer <= level; ++layer) {
      const std::uint64_t count = next_integer();
      const std::uint64_t room = next_integer();
      require(count <= room && room <= layout::max_links, bad_node);
      for (std::uint64_t index = 0; index < count; ++index) neighbours_.push_back(ticket_for(next_integer()));
      ends_.push_back(static_cast<std::uint32_t>(neighbours_.size()));
      if (version == 1) next_integer();
    }
    return Links::make(ends_, neighbours_);
  }

  std::uint64_t next_integer() {
    require(integers_left_-- > 0, bad_node);
    return fields_.unsigned_integer();
  }

  std::uint32_t ticket_for(std::uint64_t id) {
    const std::uint32_t ticket = tickets_.ticket_for(id);
    // So in the end every ticket has a node.
    require(tickets_.size() <= size_, bad_link);
    return ticket;
  }

  void finish_nodes(VectorSetObject& set) {
    fields_.end();
    constexpr std::uint64_t far_from_overflow = std::uint64_t{1} << 62;
    set.load_insertions(std::clamp(greatest_id_, size_, far_from_overflow));
    next_node_ = 0;
    unanswered_links_ = 0;
    stage_ = Stage::links;
  }

  void resolve_next_node(VectorSetObject& set) {
    if (next_node_ == size_) {
      require(unanswered_links_ == 0, bad_link);
      stage_ = Stage::tidying;
      return;
    }
    const NodeId node = next_node_++;
    const Links& links = set.graph().links(node);
    ends_.clear();
    neighbours_.clear();
    for (std::size_t layer = 0; layer <= links.level(); ++layer) {
      const std::size_t first = neighbours_.size();
      for (const std::uint32_t ticket : links.in(layer)) {
        neighbours_.push_back(*tickets_.node_of(ticket));
        set.graph().prefetch_links(neighbours_.back());
      }
      check_layer(set.graph(), node, layer, std::span(neighbours_).subspan(first));
      ends_.push_back(static_cast<std::uint32_t>(neighbours_.size()));
    }
    work_ += work_per_node + work_per_link * neighbours_.size();
    set.load_links(node, Links::make(ends_, neighbours_));
  }

  // It also sorts them. A link to an earlier node must answer one of that node's, and in the end none may be
  // left unanswered.
  void check_layer(const Graph& graph, NodeId node, std::size_t layer, std::span<NodeId> neighbours) {
    std::sort(neighbours.begin(), neighbours.end());
    require(std::adjacent_find(neighbours.begin(), neighbours.end()) == neighbours.end(), bad_link);
    for (const NodeId neighbour : neighbours) {
      if (neighbour > node) {
        ++unanswered_links_;
        continue;
      }
      const Links& theirs = graph.links(neighbour);
      require(neighbour != node && layer <= theirs.level() && theirs.has(layer, node), bad_link);
      --unanswered_links_;
    }
  }

  rdb::FieldReader fields_;
  Stage stage_ = Stage::head;
  std::size_t work_ = 0;

  // Of the set that is being read.
  std::uint64_t size_ = 0;
  bool has_attributes_ = false;
  std::uint64_t greatest_id_ = 0;
  Tickets tickets_;
  NodeId next_node_ = 0;
  std::uint64_t unanswered_links_ = 0;

  // Of one node.
  std::string vector_;
  std::uint64_t integers_left_ = 0;
  std::vector<std::uint32_t> ends_;
  std::vector<NodeId> neighbours_;
};

}  // namespace

std::unique_ptr<rdb::ValueReader> make_vector_set_reader(rdb::Input& in) {
  return std::make_unique<VectorSetReader>(in);
}

}  // namespace aerie::store::vset
