#include "store/types/array/tree.h"

#include <array>
#include <memory>

#include "base/invariant.h"
#include "store/memory/reclaimer.h"
#include "store/memory/tidying.h"

namespace aerie::store::arrays {
namespace {

struct FreeShell {
  void operator()(Node* node) const noexcept { free_shell(node); }
};
// A new leaf whose cells are still another's.
using Shell = std::unique_ptr<Leaf, FreeShell>;

class DroppedNode final : public Disposable {
 public:
  explicit DroppedNode(Node* node) : node_(node) {}
  DroppedNode(const DroppedNode&) = delete;
  ~DroppedNode() override {
    if (node_) release(node_);
  }

  std::size_t memory() const override { return node_->memory; }
  bool dispose_some() override {
    if (node_ && release_part(node_)) node_ = nullptr;
    return node_ != nullptr;
  }

 private:
  Node* node_;
};

std::size_t block_memory_of(std::span<const Element> elements) {
  std::size_t bytes = 0;
  for (const Element& element : elements) bytes += element.cell.memory();
  return bytes;
}

}  // namespace

// The way from the root to a leaf, on which nothing is shared.
struct Tree::Path {
  // Each level takes 32 times as many splits as the one below, so this is never reached.
  static constexpr std::size_t max_depth = 16;

  struct Step {
    Branch* branch;
    std::size_t slot;
  };

  Leaf& leaf() const { return as_leaf(**leaf_place); }
  // To the first `levels` branches. The sums wrap, so these may stand for less than nothing.
  void add_totals(std::size_t levels, std::uint64_t count, std::size_t memory) const {
    for (const Step& step : std::span(steps).first(levels)) {
      step.branch->count += count;
      step.branch->memory += memory;
    }
  }
  bool is_rightmost() const {
    return std::all_of(steps.data(), steps.data() + depth,
                       [](const Step& step) { return step.slot + 1 == step.branch->size; });
  }

  std::array<Step, max_depth> steps;
  std::size_t depth;
  Node** leaf_place;
};

bool Tree::set(Index index, std::string_view text) {
  const Cell cell = Cell::of(text);
  try {
    const Cell old = put({index, cell});
    drop(old, Cause::change);
    return !old;
  } catch (...) {
    cell.release();
    throw;
  }
}

void Tree::descend(Index index, Path& path) noexcept {
  Node** place = &root_;
  std::size_t depth = 0;
  for (unshare(*place); !(*place)->is_leaf(); unshare(*place)) {
    Branch& branch = as_branch(**place);
    const std::size_t slot = branch.slot_for(index);
    path.steps[depth++] = {&branch, slot};
    place = &branch.child(slot);
  }
  path.depth = depth;
  path.leaf_place = place;
}

Cell Tree::put(Element element) {
  if (!root_) {
    root_ = Leaf::pack({&element, 1}, element.cell.memory());
    return Cell::none();
  }
  Path path;
  descend(element.index, path);
  Leaf& leaf = path.leaf();
  if (const std::optional<Cell> old = leaf.try_put(element.index, element.cell)) [[likely]] {
    const std::uint64_t added = *old ? 0 : 1;
    const std::size_t growth = element.cell.memory() - old->memory();
    leaf.count += added;
    leaf.memory += growth;
    path.add_totals(path.depth, added, growth);
    return *old;
  }
  if (leaf.count < Leaf::full_count || leaf.find(element.index)) return put_in_new_leaf(path, element);
  while (path.depth == 0 || path.steps[path.depth - 1].branch->is_full()) {
    make_room_for_leaf(path);
    descend(element.index, path);
  }
  put_by_splitting(path, element);
  return Cell::none();
}

Cell Tree::put_in_new_leaf(Path& path, Element element) {
  Leaf& leaf = path.leaf();
  const bool is_last = element.index > leaf.last_index();
  // Only one leaf is at the array's end, so it can afford plenty.
  std::size_t spare = is_last || !leaf.is_dense() ? leaf.count / 16 : 0;
  if (is_last && path.is_rightmost()) spare = path.depth > 0 ? 2 * leaf.count : leaf.count / 2;

  Elements elements(leaf);
  const Cell old = elements.put(element);
  Leaf* const fresh =
      Leaf::pack(elements.all(), leaf.block_memory() + element.cell.memory() - old.memory(), spare);
  path.add_totals(path.depth, fresh->count - leaf.count, fresh->memory - leaf.memory);
  free_shell(std::exchange(*path.leaf_place, fresh));
  return old;
}

// The element is a new one, and the leaf's parent has room.
void Tree::put_by_splitting(Path& path, Element element) {
  Leaf& leaf = path.leaf();
  const auto [parent, slot] = path.steps[path.depth - 1];
  // An array that is filled in order, upwards or downwards, leaves its leaves full.
  if (const bool is_last = element.index > leaf.last_index(); is_last || element.index < leaf.index_at(0)) {
    Leaf* const fresh = Leaf::pack({&element, 1}, element.cell.memory());
    parent->insert(slot + 1, is_last ? leaf.last_index() + 1 : leaf.index_at(0), fresh);
    if (!is_last) std::swap(parent->child(slot), parent->child(slot + 1));
    return path.add_totals(path.depth, 1, fresh->memory);
  }

  Elements elements(leaf);
  elements.put(element);
  const std::span<const Element> lower = elements.all().first(elements.all().size() / 2);
  const std::span<const Element> upper = elements.all().subspan(lower.size());
  const std::size_t lower_blocks = block_memory_of(lower);
  Shell left(Leaf::pack(lower, lower_blocks));
  Leaf* const right = Leaf::pack(upper, leaf.block_memory() + element.cell.memory() - lower_blocks);
  path.add_totals(path.depth, 1, left->memory + right->memory - leaf.memory);
  free_shell(std::exchange(*path.leaf_place, left.release()));
  parent->insert(slot + 1, upper.front().index, right);
}

// One step, which leaves the tree sound and the path stale: it relieves the highest of the full branches that
// are just above the leaf.
void Tree::make_room_for_leaf(Path& path) {
  std::size_t level = path.depth;
  while (level > 0 && path.steps[level - 1].branch->is_full()) --level;

  if (level > 0) {
    const auto [parent, slot] = path.steps[level - 1];
    Branch& left = *path.steps[level].branch;
    Branch* const right = Branch::make(Branch::max_children, left.height);
    path.add_totals(level, 0, right->memory);
    left.move_tail(left.size / 2U, *right);
    left.recount();
    right->recount();
    parent->insert(slot + 1, right->bound(0), right);
  } else if (!root_->is_leaf() && root_->capacity < Branch::max_children) {
    Branch* const bigger = Branch::make(Branch::max_children, root_->height);
    as_branch(*root_).move_tail(0, *bigger);
    bigger->recount();
    free_shell(std::exchange(root_, bigger));
  } else {
    invariant(path.depth < Path::max_depth, "an array's tree is shallow");
    Branch* const top = Branch::make(Branch::first_capacity, root_->height + 1);
    top->insert(0, 0, root_);
    top->recount();
    root_ = top;
  }
}

void Tree::replace(Tree other) noexcept {
  if (Node* old = std::exchange(root_, std::exchange(other.root_, nullptr))) drop(old, Cause::change);
}

Node* Tree::freeze(Frozen& view) noexcept {
  view_ = &view;
  if (root_) root_->is_shared = true;
  return root_;
}

// Without memory for the copy the view gives up, and then nothing is shared with it.
void Tree::copy_shared(Node*& node) noexcept {
  view_->attempt([&] {
    Node* const copy = shallow_copy(*node);
    view_->note_held(own_memory(*node), Cause::change);
    release(std::exchange(node, copy));
  });
}

void Tree::drop(Cell cell, Cause cause) noexcept {
  if (cell.is_shared()) view_->note_held(cell.memory(), cause);
  cell.release();
}

void Tree::drop(Node* node, Cause cause) noexcept {
  if (node->is_shared) {
    view_->note_held(node->memory, cause);
    release(node);
  } else if (!if_memory_allows([&] { reclaim(std::make_unique<DroppedNode>(node)); })) {
    release(node);
  }
}

bool Tree::dispose_some() noexcept {
  for (int left = 4; left > 0 && root_; --left) {
    if (release_part(root_)) root_ = nullptr;
  }
  return root_ != nullptr;
}

// A leaf and the way to it, or as much of it as has 128 KB of texts. The cursor is an index.
std::uint64_t Tree::relocate_some(std::uint64_t cursor) {
  if (!root_ || cursor > max_index) return 0;
  const auto relocate = [](Node*& node) {
    node = static_cast<Node*>(heap::relocate(node, own_memory(*node)));
  };
  Index next_leaf = 0;
  Node** place = &root_;
  for (relocate(*place); !(*place)->is_leaf(); relocate(*place)) {
    Branch& branch = as_branch(**place);
    const std::size_t slot = branch.slot_for(cursor);
    if (slot + 1 < branch.size) next_leaf = branch.bound(slot + 1);
    place = &branch.child(slot);
  }
  Leaf& leaf = as_leaf(**place);
  if (!leaf.has_blocks()) return next_leaf;
  std::size_t bytes = 0;
  for (std::size_t slot = leaf.lower_bound(cursor); slot < leaf.size; ++slot) {
    if (bytes >= std::size_t{128} * 1024) return leaf.index_at(slot);
    leaf.set_cell(slot, leaf.cell_at(slot).relocated());
    bytes += std::min(leaf.cell_at(slot).memory(), heap::largest_movable);
  }
  return next_leaf;
}

}  // namespace aerie::store::arrays
