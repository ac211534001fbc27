#include "converter/inspect/tree.h"

#include <algorithm>
#include <set>

#include "converter/wording.h"
#include "graph/datum_text.h"

namespace torchport {
namespace {

using Item = Inspection::Item;

constexpr size_t kLongestText = 200;
constexpr size_t kMostItemsSpelled = 8;
constexpr size_t kMostPlainItems = 100;  // In one container: a vocabulary has tens of thousands.
constexpr size_t kMostItems = 500'000;
constexpr int kDeepestTree = 64;

bool is_container(const Datum& value) {
  return value.get_if<Sequence*>() || value.get_if<Mapping*>() || value.get_if<Instance*>();
}

bool is_plain(const Datum& value) { return !is_container(value) && !value.get_if<const TensorData*>(); }

bool is_short(const Sequence& sequence) {
  return sequence.items.size() <= kMostItemsSpelled && std::ranges::all_of(sequence.items, is_plain);
}

std::string key_text(const Datum& key) {
  const auto* text = key.get_if<std::string_view>();
  return text != nullptr ? std::string(text->substr(0, kLongestText)) : brief_text(key);
}

class Grower {
 public:
  Grower(const Model& model, TensorList& tensors) : model_(model), tensors_(tensors) {}

  Item run() {
    Item root = grow("", model_.root, false);
    Item constants{.name = "constants", .text = "tensors in the code"};
    for (const auto& [name, tensor] : named_tensors(model_))
      if (name.starts_with("constants.") && !opened_.contains(tensor))
        add(constants, name.substr(name.find('.') + 1), tensor);
    if (!constants.items.empty()) root.items.push_back(std::move(constants));
    return root;
  }

 private:
  Item grow(const std::string& name, const Datum& value, bool is_parameter) {
    Item item{.name = name, .text = brief_text(value)};
    path_.push_back(name);
    if (const auto* tensor = value.get_if<const TensorData*>()) {
      item.tensor =
          tensors_.claim(join(std::span(path_).subspan(1), ".").substr(0, kLongestText), *tensor, is_parameter);
      opened_.insert(*tensor);
    }
    if (const auto* list = value.get_if<Sequence*>(); list && !is_short(**list) && opens(*list))
      add_items(item, (*list)->items);
    if (const auto* mapping = value.get_if<Mapping*>(); mapping && opens(*mapping)) add_members(item, **mapping, {});
    if (const auto* object = value.get_if<Instance*>(); object && opens(*object)) add_object(item, **object);
    path_.pop_back();
    return item;
  }

  bool opens(const void* container) { return path_.size() < kDeepestTree && opened_.insert(container).second; }

  void add(Item& parent, const std::string& name, const Datum& value, bool is_parameter = false) {
    const bool is_surplus = ++count_ > kMostItems || (is_plain(value) && parent.items.size() >= kMostPlainItems);
    if (!is_surplus) parent.items.push_back(grow(name, value, is_parameter));
    else if (parent.items.empty() || parent.items.back().name != "…") parent.items.push_back({"…", "and more"});
  }

  void add_items(Item& parent, const std::vector<Datum>& items) {
    for (size_t i = 0; i < items.size(); ++i) add(parent, std::to_string(i), items[i]);
  }

  // A pickled `nn.Module` keeps its members in three dicts, beside a dozen others that are nearly always empty.
  void add_members(Item& parent, const Mapping& members, const std::set<std::string_view>& parameters) {
    for (const auto& [key, value] : members.items) {
      const std::string name = key_text(key);
      const auto* inner = value.get_if<Mapping*>();
      if (inner != nullptr && (name == "_parameters" || name == "_buffers" || name == "_modules") && opens(*inner)) {
        for (const auto& [member, held] : (*inner)->items) add(parent, key_text(member), held, name == "_parameters");
      } else if (inner == nullptr || !name.starts_with('_') || !(*inner)->items.empty()) {
        add(parent, name, value, parameters.contains(name));
      }
    }
  }

  void add_object(Item& parent, const Instance& object) {
    std::set<std::string_view> parameters;
    if (const auto declared = model_.classes.find(object.class_name); declared != model_.classes.end()) {
      parameters.insert(declared->second.parameters.begin(), declared->second.parameters.end());
      add_members(parent, declared->second.constants, {});
    }
    add_items(parent, object.arguments);
    if (!object.state) return;
    if (const auto* members = object.state->get_if<Mapping*>()) add_members(parent, **members, parameters);
    else add(parent, "state", *object.state);
  }

  const Model& model_;
  TensorList& tensors_;
  std::vector<std::string> path_;
  std::set<const void*> opened_;
  size_t count_ = 0;
};

}  // namespace

Item grow_tree(const Model& model, TensorList& tensors) { return Grower(model, tensors).run(); }

std::string brief_text(const Datum& value) {
  if (const auto* tensor = value.get_if<const TensorData*>()) return to_string((*tensor)->type());
  if (const auto* object = value.get_if<Instance*>()) return key_text((*object)->class_name);
  if (const auto* mapping = value.get_if<Mapping*>()) return "dict of " + counted((*mapping)->items.size(), "item");
  if (const auto* bytes = value.get_if<Bytes>()) return counted(bytes->size(), "byte");
  if (const auto* text = value.get_if<std::string_view>())
    return quote(key_text(*text)) + (text->size() > kLongestText ? "…" : "");
  const auto* list = value.get_if<Sequence*>();
  if (list == nullptr) return to_text(value);
  if (!is_short(**list)) return ((*list)->is_tuple ? "tuple of " : "list of ") + counted((*list)->items.size(), "item");
  const std::string items = join((*list)->items, ", ", brief_text);
  return (*list)->is_tuple ? "(" + items + ")" : "[" + items + "]";
}

std::string dotted(std::string_view outer, std::string_view inner) {
  return fmt::format("{}{}{}", outer, outer.empty() || inner.empty() ? "" : ".", inner);
}

}  // namespace torchport
