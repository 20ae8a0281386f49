#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "store/keyspace/digest.h"
#include "store/types/vset/search.h"
#include "store/types/vset/wiring.h"
#include "tests/store/types/upkeep.h"
#include "tests/store/types/vset/sets.h"

namespace aerie::store::vset {
namespace {

void expect_sound_graph(const VectorSetObject& set) {
  const Graph& graph = set.graph();
  NodeId first_highest = 0;
  for (NodeId node = 0; node < graph.size(); ++node) {
    const Links& links = graph.links(node);
    if (links.level() > graph.links(first_highest).level()) first_highest = node;
    for (std::size_t layer = 0; layer <= links.level(); ++layer) {
      ASSERT_LE(links.in(layer).size(), 3 * set.m());
      for (const NodeId other : links.in(layer))
        ASSERT_TRUE(other != node && other < graph.size() && graph.links(other).has(layer, node));
    }
  }
  if (!set.empty()) {
    ASSERT_EQ(graph.entry(), first_highest);
  }
}

std::size_t count_reachable(const Graph& graph) {
  std::set<NodeId> seen{graph.entry()};
  for (std::vector<NodeId> waiting{graph.entry()}; !waiting.empty();) {
    const NodeId node = waiting.back();
    waiting.pop_back();
    for (const NodeId other : graph.links(node).in(0)) {
      if (seen.insert(other).second) waiting.push_back(other);
    }
  }
  return seen.size();
}

double recall_of(const VectorSetObject& set, test::Random& random, SearchOptions options) {
  constexpr int queries = 20;
  std::size_t found = 0;
  for (int query = 0; query < queries; ++query) {
    const Owned<Element> vector = set.space().encode(random_vector(random, set.space().dimensions()));
    options.is_exact = true;
    const std::vector<Match> truth = search(set.graph(), *vector, options);
    options.is_exact = false;
    for (const Match match : search(set.graph(), *vector, options))
      found += std::binary_search(truth.begin(), truth.end(), match);
  }
  return static_cast<double>(found) / static_cast<double>(queries * options.count);
}

TEST(VectorSet, AgreesWithAMap) {
  struct Content {
    std::vector<float> vector;
    std::string attributes;
  };
  reclaim_all();
  const std::size_t used_before = heap::used();
  {
    test::Random random(1);
    VectorSetObject set;
    set.configure(Space(Quantization::none, 3), 4, {});
    std::map<std::string, Content> model;
    for (int step = 0; step < 6000; ++step) {
      const std::string name = std::to_string(random.below(900));
      const std::string attributes = random.bytes(random.below(3));
      const bool is_known = model.contains(name);
      if (random.below(10) < (step < 2500 ? 1U : 9U)) {
        ASSERT_EQ(set.erase(name), model.erase(name) == 1);
      } else if (random.one_in(5)) {
        ASSERT_EQ(set.set_attributes(name, attributes), is_known);
        if (is_known) model[name].attributes = attributes;
      } else {
        Content& content = model[name];
        content.vector = random_vector(random, 3);
        const bool labels = random.one_in(2);
        if (labels) content.attributes = attributes;
        ASSERT_EQ(set.put(name, content.vector, labels ? std::optional(attributes) : std::nullopt, 8),
                  !is_known);
      }
      ASSERT_EQ(set.size(), model.size());
      if (step % 500 != 499) continue;

      relocate_all(set);
      ASSERT_EQ(set.memory() - heap::rounded(sizeof set), heap::used() - used_before);
      ASSERT_NO_FATAL_FAILURE(expect_sound_graph(set));
      ASSERT_EQ(count_reachable(set.graph()), set.size());
      std::size_t labelled = 0;
      for (const auto& [known, content] : model) {
        const Element& element = set.graph().element(set.find(known).value());
        ASSERT_EQ(element.attributes(), content.attributes);
        ASSERT_NEAR(set.space().decode(element)[2], content.vector[2], 1e-5);
        labelled += !content.attributes.empty();
      }
      ASSERT_EQ(set.count_with_attributes(), labelled);
      auto expected = model.lower_bound(name);
      set.walk_names(name, [&](std::string_view next) {
        return expected != model.end() && next == expected->first && ++expected != model.end();
      });
      ASSERT_TRUE(expected == model.end());
    }
  }
  EXPECT_EQ(heap::used(), used_before);
}

TEST(VectorSet, SearchesFindTheNearestAlsoAfterMostElementsHaveGone) {
  test::Random random(2);
  OwnedValue value = make_set(Quantization::q8, 8, 6);
  VectorSetObject& set = object_of(value);
  for (int index = 0; index < 1200; ++index)
    set.put(std::to_string(index), random_vector(random, 8), index % 5 == 0 ? "rare" : "", 24);
  const auto is_rare = [](const Element& element) { return !element.attributes().empty(); };
  EXPECT_GT(recall_of(set, random, {.beam_width = 30}), 0.95);
  EXPECT_GT(recall_of(set, random, {.beam_width = 30, .filter = is_rare}), 0.95);
  EXPECT_LT(recall_of(set, random, {.beam_width = 30, .filter = is_rare, .max_steps = 1}), 0.7);
  EXPECT_EQ(recall_of(set, random, {.beam_width = 1100}), 1);

  for (int index = 0; index < 1000; ++index) set.erase(std::to_string(index));
  EXPECT_GT(recall_of(set, random, {.beam_width = 30}), 0.95);
}

TEST(VectorSet, EqualVectorsAllStayWithinReach) {
  OwnedValue value = make_set(Quantization::binary, 2, 4);
  VectorSetObject& set = object_of(value);
  for (int index = 0; index < 500; ++index) set.put(std::to_string(index), std::vector{1.0F, 1.0F}, "", 1);
  for (int index = 0; index < 500; index += 3) set.erase(std::to_string(index));
  expect_sound_graph(set);
  EXPECT_EQ(count_reachable(set.graph()), set.size());
}

TEST(VectorSet, CopiesAndReloadsGoOnToBuildTheSameGraph) {
  for (const auto quantization : {Quantization::none, Quantization::q8, Quantization::binary}) {
    OwnedValue original = make_set(quantization, 5, 4);
    OwnedValue reloaded = OwnedValue::copy_of(original);
    test::Random ours(3);
    test::Random theirs(3);
    for (int round = 0; round < 10; ++round) {
      for (int step = 0; step < 60; ++step) {
        change_at_random(object_of(original), ours, 150);
        change_at_random(object_of(reloaded), theirs, 150);
      }
      ASSERT_TRUE(dump(reloaded) == dump(original));
      reloaded = round % 3 == 0 ? OwnedValue::copy_of(original) : rdb::restore_value(dump(original), {});
    }
    EXPECT_EQ(digest_of(reloaded).hex(), digest_of(original).hex());
    object_of(reloaded).put("new", random_vector(ours, 5), "", 10);
    EXPECT_NE(digest_of(reloaded).hex(), digest_of(original).hex());
  }
}

TEST(VectorSet, AnEditThatIsNotCommittedLeavesNoTrace) {
  test::Random random(4);
  OwnedValue value = make_set(Quantization::q8, 4, 4);
  for (int step = 0; step < 100; ++step) change_at_random(object_of(value), random, 100);
  const std::string before = dump(value);
  auto& graph = const_cast<Graph&>(object_of(value).graph());
  {
    Owned<Element> element = graph.space().encode(random_vector(random, 4), "new");
    const auto candidates = search_layers(graph, *element, 0, 10);
    Graph::Edit edit(graph);
    Wiring wiring(edit, 4, 0);
    wiring.connect(edit.append(std::move(element), Links::make_empty(9)), candidates[0]);
    wiring.disconnect(0);
    edit.replace(1, graph.element(1).with_attributes("changed"));
  }
  EXPECT_TRUE(dump(value) == before);
  expect_sound_graph(object_of(value));
}

}  // namespace
}  // namespace aerie::store::vset
