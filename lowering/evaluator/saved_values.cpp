#include "lowering/evaluator/saved_values.h"

#include <algorithm>
#include <deque>

#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/builder.h"

namespace torchport {
namespace {

constexpr int kDeepestSavedValue = 300;

// Paths end up in the graph, which outlives the evaluator.
std::string_view lasting(std::string path) { return ir::Builder::current().graph.heap.text(std::move(path)); }

// Breadth first, so that what is shared goes by its shortest path.
void name_cells(Cell* root) {
  std::unordered_set<const Cell*> named{root};
  for (std::deque<const Cell*> pending{root}; !pending.empty(); pending.pop_front()) {
    const Cell& parent = *pending.front();
    const auto& [keys, items, whole] = parent.contents;
    for (size_t i = 0; i < items.size(); ++i) {
      Cell* child = items[i].is<View*>()   ? std::get<View*>(items[i])->storage
                    : items[i].is<Cell*>() ? std::get<Cell*>(items[i])
                                           : nullptr;
      if (child == nullptr || !named.insert(child).second) continue;
      const bool has_name = i < keys.size() && keys[i].is<std::string_view>();
      const std::string key = has_name ? std::string(std::get<std::string_view>(keys[i])) : std::to_string(i);
      child->path = lasting(parent.path.empty() ? key : fmt::format("{}.{}", parent.path, key));
      pending.push_back(child);
    }
  }
}

}  // namespace

Value SavedValues::root() {
  Value module = literal(model_.root);
  if (const auto* cell = module.get_if<Cell*>()) name_cells(*cell);
  return module;
}

Value SavedValues::literal(const Datum& datum) {
  Made containers;
  return load(datum, containers, 0);
}

Value SavedValues::load(const Datum& datum, Made& containers, int depth) {
  require(depth < kDeepestSavedValue, "the model's values are nested more than {} deep", kDeepestSavedValue);
  Memory& memory = Memory::current();
  if (const auto* truth = datum.get_if<bool>()) return *truth;
  if (const auto* number = datum.get_if<int64_t>()) return *number;
  if (const auto* number = datum.get_if<double>()) return *number;
  if (const auto* number = datum.get_if<Complex>()) return *number;
  if (const auto* text = datum.get_if<std::string_view>()) return *text;
  if (const auto* bytes = datum.get_if<Bytes>()) return as_text(*bytes);
  if (const auto* tensor = datum.get_if<const TensorData*>()) return load_tensor(**tensor);
  if (const auto* instance = datum.get_if<Instance*>()) return load_object(**instance, containers, depth + 1);
  if (const auto* sequence = datum.get_if<Sequence*>()) {
    if (containers.contains(*sequence)) return containers.at(*sequence);
    Cell* cell = containers[*sequence] =
        memory.make((*sequence)->is_tuple ? Cell::Kind::kTuple : Cell::Kind::kList, {});
    for (const Datum& item : (*sequence)->items) cell->contents.items.push_back(load(item, containers, depth + 1));
    return cell;
  }
  if (const auto* mapping = datum.get_if<Mapping*>()) {
    if (containers.contains(*mapping)) return containers.at(*mapping);
    Cell* cell = containers[*mapping] = memory.make(Cell::Kind::kDict, {});
    for (const auto& [key, item] : (*mapping)->items) {
      cell->contents.keys.push_back(load(key, containers, depth + 1));
      cell->contents.items.push_back(load(item, containers, depth + 1));
    }
    return cell;
  }
  return None();
}

Value SavedValues::load_object(const Instance& instance, Made& containers, int depth) {
  if (objects_.contains(&instance)) return objects_.at(&instance);
  const auto type = model_.classes.find(instance.class_name);
  if (type != model_.classes.end() && type->second.kind == aten::Class::Kind::kEnum && instance.arguments.size() == 1) {
    const Value wanted = load(instance.arguments[0], containers, depth);
    for (const auto& [name, value] : type->second.constants.items)
      if (identical(literal(value), wanted))
        return enum_member(type->first, name.as<std::string_view>("an enum's member"));
  }
  Cell* object = objects_[&instance] = Memory::current().make(Cell::Kind::kObject, {});
  object->class_name = instance.class_name;
  if (!instance.state) return object;
  const Value state = load(*instance.state, containers, depth);
  if (const aten::Function* setstate = model_.find_method(instance.class_name, "__setstate__"))
    restore_(*setstate, object, state);
  else if (const Cell* attributes = cell_of(state, Cell::Kind::kDict)) object->contents = attributes->contents;
  else object->contents = {{std::string_view("state")}, {state}};
  object->birth = 0;
  return object;
}

View* SavedValues::load_tensor(const TensorData& data) {
  Ints window = data.shape;
  window.insert(window.end(), data.strides.begin(), data.strides.end());
  window.insert(window.end(), {data.offset, static_cast<int64_t>(data.dtype)});
  std::map<Ints, View*>& sharing = views_[data.storage.get()];
  if (sharing.contains(window) && data.numel() > 0 && !data.quantization) return sharing.at(window);
  View* view = make_view(data, lasting(fmt::format("constant_{}", constant_count_++)));
  view->birth = view->storage->birth = 0;
  if (data.numel() == 0) return view;
  if (!sharing.empty()) entangle(*sharing.begin()->second->storage, *view->storage);
  return sharing[window] = view;
}

Value SavedValues::enum_member(std::string_view class_name, std::string_view name) {
  Cell*& member = enum_members_[{class_name, name}];
  if (member != nullptr) return member;
  const auto type = model_.classes.find(class_name);
  const Datum* value = type != model_.classes.end() ? type->second.constants.find(name) : nullptr;
  require(value != nullptr && value->get_if<Instance*>() == nullptr, "`{}` has no member `{}`", class_name, name);
  member = Memory::current().make(Cell::Kind::kObject,
                                  {{std::string_view("name"), std::string_view("value")}, {name, literal(*value)}});
  member->class_name = class_name;
  member->birth = 0;
  return member;
}

}  // namespace torchport
